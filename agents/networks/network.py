"""Running a policy file's network, without torch."""

from typing import Any

import numpy as np

from fourkind_env import compact
from fourkind_env.layout import NUM_ACTIONS, Observations

from .architecture import COMPACT, NO_SLOT
from .kernels import Floats
from .policy_file import Policy, Weights

_CHUNK = 256  # positions whose activations fit in the processor's cache


class Network:
    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self._layers = _NumpyLayers(policy.weights)

    def logits(self, observations: Observations) -> Floats:
        """For each of ``FourKind-v0``'s actions, before masking."""
        if self.policy.architecture.kind != COMPACT:
            return self._outputs(observations)[:, :NUM_ACTIONS]
        features, actions = self._encoded(observations)
        logits = np.full((len(observations), NUM_ACTIONS), NO_SLOT, dtype=np.float32)
        logits[np.arange(len(logits))[:, None], actions] = self._outputs(features)[:, :-1]
        return logits

    def values(self, observations: Observations) -> Floats:
        """The reward that a compact network expects for the seat to move."""
        return self._outputs(self._encoded(observations)[0])[:, -1]

    def _encoded(self, observations: Observations) -> tuple[Floats, Any]:
        masks = np.zeros((len(observations), NUM_ACTIONS), dtype=np.bool_)
        features, _, actions = compact.encode(observations, masks, self.policy.architecture.seats)
        return features, actions

    def _outputs(self, inputs: Floats) -> Floats:
        chunks = (inputs[start : start + _CHUNK] for start in range(0, len(inputs) or 1, _CHUNK))
        return np.concatenate([self.policy.architecture.outputs(self._layers, c) for c in chunks])


class _NumpyLayers:
    def __init__(self, weights: Weights) -> None:
        self._weights = {name: np.ascontiguousarray(array.T) for name, array in weights.items()}

    def linear(self, name: str, inputs: Any) -> Any:
        outputs = inputs @ self._weights[f"{name}.weight"]
        outputs += self._weights[f"{name}.bias"]
        return outputs

    def relu(self, inputs: Any) -> Any:
        return np.maximum(inputs, 0, out=inputs)

    def tanh(self, inputs: Any) -> Any:
        return np.tanh(inputs, out=inputs)

    def join(self, *parts: Any) -> Any:
        return np.concatenate(parts, axis=-1)
