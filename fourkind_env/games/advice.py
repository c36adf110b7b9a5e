"""What a coach says of a position, and how a move is graded by it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ..layout import Masks, Observations


class Grade(Enum):
    """With its mark, and the cost from which it applies: in winning chance, and alone in turns."""

    GOOD = "", 0.0, 0.0
    INACCURACY = "?!", 0.02, 0.25
    MISTAKE = "?", 0.05, 1.0
    BLUNDER = "??", 0.15, 4.0

    def __init__(self, mark: str, chance: float, turns: float) -> None:
        self.mark, self.chance, self.turns = mark, chance, turns


class Habit(StrEnum):
    """The kinds of mistake."""

    MISSING_A_WIN = "missing a win"
    FEEDING = "feeding a rival"
    BREAKING_UP = "breaking up a group"
    CLINGING = "clinging to a blocked rank"
    SHOWING = "showing a pair too early"
    OVERLOOKING = "overlooking the discard pile"
    GRABBING = "picking up a useless card"
    OTHER = "other"


class Lesson(NamedTuple):
    """Why a move is worse than the best. There is a reason only if one fact explains the gap."""

    habit: Habit = Habit.OTHER
    sentence: str = ""  # with {1}, {2} and {3} for the rivals

    def reason(self, names: Sequence[str]) -> str:
        return self.sentence.format(*names)


class Opinion(NamedTuple):
    """What a bot makes of a position."""

    name: str
    probabilities: Mapping[int, float]  # by legal action
    value: float | None  # the reward that it expects, if it has a critic


@dataclass(frozen=True)
class Advice:
    """``outlooks`` has each legal action, best first, with the chance of winning after it.

    Alone, it has the turns that best play then needs, this one included.
    """

    outlooks: Mapping[int, float]
    noise: Mapping[int, float]  # how much of each action's cost may be chance in the sampling
    alone: bool
    lessons: Mapping[int, Lesson] = field(default_factory=dict)  # for each cost that is sure

    @property
    def best(self) -> int:
        return next(iter(self.outlooks))

    @property
    def clearly_worse(self) -> list[int]:
        return [action for action in self.outlooks if self.grade(action) is not Grade.GOOD]

    def cost(self, action: int) -> float:
        return abs(self.outlooks[self.best] - self.outlooks[action])

    def is_sure(self, action: int) -> bool:
        """Whether the action's cost is beyond the noise."""
        return self.cost(action) > self.noise[action]

    def grade(self, action: int) -> Grade:
        cost = self.cost(action) if self.is_sure(action) else 0
        return next(g for g in reversed(Grade) if cost >= (g.turns if self.alone else g.chance))


class Coach(Protocol):
    """It is shown only what the player knows."""

    def advise(self, observation: Observations, mask: Masks) -> Advice: ...

    def read_hands(self, observation: Observations) -> NDArray[np.float64]:
        """The chance of holding so many copies, by rival, rank and copies."""
