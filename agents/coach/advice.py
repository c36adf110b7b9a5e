"""What a coach says of a position, and how a move is graded by it.

A move's *outlook* is the chance of winning after it. In a lone game it is the number of turns that
best play then needs, this one included. A move's *cost* is how far its outlook is from the best.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

HandChances = NDArray[np.float64]  # of holding so many copies, by rival, rank and copies


class Grade(Enum):
    """A move's grade: its symbol, and its least cost in winning chance and, alone, in turns."""

    GOOD = "", 0.0, 0.0
    INACCURACY = "?!", 0.02, 0.25
    MISTAKE = "?", 0.05, 1.0
    BLUNDER = "??", 0.15, 4.0

    def __init__(self, symbol: str, chance: float, turns: float) -> None:
        self.symbol, self.chance, self.turns = symbol, chance, turns


class MistakeKind(StrEnum):
    """The kinds into which a report sorts mistakes."""

    MISSING_A_WIN = "missing a win"
    FEEDING = "feeding a rival"
    BREAKING_UP = "breaking up a group"
    CLINGING = "clinging to a blocked rank"
    SHOWING = "showing a pair too early"
    OVERLOOKING = "overlooking the discard pile"
    USELESS_PICK_UP = "picking up a useless card"
    OTHER = "other"


class Explanation(NamedTuple):
    """Why a move is worse than the best. It has a sentence only if one fact explains the gap."""

    kind: MistakeKind = MistakeKind.OTHER
    template: str = ""  # a sentence, with {1}, {2} and {3} for the rivals' names

    def reason(self, names: Sequence[str]) -> str:
        """The sentence, with the seats' names put in."""
        return self.template.format(*names)


class Opinion(NamedTuple):
    """What a bot makes of a position."""

    name: str
    probabilities: Mapping[int, float]  # by legal action
    value: float | None  # the reward that it expects, if it has a critic


@dataclass(frozen=True)
class Advice:
    """A coach's judgement of each legal action in one position."""

    outlooks: Mapping[int, float]  # the best action first
    noise: Mapping[int, float]  # how much of each action's cost may be due to sampling
    alone: bool
    explanations: Mapping[int, Explanation] = field(default_factory=dict)  # of each sure cost

    @property
    def best(self) -> int:
        return next(iter(self.outlooks))

    @property
    def clearly_worse(self) -> list[int]:
        """The actions that are not graded as good."""
        return [action for action in self.outlooks if self.grade(action) is not Grade.GOOD]

    def cost(self, action: int) -> float:
        return abs(self.outlooks[self.best] - self.outlooks[action])

    def is_sure(self, action: int) -> bool:
        """Whether the action's cost is beyond the noise."""
        return self.cost(action) > self.noise[action]

    def grade(self, action: int) -> Grade:
        cost = self.cost(action) if self.is_sure(action) else 0
        return next(
            grade
            for grade in reversed(Grade)
            if cost >= (grade.turns if self.alone else grade.chance)
        )
