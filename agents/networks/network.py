"""Running a policy file's network, without torch."""

from typing import Any

import numpy as np

from fourkind_env import compact
from fourkind_env.layout import NUM_ACTIONS, Actions, Observations

from .architecture import COMPACT, NO_SLOT
from .kernels import Floats, place_logits
from .policy_file import Policy, Weights
from .sparse import SparseNetwork

_CHUNK = 256  # positions whose activations fit in the processor's cache


class Network:
    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        weights, layers = policy.weights, policy.architecture.shapes()
        if policy.architecture.kind == COMPACT:
            pairs = [(weights[f"{name}.weight"], weights[f"{name}.bias"]) for name in layers]
            self._compact = SparseNetwork(pairs)
        else:
            self._layers = _NumpyLayers(weights)

    def logits(self, observations: Observations) -> Floats:
        """For each of ``FourKind-v0``'s actions, before masking."""
        logits = np.full((len(observations), NUM_ACTIONS), NO_SLOT, dtype=np.float32)
        architecture = self.policy.architecture
        if architecture.kind == COMPACT:
            place_logits(*self._run_compact(observations), logits)
            return logits
        for start in range(0, len(observations), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            logits[chunk] = architecture.outputs(self._layers, observations[chunk])[:, :NUM_ACTIONS]
        return logits

    def values(self, observations: Observations) -> Floats:
        """The reward that a compact network expects for the seat to move."""
        outputs, actions = self._run_compact(observations)
        return outputs[:, actions.shape[1]]

    def _run_compact(self, observations: Observations) -> tuple[Floats, Actions]:
        masks = np.zeros((len(observations), NUM_ACTIONS), dtype=np.bool_)
        features, _, actions = compact.encode(observations, masks, self.policy.architecture.seats)
        return self._compact(features), actions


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
