"""A saved game, step by step."""

from collections.abc import Callable

from ..games.records import PERSON, Record
from ..model.game import Game
from ..model.scene import Scene
from . import narration
from .display import Command, Display, Insight, Line
from .presenter import Handlers, Page

InsightAt = Callable[[int, Game], Insight | None]  # from the moves made, and the position then


class ReplayPage(Page):
    """The game as the first seat saw it, or with all hands open."""

    def __init__(
        self, record: Record, open_hands: bool = False, insight_at: InsightAt | None = None
    ) -> None:
        self.record, self.positions = record, list(record.positions())
        self.shown, self.is_running = 0, False
        self._open_hands, self._insight_at = open_hands, insight_at
        self.moves = [move.seen_by(move.seat if open_hands else PERSON) for move in record.moves]
        self._lines = [self.lines_for(number) for number in range(1, len(self.moves) + 1)]

    def scene_after(self, moves: int) -> Scene:
        return Scene.of(self.positions[moves], PERSON, self.record.names, self._open_hands)

    def lines_for(self, number: int) -> list[Line]:
        return narration.log_lines(self.moves[number - 1], self.record.names)

    def insight(self, moves: int) -> Insight | None:
        """On the move that comes after so many."""
        if self._insight_at is None or moves == len(self.moves):
            return None
        return self._insight_at(moves, self.positions[moves])

    def display(self) -> Display:
        shown, total, scene = self.shown, len(self.moves), self.scene_after(self.shown)
        at_end = shown == total
        return Display(
            scene,
            narration.ending(scene, self.record.tie) if at_end else f"Move {shown} of {total}",
            number=shown,
            is_waiting=self.is_running and not at_end,
            is_over=at_end,
            log=tuple(line for lines in self._lines[:shown] for line in lines),
            insight=self.insight(shown),
        )

    def handlers(self) -> Handlers:
        more = self.shown < len(self.moves)
        toggle = Command.PAUSE if self.is_running and more else Command.PLAY
        return {
            Command.BACK: (lambda: self.go_to(self.shown - 1)) if self.shown else None,
            toggle: self._toggle if more else None,
            Command.NEXT: (lambda: self.go_to(self.shown + 1)) if more else None,
        }

    def advance(self) -> None:
        self.go_to(self.shown + 1)
        self.is_running = True

    def go_to(self, number: int) -> None:
        number = max(0, min(number, len(self.moves)))
        self.news = [self.moves[self.shown]] if number == self.shown + 1 else ()
        self.shown, self.is_running = number, False

    def _toggle(self) -> None:
        self.is_running = not self.is_running
