"""Bots that draw their moves from probabilities: trained policies above all."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Collection

import numpy as np
from numpy.typing import ArrayLike

from fourkind_env.layout import Actions, Masks, Observations
from fourkind_env.model.positions import checked_batch, table_sizes
from fourkind_env.support.seeds import state_for

from ..networks.kernels import Floats
from ..networks.network import Network
from ..networks.policy_file import Policy
from ..networks.softmax import probabilities_of, sampled


class SamplingAgent(ABC):
    """It has a random stream of its own. If ``deterministic``, it makes its likeliest move."""

    def __init__(self, name: str, seed: int | None) -> None:
        self.name = name
        self.deterministic = False
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self._rng = np.random.default_rng(state_for(seed, "sampling"))

    @abstractmethod
    def logits(self, observations: Observations) -> Floats:
        """Each action's log-probability up to a constant, before masking."""

    def candidates(self, observations: Observations, masks: Masks) -> Masks:
        """The legal moves that the bot's own rules leave it."""
        return masks

    def probabilities(self, observations: ArrayLike, masks: ArrayLike) -> Floats:
        """The chance of each action in each position, 0 where the mask forbids it."""
        observations, masks = checked_batch(observations, masks)
        return probabilities_of(self.logits(observations), self.candidates(observations, masks))

    def act(self, observations: ArrayLike, masks: ArrayLike) -> Actions:
        probabilities = self.probabilities(observations, masks)
        if self.deterministic:
            return np.asarray(probabilities.argmax(axis=1), dtype=np.int64)
        return sampled(probabilities, self._rng)


class NetworkAgent(SamplingAgent):
    """Plays a policy file. It warns at a table size that the policy was not trained for."""

    def __init__(self, policy: Policy, name: str, seed: int | None = None) -> None:
        super().__init__(name, seed)
        self.network = Network(policy)

    @property
    def policy(self) -> Policy:
        return self.network.policy

    def logits(self, observations: Observations) -> Floats:
        warn_if_untrained(self.name, self.policy.players, observations)
        return self.network.logits(observations)


def warn_if_untrained(name: str, trained_for: Collection[int], observations: Observations) -> None:
    present = np.flatnonzero(np.bincount(table_sizes(observations))).tolist()
    for players in set(present) - set(trained_for) if trained_for else ():
        sizes = " or ".join(map(str, sorted(trained_for)))
        warnings.warn(f"{name} was trained for tables of {sizes}, not {players}", stacklevel=1)
