"""Bots that draw their moves from probabilities: trained policies above all."""

import warnings
from abc import abstractmethod
from collections.abc import Collection
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from fourkind_env.batch.fast_path import CompactPositions, FastAgent, Positions, Uniforms
from fourkind_env.layout import Actions, Masks, Observations
from fourkind_env.model.positions import (
    Moves,
    checked_batch,
    require_possible_in,
    sure_moves,
    table_sizes,
)
from fourkind_env.support.seeds import derive_seed

from ..networks.kernels import Floats, narrow
from ..networks.network import Network
from ..networks.policy_file import Policy
from ..networks.softmax import actions_at, probabilities_of, sample_actions


class SamplingAgent(FastAgent):
    """A bot that samples its moves, or makes its likeliest one if it is ``deterministic``."""

    takes_sure_wins: ClassVar[bool] = False
    avoids_sure_losses: ClassVar[bool] = False  # whether it also keeps from handing over a win

    def __init__(self, name: str, seed: int | None) -> None:
        self.name = name
        self.deterministic = False
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self._rng = np.random.default_rng(derive_seed(seed, "sampling"))

    @abstractmethod
    def logits(self, observations: Observations) -> Floats:
        """Each action's log-probability up to a constant, before masking."""

    def values(self, observations: Observations) -> Floats | None:
        """The reward that its own network expects for the seat to move, if it has a value."""
        return None

    def candidates(self, observations: Observations, masks: Masks) -> Masks:
        """The legal moves that the bot's own rules leave it."""
        if self.takes_sure_wins:
            return self._apply_rules(masks, *sure_moves(observations, masks))
        return masks

    def probabilities(self, observations: ArrayLike, masks: ArrayLike) -> Floats:
        """The chance of each action in each position, 0 where the mask forbids it."""
        observations, masks = checked_batch(observations, masks)
        chances = probabilities_of(self.logits(observations), self.candidates(observations, masks))
        if np.isnan(chances[:, 0]).any():
            require_possible_in(observations)
        return chances

    def act(self, observations: ArrayLike, masks: ArrayLike) -> Actions:
        return self._sample(self.probabilities(observations, masks), None)

    def network_at(self, players: int) -> Network | None:
        """The network that ``logits`` runs at such a table, if that is all it does."""
        return None

    def compact_seats(self, players: int) -> int | None:
        network = self.network_at(players)
        return network.policy.architecture.seats if network else None

    def choose(self, positions: Positions | CompactPositions, uniforms: Uniforms | None) -> Actions:
        if isinstance(positions, Positions):
            return self._sample(self.probabilities(*positions), uniforms)
        network = self.network_at(positions.players)
        assert network is not None
        logits = network.logits_from(positions.features, positions.actions)
        candidates = self._apply_rules(positions.masks, positions.winning, positions.losing)
        return self._sample(probabilities_of(logits, candidates), uniforms)

    def _apply_rules(self, masks: Masks, winning: Moves, losing: Moves) -> Masks:
        if not self.takes_sure_wins:
            return masks
        return prefer(masks, winning, losing if self.avoids_sure_losses else None)

    def _sample(self, probabilities: Floats, uniforms: Uniforms | None) -> Actions:
        if self.deterministic:
            return np.asarray(probabilities.argmax(axis=1), dtype=np.int64)
        if uniforms is None:
            return sample_actions(probabilities, self._rng)
        return actions_at(probabilities, uniforms)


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

    def values(self, observations: Observations) -> Floats | None:
        return self.network.values(observations) if self.network.has_values else None

    def network_at(self, players: int) -> Network | None:
        return self.network if players in (self.policy.players or [players]) else None


def prefer(masks: Masks, preferred: Moves, avoided: Moves | None = None) -> Masks:
    """In each position the preferred moves, or else those not avoided, or else all legal ones."""
    narrowed = np.empty_like(masks)
    narrow(masks, preferred, np.zeros_like(preferred) if avoided is None else avoided, narrowed)
    return narrowed


def warn_if_untrained(name: str, trained_for: Collection[int], observations: Observations) -> None:
    """Warn of each table size among the positions that a network is known not to have seen."""
    if not trained_for:
        return
    present = np.flatnonzero(np.bincount(table_sizes(observations))).tolist()
    for players in set(present) - set(trained_for):
        sizes = " or ".join(map(str, sorted(trained_for)))
        warnings.warn(f"{name} was trained for tables of {sizes}, not {players}", stacklevel=1)
