"""The Muon optimiser. Stored models name this module by its path."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from ..bots.networks import Array

_NEWTON_SCHULZ = [(3.4445, -4.7750, 2.0315)] * 5  # Keller Jordan's coefficients
_ADAM_STEP_SIZE = 0.2  # of a typical entry, so that one learning rate serves both methods
_BETAS, _EPSILON = (0.9, 0.999), 1e-5
# A dead unit's momentum would fade into subnormal numbers, which make Intel's products crawl.
_SMALLEST_MOMENTUM = 1e-9


class Muon(Optimizer):
    """Moves each hidden layer by its momentum, made orthogonal, and the last ``heads`` by Adam.

    The parameters are each linear layer's weight and then its bias, which counts as one more input.
    In a group that is ``apart``, each parameter is a layer.
    torch's own Muon takes neither biases nor heads, and works in bfloat16, which is slow on a CPU.
    """

    # torch wraps these so that their first use imports its compiler, which takes two seconds.
    add_param_group = inspect.unwrap(Optimizer.add_param_group)
    state_dict = inspect.unwrap(Optimizer.state_dict)
    load_state_dict = inspect.unwrap(Optimizer.load_state_dict)

    def __init__(
        self, params: Iterable[Any], lr: float | Tensor, momentum: float = 0.9, heads: int = 1
    ) -> None:
        if not (lr >= 0 and 0 <= momentum < 1):
            raise ValueError(f"Muon cannot use the learning rate {lr} with the momentum {momentum}")
        super().__init__(params, {"lr": lr, "momentum": momentum, "heads": heads})
        for group in self.param_groups:
            dimensions = [parameter.dim() for parameter in group["params"]]
            if not group.get("apart") and dimensions != [2, 1] * (len(dimensions) // 2):
                raise ValueError("Muon takes each linear layer's weight, followed by its bias")

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Move every parameter that has a gradient, and return what the closure returns."""
        with torch.enable_grad():
            loss = closure() if closure else None
        for group in self.param_groups:
            parameters, size = group["params"], 1 if group.get("apart") else 2
            layers = [parameters[at : at + size] for at in range(0, len(parameters), size)]
            for number, layer in enumerate(layers):
                if any(parameter.grad is not None for parameter in layer):
                    self._move_layer(layer, group, number >= len(layers) - group["heads"])
        return loss

    def _move_layer(self, layer: list[Tensor], group: dict[str, Any], is_head: bool) -> None:
        gradients = list(map(_gradient_of, layer))
        joined = torch.column_stack(gradients) if len(layer) > 1 else torch.atleast_1d(*gradients)  # type: ignore[no-untyped-call]
        if not (state := self.state[layer[0]]):
            state.update(step=0, mean=torch.zeros_like(joined), square=torch.zeros_like(joined))
        # On a card the count and the rate stay tensors, so that a CUDA graph can hold the step.
        if joined.is_cpu:
            state["step"], rate = int(state["step"]), float(group["lr"])
        else:
            state["step"], rate = torch.as_tensor(state["step"], device=joined.device), group["lr"]
        state["step"] += 1
        gradient, mean = as_array(joined), as_array(state["mean"])
        mean *= abs(mean) > _SMALLEST_MOMENTUM
        if is_head:
            move = _adam_move(gradient, mean, as_array(state["square"]), state["step"])
        else:
            move = _muon_move(gradient, mean, group["momentum"])
        move *= rate
        moves = (move[:, :-1], move[:, -1]) if len(layer) > 1 else [move.reshape(layer[0].shape)]
        for parameter, its_move in zip(layer, moves, strict=True):
            if parameter.grad is not None:
                as_array(parameter)[...] -= its_move


def parameter_groups(network: nn.Module, example: Tensor) -> list[dict[str, Any]]:
    """Muon's groups for any module: its hidden linear layers, and all the rest for Adam.

    A linear layer is hidden if its outputs reach the network's only through another.
    """
    linears = [it for it in network.modules() if type(it) is nn.Linear and it.weight.requires_grad]
    hooks = [it.register_forward_pre_hook(lambda _, inputs: inputs[0].detach()) for it in linears]
    with torch.enable_grad():
        was_training = network.training
        total, weights = network.eval()(example).sum(), [layer.weight for layer in linears]
        gradients = torch.autograd.grad(total, weights, allow_unused=True) if linears else ()
        network.train(was_training)
    for hook in hooks:
        hook.remove()
    hidden = {
        it.weight: it.bias for it, grad in zip(linears, gradients, strict=True) if grad is None
    }
    paired = [part for pair in hidden.items() if pair[1] is not None for part in pair]
    unbiased = [weight for weight, bias in hidden.items() if bias is None]
    taken = {*paired, *unbiased}
    rest = [parameter for parameter in network.parameters() if parameter not in taken]
    groups: list[dict[str, Any]] = [
        {"params": paired, "heads": 0},
        {"params": unbiased, "heads": 0, "apart": True},
        {"params": rest, "heads": len(rest), "apart": True},
    ]
    return [group for group in groups if group["params"]]


def _gradient_of(parameter: Tensor) -> Tensor:
    return torch.zeros_like(parameter) if parameter.grad is None else parameter.grad


def as_array(tensor: Tensor) -> Array:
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
        factor = gram @ gram
        factor *= quintic
        gram *= cubic
        factor += gram
        change = factor @ wide
        wide *= linear
        wide += change
    return wide


def _adam_move(gradient: Array, mean: Array, square: Array, step: Any) -> Array:
    mean += (1 - _BETAS[0]) * (gradient - mean)
    square += (1 - _BETAS[1]) * (gradient * gradient - square)
    size = (square / (1 - _BETAS[1] ** step)) ** 0.5
    return mean / (1 - _BETAS[0] ** step) / (size + _EPSILON)
