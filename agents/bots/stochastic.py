"""Bots that draw their moves from probabilities: trained policies above all."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from fourkind_env.batch.seats import Positions, Uniforms
from fourkind_env.engine.softmax import actions_at, narrow, probabilities_of, sample_actions
from fourkind_env.engine.sparse import SparseNetwork
from fourkind_env.engine.whole_step import Player
from fourkind_env.layout import Actions, Floats, Masks, Observations
from fourkind_env.model.positions import (
    Moves,
    checked_batch,
    require_possible_in,
    sure_moves,
    table_sizes,
)
from fourkind_env.support.seeds import derive_seed

from ..networks.network import CompactNetwork, Network, to_full_logits
from ..networks.policy_file import Policy


class SamplingAgent(ABC):
    """A bot that samples its moves, or makes its likeliest one if it is ``deterministic``."""

    takes_sure_wins: ClassVar[bool] = False
    avoids_sure_losses: ClassVar[bool] = False  # whether it also keeps from handing over a win
    holds_user_code: ClassVar[bool] = False
    trained_for: Collection[int] = ()  # the table sizes, if they are known

    def __init__(self, name: str, seed: int | None) -> None:
        self.name = name
        self.deterministic = False
        self.reseed(seed)

    def __copy__(self) -> Self:
        """A twin that shares the network."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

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

    def compact_network(self, players: int) -> CompactNetwork | None:
        """The compact network that ``logits`` runs at such a table, if that is all it does."""
        return None

    def act_at(self, positions: Positions) -> Actions:
        """As ``act``, for ``Seat``. A compact network gets its view straight from the tables."""
        if network := self.compact_network(positions.players):
            seen = positions.observe_compactly(network.seats)
            logits = to_full_logits(network.run(seen.features), seen.actions)
            candidates = self._apply_rules(seen.masks, seen.winning, seen.losing)
            probabilities = probabilities_of(logits, candidates)
        else:
            probabilities = self.probabilities(*positions.observe())
        return self._sample(probabilities, positions.uniforms())

    def as_player(self, players: int) -> Player | None:
        """What tables on a device need to make its moves themselves, if they can."""
        network = self.compact_network(players)
        if network is None or not isinstance(network.run, SparseNetwork):
            return None
        rules = self.takes_sure_wins, self.avoids_sure_losses
        return Player(network.run, network.seats, *rules, self.deterministic)

    def _warn_if_untrained(self, observations: Observations) -> None:
        for players in np.flatnonzero(np.bincount(table_sizes(observations))).tolist():
            if doubt := describe_untrained(self.trained_for, players):
                warnings.warn(f"{self.name} {doubt}", stacklevel=1)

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

    def __init__(self, network: Network, name: str, seed: int | None = None) -> None:
        super().__init__(name, seed)
        self.network, self.trained_for = network, network.policy.players

    @property
    def policy(self) -> Policy:
        return self.network.policy

    def logits(self, observations: Observations) -> Floats:
        self._warn_if_untrained(observations)
        return self.network.logits(observations)

    def values(self, observations: Observations) -> Floats | None:
        return self.network.values(observations) if self.network.has_values else None

    def compact_network(self, players: int) -> CompactNetwork | None:
        return self.network.compact if players in (self.trained_for or [players]) else None


def prefer(masks: Masks, preferred: Moves, avoided: Moves | None = None) -> Masks:
    """In each position the preferred moves, or else those not avoided, or else all legal ones."""
    narrowed = np.empty_like(masks)
    narrow(masks, preferred, np.zeros_like(preferred) if avoided is None else avoided, narrowed)
    return narrowed


def describe_untrained(trained_for: Collection[int], players: int) -> str:
    """What to say of a network that is known not to have seen this table size, and else ""."""
    if not trained_for or players in trained_for:
        return ""
    return f"was trained for tables of {' or '.join(map(str, sorted(trained_for)))}, not {players}"
