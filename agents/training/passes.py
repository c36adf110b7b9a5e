"""The passes through the network in training: by torch for any, and compiled for a compact one."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
import torch

from fourkind_env.layout import Observations

from ..networks.kernels import Floats
from ..networks.sparse import SparseNetwork, corresponding_parts
from .backprop import backpropagate
from .policy import CompactPolicy, NetworkPolicy

MAX_GRADIENT_NORM = 0.5  # SB3's max_grad_norm

Forward = Callable[[Observations], Floats]  # gives the logits, the value, and the head's outputs
Head = torch.nn.Linear | None  # a central critic's, on a compact network's last hidden layer


class Passes(Protocol):
    def for_play(self) -> Forward:
        """A forward pass that holds until the weights change."""

    def forward(self, inputs: Observations) -> Floats:
        """A forward pass that keeps what ``backward`` needs."""

    def backward(self, gradients: Floats) -> None:
        """From the gradient by the last ``forward``'s outputs, set the parameters', clipped."""


def passes_for(network: Any, head: Head) -> Passes:
    is_compiled = isinstance(network, CompactPolicy) and network.device.type == "cpu"
    return CompactPasses(network, head) if is_compiled else TorchPasses(network, head)


class TorchPasses:
    def __init__(self, network: Any, head: Head = None) -> None:
        self._network, self._head, self._device = network, head, network.device
        self._parameters = _parameters_of(network, head)

    def for_play(self) -> Forward:
        return torch.no_grad()(self.forward)

    def forward(self, inputs: Observations) -> Floats:
        network, batch = self._network, torch.from_numpy(inputs).to(self._device)
        if self._head:
            layers = network.compact_network()
            hidden = layers[:-1](batch)
            self._outputs = torch.cat((layers[-1](hidden), self._head(hidden)), dim=1)
        elif isinstance(network, NetworkPolicy):
            self._outputs = network.outputs(batch)
        else:
            for_actions, for_value = network.mlp_extractor(batch)
            heads = network.action_net(for_actions), network.value_net(for_value)
            self._outputs = torch.cat(heads, dim=1)
        return self._outputs.detach().cpu().numpy()

    def backward(self, gradients: Floats) -> None:
        for parameter in self._parameters:
            parameter.grad = None
        torch.autograd.backward(self._outputs, torch.from_numpy(gradients).to(self._device))
        torch.nn.utils.clip_grad_norm_(self._parameters, MAX_GRADIENT_NORM)


class CompactPasses:
    """Our kernels, on the parameters' own memory. They take a fraction of autograd's time."""

    def __init__(self, network: CompactPolicy, head: Head = None) -> None:
        parameters = _parameters_of(network, head)
        sizes = [parameter.numel() for parameter in parameters]
        flat = torch.zeros(sum(sizes))
        for parameter, part in zip(parameters, flat.split_with_sizes(sizes), strict=True):
            parameter.grad = part.view_as(parameter)
        self._flat_gradient = flat.numpy()
        self._layers = _as_layers(parameters)
        self._gradients = _as_layers([parameter.grad for parameter in parameters])
        self._depth = network.architecture.depth
        self._output_sizes = [len(bias) for _, bias in self._layers[self._depth :]]

    def for_play(self) -> Forward:
        network, count = self._sparse_network(), sum(self._output_sizes)
        return lambda inputs: network(inputs)[:, :count]

    def forward(self, inputs: Observations) -> Floats:
        self._network, self._inputs = self._sparse_network(), inputs
        outputs, self._sums = self._network.with_sums(inputs)
        return np.ascontiguousarray(outputs[:, : sum(self._output_sizes)])

    def backward(self, gradients: Floats) -> None:
        *hidden, last = backpropagate(self._network, self._inputs, self._sums, gradients)
        joined = np.concatenate(last, axis=1)[None]  # one block: our outputs, the head's, padding
        layers = [*hidden, *np.split(joined, np.cumsum(self._output_sizes), axis=2)[:-1]]
        for layer, (by_weight, by_bias) in zip(layers, self._gradients, strict=True):
            for in_block, in_torch in corresponding_parts(layer, by_weight, by_bias):
                in_torch[...] = in_block
        norm = np.linalg.norm(self._flat_gradient)
        self._flat_gradient *= min(1, MAX_GRADIENT_NORM / (norm + 1e-6))

    def _sparse_network(self) -> SparseNetwork:
        """The network as it is now, with the head joined to its last layer."""
        weights, biases = zip(*self._layers[self._depth :], strict=True)
        return SparseNetwork(
            [*self._layers[: self._depth], (np.vstack(weights), np.hstack(biases))]
        )


def _parameters_of(network: Any, head: Head) -> list[torch.nn.Parameter]:
    return [*network.parameters(), *(head.parameters() if head else ())]


def _as_layers(tensors: list[Any]) -> list[tuple[Floats, Floats]]:
    """Each layer's weight and bias, in NumPy."""
    arrays = [tensor.detach().numpy() for tensor in tensors]
    return list(zip(arrays[::2], arrays[1::2], strict=True))
