"""A replay with the coach's verdicts: a summary, a graph, and a stop before each mistake."""

import pygame

from ..drawing.canvas import CHALK, GOLD, NIGHT, PANEL, SKY, Box, Canvas, box_at
from ..drawing.places import TABLE
from ..drawing.screen import Screen
from ..drawing.table_art import Mark
from ..games.advice import Coach
from ..games.records import Record
from ..games.replay import Replay
from ..games.review import Review, Verdict
from ..model.cards import Card
from . import graph
from .base import DESIGN, is_click
from .replay import ReplayWindow
from .sidebar import Button, LogLine, Row
from .targets import targets_in

_CENTRE = (TABLE[0] / 2, TABLE[1] / 2)
_SUMMARY_WIDTH, _MARGIN = 720, 28


class _Left(Exception):
    """The person did not wait for the review."""


class ReviewWindow(ReplayWindow):
    key_help = "Click the graph to go to a move. The arrows step, and Space plays. Esc leaves."
    log_top = graph.BOX.bottom + 12

    def __init__(self, screen: Screen, record: Record, coach: Coach) -> None:
        super().__init__(screen, Replay(record, open_hands=True))
        self.playing, self._summary_is_open = False, True
        try:
            self.review = Review(record, coach, self._show_progress)
        except _Left:
            self.close()
            return
        self._faults = {verdict.number: verdict for verdict in self.review.faults}
        self._graph = graph.Graph(self.review, len(record.moves))

    @property
    def coming_fault(self) -> Verdict | None:
        return self._faults.get(self.shown + 1)

    def rows(self) -> list[Row]:
        summary = Button("Summary (S)", (pygame.K_s,), self._toggle_summary)
        mistake = Button("Mistake (M)", (pygame.K_m,), self._next_fault, bool(self._faults))
        return [Row([summary, mistake]), *super().rows()]

    def marks(self) -> dict[Card | None, Mark]:
        if not (fault := self.coming_fault):
            return {}
        marks = {
            fault.advice.best: Mark(SKY, "better", raised=True),
            fault.action: Mark(graph.GRADE_COLOURS[fault.grade], "played"),
        }
        return {t.spot.card: marks[t.action] for t in targets_in(self.scene) if t.action in marks}

    def on_input(self, event: pygame.Event) -> None:
        if is_click(event) and graph.BOX.collidepoint(self.pointer):
            self.go_to(min(self._graph.moves_at(self.pointer.x), len(self.replay.steps)))
        elif is_click(event):
            self._summary_is_open = False

    def go_to(self, shown: int, playing: bool = False) -> None:
        super().go_to(shown, playing)
        self._summary_is_open = False
        if fault := self.coming_fault:
            self.note, self.playing = fault.story, False

    def log_line(self, number: int) -> LogLine:
        line, colour = super().log_line(number)
        if fault := self._faults.get(number):
            return f"{line} {fault.grade.mark}", graph.GRADE_COLOURS[fault.grade]
        return line, colour

    def draw_extras(self, canvas: Canvas) -> None:
        self._graph.draw(canvas, self.shown)
        if not self._summary_is_open:
            return
        result, *rest = self.review.summary()
        text = canvas.lettering("\n\n".join(rest), 25, CHALK, _SUMMARY_WIDTH)
        box = box_at(_CENTRE, (_SUMMARY_WIDTH + 2 * _MARGIN, canvas.measure(text)[1] + 4 * _MARGIN))
        canvas.panel(box, NIGHT, 16)
        canvas.paste(canvas.lettering(result, 34, GOLD), box.move(_MARGIN, _MARGIN).topleft)
        canvas.paste(text, box.move(_MARGIN, 3 * _MARGIN).topleft)

    def _toggle_summary(self) -> None:
        self._summary_is_open, self.playing = not self._summary_is_open, False

    def _next_fault(self) -> None:
        """After the last comes the first again."""
        stops = [number - 1 for number in self._faults]
        here = self.shown - self._summary_is_open
        self.go_to(next((stop for stop in stops if stop > here), stops[0]))

    def _show_progress(self, done: int, total: int) -> None:
        canvas = Canvas(self.screen.surface, DESIGN)
        escaped = any(event.key == pygame.K_ESCAPE for event in pygame.event.get(pygame.KEYDOWN))
        if escaped or pygame.event.peek(pygame.QUIT):
            raise _Left
        bar = box_at((DESIGN[0] / 2, 380), (480, 16))
        canvas.surface.fill(NIGHT)
        canvas.text("Reviewing your moves", (bar.centerx, 340), 30, CHALK)
        canvas.panel(bar, PANEL, 8)
        canvas.panel(Box(bar.topleft, (bar.width * done / total, bar.height)), GOLD, 8)
        pygame.display.flip()
