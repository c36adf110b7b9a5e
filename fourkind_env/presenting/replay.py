"""A saved game, step by step."""

from collections.abc import Callable, Mapping

from ..games.records import PERSON, Record
from ..games.review import GradedMove
from ..model.game import Game
from ..model.scene import Scene
from . import narration
from .commands import Command
from .display import Display, Insight, Line, Tone
from .presenter import Handlers, Page
from .transcript import transcribe

InsightAt = Callable[[int, Game], Insight | None]  # from the moves made, and the position then


class ReplayPage(Page):
    """The game as the first seat saw it, or with all hands open."""

    _grades: Mapping[int, GradedMove] = {}  # by the move's number

    def __init__(
        self, record: Record, open_hands: bool = False, insight_at: InsightAt | None = None
    ) -> None:
        self.record, self._positions = record, list(record.positions())
        self._is_nameless = not (record.name or record.bot)  # a person, whom the game called "You"
        self._open_hands, self._insight_at = open_hands, insight_at
        self._moves = [move.seen_by(move.seat if open_hands else PERSON) for move in record.moves]
        self._log = [self._log_lines(number) for number in range(1, len(self._moves) + 1)]
        self._made, self._is_running = 0, False  # the moves made in the position on show

    def display(self) -> Display:
        made, total, scene = self._made, len(self._moves), self._scene_after(self._made)
        at_end = made == total
        return Display(
            scene,
            narration.ending(scene, self.record.tie, as_you=self._is_nameless)
            if at_end
            else f"Before move {made + 1} of {total}",
            number=made,
            length=total,
            is_waiting=self._is_running and not at_end,
            is_over=at_end,
            log=tuple(line for lines in self._log[:made] for line in lines),
            insight=self._insight_after(made),
        )

    def handlers(self) -> Handlers:
        has_more = self._made < len(self._moves)
        toggle = Command.PAUSE if self._is_running and has_more else Command.PLAY
        return {
            Command.BACK: (lambda: self.go_to(self._made - 1)) if self._made else None,
            toggle: self._toggle_running if has_more else None,
            Command.NEXT: (lambda: self.go_to(self._made + 1)) if has_more else None,
        }

    def primary(self) -> Command | None:
        return Command.PLAY

    def advance(self) -> None:
        self.go_to(self._made + 1)
        self._is_running = True

    def go_to(self, number: int) -> None:
        number = max(0, min(number, len(self._moves)))
        self.news = [self._moves[self._made]] if number == self._made + 1 else ()
        self._made, self._is_running = number, False

    def transcript(self) -> list[Line]:
        scenes = [self._scene_after(made) for made in range(len(self._positions))]
        ending = Line(narration.ending(scenes[-1], self.record.tie), Tone.HEADING)
        return [*transcribe(self._moves, scenes, self._grades, self._insight_after), ending]

    def _scene_after(self, made: int) -> Scene:
        return Scene.of(self._positions[made], PERSON, self.record.names, self._open_hands)

    def _log_lines(self, number: int) -> list[Line]:
        first, *others = self.record.names
        names = "You" if self._is_nameless else first, *others
        return narration.log_lines(self._moves[number - 1], names)

    def _insight_after(self, made: int) -> Insight | None:
        """The insight into the move that comes after so many."""
        if self._insight_at is None or made == len(self._moves):
            return None
        return self._insight_at(made, self._positions[made])

    def _toggle_running(self) -> None:
        self._is_running = not self._is_running
