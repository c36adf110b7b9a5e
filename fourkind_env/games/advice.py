"""What a coach says of a position, and how a move is graded by it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Protocol

from ..layout import Masks, Observations


class Grade(Enum):
    """With its mark, and the cost from which it applies: in winning chance, and alone in turns."""

    GOOD = "", 0.0, 0.0
    INACCURACY = "?!", 0.02, 0.25
    MISTAKE = "?", 0.05, 1.0
    BLUNDER = "??", 0.15, 4.0

    def __init__(self, mark: str, chance: float, turns: float) -> None:
        self.mark, self.chance, self.turns = mark, chance, turns


@dataclass(frozen=True)
class Advice:
    """``outlooks`` has each legal action, best first, with the chance of winning after it.

    Alone, it has the turns that best play then needs, this one included.
    """

    outlooks: Mapping[int, float]
    noise: Mapping[int, float]  # how much of each action's cost may be chance in the sampling
    alone: bool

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

    def reason(
        self, better: int, worse: int, observation: Observations, names: Sequence[str]
    ) -> str:
        """A sentence on what separates two actions. ``names`` start with the observer's."""
