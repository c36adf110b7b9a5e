"""The fast path, by which our own bots get what they need without an observation in between."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..layout import Actions, Masks, Observations
from ..model.positions import Moves

Uniforms = NDArray[np.float64]  # for each position, a random number from 0 up to 1


class Positions(NamedTuple):
    """The movers' positions in ``FourKind-v0``'s view."""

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


class FastAgent(ABC):
    """An Agent whose ``choose`` makes the moves that ``act`` would. It sees only its seat's view.

    This is a base class and no protocol, so that a wrapper which forwards attributes is not taken
    for one.
    """

    @abstractmethod
    def act(self, observations: Observations, masks: Masks) -> Actions: ...

    @abstractmethod
    def reseed(self, seed: int | None) -> None:
        """Give it a new random stream, and leave the old one as it is."""

    @abstractmethod
    def compact_seats(self, players: int) -> int | None:
        """The size of the compact view that it wants at such a table, or None for observations."""

    @abstractmethod
    def choose(self, positions: Positions | CompactPositions, uniforms: Uniforms | None) -> Actions:
        """Its moves. ``uniforms``, if given, take the place of its own random stream."""
