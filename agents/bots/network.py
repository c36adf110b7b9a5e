"""Trained policies as Agents, in NumPy alone."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fourkind_env.batch.agent import checked_batch
from fourkind_env.engine.rng import state_for
from fourkind_env.layout import NUM_ACTIONS, PLAYERS, Actions, Masks, Observations, table_features

from ..networks.policy_file import Policy, Weights

Probabilities = NDArray[np.float32]

_CHUNK = 256  # positions whose activations fit in the processor's cache


class SamplingAgent(ABC):
    """An Agent that draws each move from probabilities, on a random stream of its own."""

    def __init__(self, name: str, seed: int | None) -> None:
        self.name = name
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self._rng = np.random.default_rng(state_for(seed, "sampling"))

    @abstractmethod
    def logits(self, observations: Observations) -> NDArray[np.floating[Any]]:
        """Each action's log-probability up to a constant, before masking."""

    def probabilities(self, observations: Observations, masks: Masks) -> Probabilities:
        """The chance of each action in each position, 0 where the mask forbids it."""
        logits = np.where(masks, self.logits(checked_batch(observations, masks)), -np.inf)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True), dtype=np.float32)

    def act(self, observations: Observations, masks: Masks) -> Actions:
        cumulative = self.probabilities(observations, masks).cumsum(axis=1, dtype=np.float64)
        thresholds = self._rng.random((len(masks), 1)) * cumulative[:, -1:]
        return np.asarray((cumulative > thresholds).argmax(axis=1), dtype=np.int64)


class NetworkAgent(SamplingAgent):
    """Plays a policy file. It warns at a table size that the policy was not trained for."""

    def __init__(self, policy: Policy, name: str, seed: int | None = None) -> None:
        super().__init__(name, seed)
        self.policy = policy
        self._layers = _NumpyLayers(policy.weights)

    def logits(self, observations: Observations) -> NDArray[np.float32]:
        warn_if_untrained(self.name, self.policy.players, *table_sizes(observations[:1]))
        logits = np.empty((len(observations), NUM_ACTIONS), dtype=np.float32)
        for start in range(0, len(observations), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            logits[chunk] = self.policy.architecture.logits(self._layers, observations[chunk])
        return logits


def table_sizes(observations: Observations) -> NDArray[np.int64]:
    """The number of players in each position."""
    return np.asarray(table_features(observations)[:, PLAYERS].argmax(axis=1) + 1)


def warn_if_untrained(name: str, trained_for: Sequence[int], *table_sizes: int) -> None:
    for players in set(table_sizes) - set(trained_for):
        sizes = " or ".join(map(str, trained_for))
        warnings.warn(f"{name} was trained for tables of {sizes}, not {players}", stacklevel=1)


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
