"""The Muon optimiser. Stored models name this module by its path."""

import inspect
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.optim import Optimizer

from ..networks.architecture import Array

_NEWTON_SCHULZ = [(3.4445, -4.7750, 2.0315)] * 5  # Keller Jordan's coefficients
_ADAMS_SIZE = 0.2  # of a typical entry in Adam's step, so that one learning rate serves both
_BETAS, _EPSILON = (0.9, 0.999), 1e-5
# A dead unit's momentum would fade into subnormal numbers, which make Intel's products crawl.
_FADED = 1e-9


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
        self, params: Iterable[Tensor], lr: float, momentum: float = 0.9, heads: int = 1
    ) -> None:
        super().__init__(params, {"lr": lr, "momentum": momentum, "heads": heads})

    def step(self, closure: Any = None) -> Any:
        loss = closure and closure()
        for group in self.param_groups:
            layers = list(zip(group["params"][::2], group["params"][1::2], strict=True))
            for number, (weight, bias) in enumerate(layers):
                if weight.grad is None or bias.grad is None:  # The layer is frozen.
                    continue
                gradient = torch.cat([weight.grad, bias.grad[:, None]], dim=1)
                if not (state := self.state[weight]):
                    state.update(step=0, mean=gradient * 0, square=gradient * 0)
                state["step"] += 1
                slope, mean, square, weights, biases = map(
                    _quickest, (gradient, state["mean"], state["square"], weight, bias)
                )
                mean *= abs(mean) > _FADED
                if number < len(layers) - group["heads"]:
                    move = _muon_move(slope, mean, group["momentum"])
                else:
                    move = _adam_move(slope, mean, square, int(state["step"]))
                move *= group["lr"]
                weights -= move[:, :-1]
                biases -= move[:, -1]
        return loss


def _quickest(tensor: Tensor) -> Array:
    """The same memory. For matrices this small, NumPy takes half of torch's time."""
    return tensor.detach().numpy() if tensor.is_cpu else tensor.detach()


def _muon_move(gradient: Array, mean: Array, momentum: float) -> Array:
    mean *= momentum
    mean += gradient
    ahead = gradient + momentum * mean  # Nesterov's
    tall = ahead.shape[0] > ahead.shape[1]
    move = _orthogonal(ahead.T).T if tall else _orthogonal(ahead)
    return move * (_ADAMS_SIZE * max(move.shape) ** 0.5)


def _orthogonal(wide: Array) -> Array:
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
