"""A saved game as steps to show."""

from dataclasses import dataclass

from ..model.move import SeenMove
from ..model.scene import Scene
from . import words
from .records import PERSON, Record


@dataclass(frozen=True)
class Step:
    move: SeenMove
    after: Scene
    line: str


class Replay:
    """The game as the person saw it, or with all hands open."""

    def __init__(self, record: Record, open_hands: bool = False) -> None:
        self.names = record.names
        self.deal, *scenes = (
            Scene.of(game, PERSON, self.names, open_hands) for game in record.positions()
        )
        seen = (move.seen_by(move.seat if open_hands else PERSON) for move in record.moves)
        self.steps = [
            Step(move, after, words.what_happened(move, self.names[move.seat]))
            for move, after in zip(seen, scenes, strict=True)
        ]
        self.end = scenes[-1] if scenes else self.deal

    @property
    def ending(self) -> str:
        winner = self.end.winner
        return "The game is unfinished." if winner is None else f"{self.names[winner]} wins!"
