"""Bots that draw their moves from probabilities: trained policies above all."""

import warnings
from abc import abstractmethod
from collections.abc import Callable, Collection
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from fourkind_env.batch.fast_path import CompactPositions, Insider, Luck, Positions
from fourkind_env.layout import Actions, Masks, Observations
from fourkind_env.model.positions import Moves, checked_batch, require_possible_in, table_sizes
from fourkind_env.support.seeds import derive_seed

from ..networks.kernels import Floats
from ..networks.network import Network
from ..networks.policy_file import Policy
from ..networks.softmax import actions_at, probabilities_of, sample_actions

Method = TypeVar("Method", bound=Callable[..., Any])

_AS_WRITTEN: set[object] = set()


def as_written(method: Method) -> Method:
    """Marks a method that ``choose`` may pass over, since it does the same in a quicker way."""
    _AS_WRITTEN.add(method)
    return method


def _are_as_written(*methods: object) -> bool:
    """False once a subclass, a patch or an attribute has replaced any of them."""
    return all(getattr(method, "__func__", None) in _AS_WRITTEN for method in methods)


class SamplingAgent(Insider):
    """It has a random stream of its own. If ``deterministic``, it makes its likeliest move."""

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

    @as_written
    def candidates(self, observations: Observations, masks: Masks) -> Masks:
        """The legal moves that the bot's own rules leave it."""
        return masks

    @as_written
    def probabilities(self, observations: ArrayLike, masks: ArrayLike) -> Floats:
        """The chance of each action in each position, 0 where the mask forbids it."""
        observations, masks = checked_batch(observations, masks)
        chances = probabilities_of(self.logits(observations), self.candidates(observations, masks))
        if np.isnan(chances[:, 0]).any():
            require_possible_in(observations)
        return chances

    @as_written
    def act(self, observations: ArrayLike, masks: ArrayLike) -> Actions:
        return self._drawn(self.probabilities(observations, masks), None)

    # The shorter way, by which tables ask.

    def network_at(self, players: int) -> Network | None:
        """The network that ``logits`` runs at such a table, if that is all it does."""
        return None

    def allowed(self, masks: Masks, winning: Moves, losing: Moves) -> Masks:
        """``candidates``, given the sure moves."""
        return masks

    def is_intact(self) -> bool:
        return _are_as_written(self.act)

    def compact_seats(self, players: int) -> int | None:
        if not _are_as_written(self.probabilities, self.logits, self.candidates):
            return None
        network = self.network_at(players)
        return network.policy.architecture.seats if network else None

    def choose(self, positions: Positions | CompactPositions, luck: Luck | None) -> Actions:
        if isinstance(positions, Positions):
            return self._drawn(
                self.probabilities(positions.observations, positions.masks.copy()), luck
            )
        network = self.network_at(positions.players)
        assert network is not None
        logits = network.logits_from(positions.features, positions.actions)
        allowed = self.allowed(positions.masks, positions.winning, positions.losing)
        return self._drawn(probabilities_of(logits, allowed), luck)

    def _drawn(self, probabilities: Floats, luck: Luck | None) -> Actions:
        if self.deterministic:
            return np.asarray(probabilities.argmax(axis=1), dtype=np.int64)
        return (
            sample_actions(probabilities, self._rng)
            if luck is None
            else actions_at(probabilities, luck)
        )


class NetworkAgent(SamplingAgent):
    """Plays a policy file. It warns at a table size that the policy was not trained for."""

    def __init__(self, policy: Policy, name: str, seed: int | None = None) -> None:
        super().__init__(name, seed)
        self.network = Network(policy)

    @property
    def policy(self) -> Policy:
        return self.network.policy

    @as_written
    def logits(self, observations: Observations) -> Floats:
        warn_if_untrained(self.name, self.policy.players, observations)
        return self.network.logits(observations)

    def values(self, observations: Observations) -> Floats | None:
        return self.network.values(observations) if self.network.has_values else None

    def network_at(self, players: int) -> Network | None:
        return self.network if players in (self.policy.players or [players]) else None


def warn_if_untrained(name: str, trained_for: Collection[int], observations: Observations) -> None:
    present = np.flatnonzero(np.bincount(table_sizes(observations))).tolist()
    for players in set(present) - set(trained_for) if trained_for else ():
        sizes = " or ".join(map(str, sorted(trained_for)))
        warnings.warn(f"{name} was trained for tables of {sizes}, not {players}", stacklevel=1)
