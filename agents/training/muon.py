"""The Muon optimiser. Stored models name this module by its path."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor
from torch.optim import Optimizer

from ..networks.architecture import Array

_NEWTON_SCHULZ = [(3.4445, -4.7750, 2.0315)] * 5  # Keller Jordan's coefficients
_ADAM_STEP_SIZE = 0.2  # of a typical entry, so that one learning rate serves both methods
_BETAS, _EPSILON = (0.9, 0.999), 1e-5
# A dead unit's momentum would fade into subnormal numbers, which make Intel's products crawl.
_SMALLEST_MOMENTUM = 1e-9


class Muon(Optimizer):
    """Moves each hidden layer by its momentum, made orthogonal, and the last ``heads`` by Adam.

    The parameters are each linear layer's weight and then its bias, which counts as one more input.
    torch's own Muon takes neither biases nor heads, and works in bfloat16, which is slow on a CPU.
    """

    # torch wraps these so that their first use imports its compiler, which takes two seconds.
    add_param_group = inspect.unwrap(Optimizer.add_param_group)
    state_dict = inspect.unwrap(Optimizer.state_dict)
    load_state_dict = inspect.unwrap(Optimizer.load_state_dict)

    def __init__(
        self, params: Iterable[Tensor], lr: float | Tensor, momentum: float = 0.9, heads: int = 1
    ) -> None:
        if not (lr >= 0 and 0 <= momentum < 1):
            raise ValueError(f"Muon cannot use the learning rate {lr} with the momentum {momentum}")
        super().__init__(params, {"lr": lr, "momentum": momentum, "heads": heads})
        for group in self.param_groups:
            dimensions = [parameter.dim() for parameter in group["params"]]
            if dimensions != [2, 1] * (len(dimensions) // 2):
                raise ValueError("Muon takes each linear layer's weight, followed by its bias")

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Move every parameter that has a gradient, and return what the closure returns."""
        with torch.enable_grad():
            loss = closure() if closure else None
        for group in self.param_groups:
            layers = list(zip(group["params"][::2], group["params"][1::2], strict=True))
            for number, (weight, bias) in enumerate(layers):
                if weight.grad is not None or bias.grad is not None:
                    is_head = number >= len(layers) - group["heads"]
                    self._move_layer(weight, bias, group, is_head)
        return loss

    def _move_layer(
        self, weight: Tensor, bias: Tensor, group: dict[str, Any], is_head: bool
    ) -> None:
        joined = torch.column_stack([_gradient_of(weight), _gradient_of(bias)])
        if not (state := self.state[weight]):
            state.update(step=0, mean=torch.zeros_like(joined), square=torch.zeros_like(joined))
        state["step"] += 1
        gradient, mean = _as_array(joined), _as_array(state["mean"])
        mean *= abs(mean) > _SMALLEST_MOMENTUM
        if is_head:
            move = _adam_move(gradient, mean, _as_array(state["square"]), int(state["step"]))
        else:
            move = _muon_move(gradient, mean, group["momentum"])
        move *= float(group["lr"])
        for parameter, its_move in (weight, move[:, :-1]), (bias, move[:, -1]):
            if parameter.grad is not None:
                _as_array(parameter)[...] -= its_move


def _gradient_of(parameter: Tensor) -> Tensor:
    return torch.zeros_like(parameter) if parameter.grad is None else parameter.grad


def _as_array(tensor: Tensor) -> Array:
    """The same memory, in NumPy if it can be: for matrices this small, that takes half the time."""
    fits_numpy = tensor.is_cpu and tensor.dtype != torch.bfloat16
    return tensor.detach().numpy() if fits_numpy else tensor.detach()


def _muon_move(gradient: Array, mean: Array, momentum: float) -> Array:
    mean *= momentum
    mean += gradient
    ahead = gradient + momentum * mean  # Nesterov's
    is_tall = ahead.shape[0] > ahead.shape[1]
    move = _orthogonalize(ahead.T).T if is_tall else _orthogonalize(ahead)
    return move * (_ADAM_STEP_SIZE * max(move.shape) ** 0.5)


def _orthogonalize(wide: Array) -> Array:
    """The matrix with all its singular values brought near 1."""
    wide = wide / ((wide * wide).sum() ** 0.5 + 1e-7)
    for linear, cubic, quintic in _NEWTON_SCHULZ:
        gram = wide @ wide.T
        wide = linear * wide + (cubic * gram + quintic * (gram @ gram)) @ wide
    return wide


def _adam_move(gradient: Array, mean: Array, square: Array, step: int) -> Array:
    mean += (1 - _BETAS[0]) * (gradient - mean)
    square += (1 - _BETAS[1]) * (gradient * gradient - square)
    size = (square / (1 - _BETAS[1] ** step)) ** 0.5
    return mean / (1 - _BETAS[0] ** step) / (size + _EPSILON)
