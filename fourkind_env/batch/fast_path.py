"""A shorter way to ask our own bots, which spares them the making and reading of observations."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine import compact, kernels, sure_outcomes
from ..engine.kernels import Indices
from ..engine.table import TableArray
from ..layout import NUM_ACTIONS, OBSERVATION_SIZE, Actions, Masks, Observations
from ..model.positions import Moves

Luck = NDArray[np.float64]  # for each position, a number from 0 up to 1


class Positions(NamedTuple):
    observations: Observations
    masks: Masks


class CompactPositions(NamedTuple):
    """What ``compact.encode`` and ``sure_moves`` would make of the movers' observations."""

    players: int
    features: Observations
    actions: Actions  # what each compact action means
    masks: Masks  # these three by ``FourKind-v0``'s actions
    winning: Moves
    losing: Moves


class Insider(ABC):
    """An Agent that can ``choose`` just as it would ``act``. It still sees only its seat's view.

    This is a base class and no protocol, so that a wrapper which forwards attributes is not taken
    for one, and passed over.
    """

    @abstractmethod
    def act(self, observations: Observations, masks: Masks) -> Actions: ...

    @abstractmethod
    def reseed(self, seed: int | None) -> None:
        """Give it a new random stream, and leave the old one as it is."""

    @abstractmethod
    def is_intact(self) -> bool:
        """Whether ``choose`` still stands for ``act``, which somebody may have replaced."""

    @abstractmethod
    def compact_seats(self, players: int) -> int | None:
        """The size of the compact view that it wants at such a table, or None for observations."""

    @abstractmethod
    def choose(self, positions: Positions | CompactPositions, luck: Luck | None) -> Actions:
        """Its moves. If there is ``luck``, that takes the place of its own random stream."""


def positions_at(tables: TableArray, where: Indices) -> Positions:
    observations = np.empty((len(where), OBSERVATION_SIZE), dtype=np.float32)
    masks = np.empty((len(where), NUM_ACTIONS), dtype=np.int8)
    kernels.show_movers(tables, where, observations, masks)
    return Positions(observations, masks)


def compact_positions_at(
    tables: TableArray, where: Indices, players: int, seats: int
) -> CompactPositions:
    num_features, num_actions = compact.shape(seats)
    features = np.empty((len(where), num_features), dtype=np.float32)
    actions = np.empty((len(where), num_actions), dtype=np.int64)
    masks, outcomes = np.empty((2, len(where), NUM_ACTIONS), dtype=np.int8)
    kernels.show_movers_compactly(tables, where, seats, features, actions, masks, outcomes)
    sure = outcomes == sure_outcomes.WINS, outcomes == sure_outcomes.LOSES
    return CompactPositions(players, features, actions, masks, *sure)


def luck_at(tables: TableArray, where: Indices) -> Luck:
    luck = np.empty(len(where))
    kernels.draw_luck(tables, where, luck)
    return luck
