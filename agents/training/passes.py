"""The passes through the network in training: by torch for any, and by hand for a compact one."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
import torch

from fourkind_env.layout import Observations

from ..networks.kernels import Floats
from ..networks.sparse import SparseNetwork
from .policy import CompactPolicy, NetworkPolicy

MAX_GRADIENT_NORM = 0.5  # SB3's max_grad_norm

Forward = Callable[[Observations], Floats]  # gives the logits, then a column of values


class Passes(Protocol):
    def for_play(self) -> Forward:
        """A forward pass that holds until the weights change."""

    def forward(self, inputs: Observations) -> Floats: ...

    def backward(self, gradients: Floats) -> None:
        """From the gradient by the last ``forward``'s outputs, set the parameters', clipped."""


def passes_for(network: Any) -> Passes:
    by_hand = isinstance(network, CompactPolicy) and network.device.type == "cpu"
    return CompactPasses(network) if by_hand else TorchPasses(network)


class TorchPasses:
    def __init__(self, network: Any) -> None:
        self._network, self._device = network, network.device
        self._parameters = list(network.parameters())

    def for_play(self) -> Forward:
        return torch.no_grad()(self.forward)

    def forward(self, inputs: Observations) -> Floats:
        network, batch = self._network, torch.from_numpy(inputs).to(self._device)
        if isinstance(network, NetworkPolicy):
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
    """NumPy on the parameters' own memory. At this size, autograd costs as much as the products."""

    def __init__(self, network: CompactPolicy) -> None:
        parameters = list(network.parameters())
        sizes = [parameter.numel() for parameter in parameters]
        flat = torch.zeros(sum(sizes))
        for parameter, part in zip(parameters, flat.split_with_sizes(sizes), strict=True):
            parameter.grad = part.view_as(parameter)
        self._gradient = flat.numpy()
        self._layers = _in_pairs(parameters)
        self._slopes = _in_pairs([parameter.grad for parameter in parameters])

    def for_play(self) -> Forward:
        network, outputs = SparseNetwork(self._layers), len(self._layers[-1][1])
        return lambda inputs: network(inputs)[:, :outputs]

    def forward(self, inputs: Observations) -> Floats:
        outputs, sums = SparseNetwork(self._layers).with_sums(inputs)
        units = np.maximum(sums, 0, out=sums)[..., : len(self._layers[0][1])]
        self._inputs = [inputs, *units]
        return np.ascontiguousarray(outputs[:, : len(self._layers[-1][1])])

    def backward(self, gradients: Floats) -> None:
        ones = np.ones(len(gradients), dtype=np.float32)  # A product is quicker than a sum.
        for layer in reversed(range(len(self._layers))):
            inputs, (by_weight, by_bias) = self._inputs[layer], self._slopes[layer]
            np.matmul(gradients.T, inputs, out=by_weight)
            np.matmul(ones, gradients, out=by_bias)
            if layer:
                gradients = gradients @ self._layers[layer][0]
                gradients *= inputs > 0
        self._gradient *= min(1, MAX_GRADIENT_NORM / (np.linalg.norm(self._gradient) + 1e-6))


def _in_pairs(tensors: list[Any]) -> list[tuple[Floats, Floats]]:
    arrays = [tensor.detach().numpy() for tensor in tensors]
    return list(zip(arrays[::2], arrays[1::2], strict=True))
