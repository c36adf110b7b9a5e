"""The window: it draws a presenter's display, and turns clicks and keys into its commands."""

import contextlib
from collections.abc import Iterable
from functools import partial

import pygame

from ..drawing import places
from ..drawing.canvas import GOLD, NIGHT, Canvas
from ..drawing.screen import Screen
from ..drawing.table_art import Mark, draw_table
from ..model.cards import Card
from ..model.move import Kind
from ..model.scene import Scene
from ..presenting.display import Command, Line, Offer, Tone
from ..presenting.game import GamePage
from ..presenting.presenter import Presenter
from . import graph, panels, sidebar
from .chooser import Chooser
from .sidebar import COLOURS, DESIGN, Button, Row
from .targets import targets_in

FPS = 60
OWN_MOVE_SECONDS, RIVAL_MOVE_SECONDS, PAUSE_SECONDS = 0.25, 0.55, 0.4
_IDLE_MILLISECONDS = 250  # Python notices Ctrl-C only between waits.
_STEPS = {pygame.K_LEFT: -1, pygame.K_RIGHT: 1, pygame.K_TAB: 1}
_CONFIRM = (pygame.K_RETURN, pygame.K_KP_ENTER, pygame.K_SPACE)
_CHOOSING_HELP = "Click a lit card or press its key; the arrows and Enter work too. Esc leaves."
_STEPPING_HELP = "The arrows step, and Space plays or pauses. Esc leaves."


class Abandoned(Exception):
    """The person did not wait for a review."""


def show_progress(screen: Screen, done: int, total: int) -> None:
    canvas = Canvas(screen.surface, DESIGN)
    escaped = any(event.key == pygame.K_ESCAPE for event in pygame.event.get(pygame.KEYDOWN))
    if escaped or pygame.event.peek(pygame.QUIT):
        raise Abandoned
    panels.draw_progress(canvas, done / total)
    pygame.display.flip()


class Window:
    def __init__(self, screen: Screen, presenter: Presenter) -> None:
        self.screen, self.presenter = screen, presenter
        self.display = presenter.display
        self.is_open = True
        self._chooser: Chooser | None = None
        self._pointer = pygame.Vector2(-1, -1)  # in design units
        self._focus: int | None = None  # which choice the pointer or the arrows are on
        self._moving_from: Scene | None = None
        self._motion_seconds, self._seconds_since_change, self._scrolled = OWN_MOVE_SECONDS, 0.0, 0
        self._is_stale = True

    def run(self) -> None:
        self.frame(0, [])
        while self.is_open:
            seconds = min(self.screen.flip(FPS), 0.1)
            events = pygame.event.get()
            while not (events or self._moving_from or self.display.is_waiting):
                event = pygame.event.wait(_IDLE_MILLISECONDS)
                events, seconds = [event] * (event.type != pygame.NOEVENT), 0
            self.frame(seconds, events)

    def frame(self, seconds: float, events: Iterable[pygame.Event]) -> None:
        for event in events:
            self._handle(event)
            self._follow()
        self._seconds_since_change += seconds
        self._is_stale |= self._moving_from is not None
        if self._seconds_since_change >= self._motion_seconds:
            self._moving_from = None
        if (
            self.display.is_waiting
            and self._seconds_since_change >= self._motion_seconds + PAUSE_SECONDS
        ):
            self.presenter.advance()
            self._follow()
        if self.is_open and self._is_stale:
            self.draw()

    def rows(self) -> list[Row]:
        if self._chooser:
            return self._chooser.rows()
        buttons = [self._button(offer) for offer in self.display.offers]
        if isinstance(page := self.presenter.page, GamePage):
            buttons.append(
                Button(
                    "Opponents (O)", (pygame.K_o,), partial(self._choose_opponents, page), lit=False
                )
            )
        return sidebar.in_rows(buttons)

    def marks(self) -> dict[Card | None, Mark]:
        choices = self.display.choices
        # To pick up a deep card is to pick up those on top of it too.
        raised = () if self._focus is None else choices[self._focus :]
        raised = raised if raised and raised[0].kind is Kind.PICK_UP else raised[:1]
        marks = {choice.card: Mark(GOLD, choice.key, choice in raised) for choice in choices}
        for mark in self.display.marks:
            lit = marks.get(mark.card, Mark(GOLD, mark.label, mark.tone is Tone.ADVICE))
            marks[mark.card] = Mark(COLOURS[mark.tone], lit.key, lit.raised)
        return marks

    def draw(self) -> None:
        canvas, display, spots, rows = self._canvas(), self.display, None, self.rows()
        if self._moving_from:
            progress = self._seconds_since_change / self._motion_seconds
            spots = places.spots_in_motion(
                self._moving_from, display.news[0], display.scene, progress
            )
        canvas.surface.fill(NIGHT)
        draw_table(canvas, display.scene, display.status, spots, {} if spots else self.marks())
        key_help = _STEPPING_HELP if not display.stamp else _CHOOSING_HELP
        bottom = sidebar.draw_buttons(
            canvas, rows, self._under_pointer(rows), Chooser.KEY_HELP if self._chooser else key_help
        )
        log = [*display.log[: len(display.log) - self._scrolled]]
        log += [Line(display.trouble, Tone.BLUNDER)] * bool(display.trouble)
        top = graph.BOX.bottom + 12 if display.graph else sidebar.BODY.top
        insight = [display.insight.in_one_line] if display.insight else []
        words = "\n".join([*(display.note or display.remark), *insight])
        sidebar.draw_words(canvas, log, words, top, bottom)
        if display.graph:
            graph.draw_graph(canvas, display.graph, display.number)
        if display.summary:
            panels.draw_summary(canvas, display.summary)
        self._is_stale = False

    def _follow(self) -> None:
        """Take up a new display. Only a single move is carried across the table."""
        before, now = self.display, (self._chooser or self.presenter).display
        self.is_open &= self.presenter.is_open
        if now is before:
            return
        self.display, self._is_stale = now, True
        self._moving_from = before.scene if len(now.news) == 1 else None
        if now.scene != before.scene or now.choices != before.choices:
            by_a_rival = self._moving_from and now.news[0].seat != now.scene.seat
            self._motion_seconds = RIVAL_MOVE_SECONDS if by_a_rival else OWN_MOVE_SECONDS
            self._focus, self._seconds_since_change, self._scrolled = None, 0, 0

    def _handle(self, event: pygame.Event) -> None:
        self._is_stale = True
        if event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN):
            self._pointer = self._canvas().to_design(event.pos)
        is_click = event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT
        key, rows = event.key if event.type == pygame.KEYDOWN else None, self.rows()
        by_key = (button for row in rows for button in row.buttons if key in button.keys)
        pressed = self._under_pointer(rows) if is_click else next(by_key, None)
        if event.type == pygame.QUIT:
            self.is_open = False
        elif pressed and pressed.enabled:
            pressed.press()
        elif key == pygame.K_ESCAPE:
            self._do(Command.LEAVE)
        elif event.type == pygame.MOUSEWHEEL:
            self._scrolled = max(0, min(self._scrolled + event.y, len(self.display.log) - 1))
        elif is_click and self.display.graph and graph.BOX.collidepoint(self._pointer):
            self.presenter.go_to(graph.moves_at(self.display.graph, self._pointer.x))
        elif is_click and self.display.summary:
            self._do(Command.SUMMARY)
        elif self.display.choices:
            self._point_or_choose(event, key, is_click)

    def _point_or_choose(self, event: pygame.Event, key: int | None, is_click: bool) -> None:
        targets = targets_in(self.display)
        if event.type == pygame.MOUSEMOTION or is_click:
            hits = [n for n, (_, box) in enumerate(targets) if box.collidepoint(self._pointer)]
            self._focus = hits[-1] if hits else None
        if key in _STEPS:
            start = self._focus if self._focus is not None else min(0, -_STEPS[key])
            self._focus = (start + _STEPS[key]) % len(targets)
        elif self._focus is not None and (is_click or key in _CONFIRM):
            self.presenter.choose(targets[self._focus][0])
        elif key is not None:
            picks_up = key == pygame.K_p and not self.display.scene.discards_owed
            for choice, _ in targets:
                if choice.key == ("1" if picks_up else event.unicode.upper()):
                    self.presenter.choose(choice)

    def _button(self, offer: Offer) -> Button:
        label = f"{offer.label} ({offer.key})" if len(offer.key) == 1 else offer.label
        key = getattr(
            pygame, f"K_{offer.key.lower() if len(offer.key) == 1 else offer.key.upper()}"
        )
        return Button(label, (key,), partial(self._do, offer.command), offer.enabled)

    def _do(self, command: Command) -> None:
        with contextlib.suppress(Abandoned):
            self.presenter.do(command, partial(show_progress, self.screen))

    def _choose_opponents(self, page: GamePage) -> None:
        def done(opponents: tuple[str, ...] | None) -> None:
            self._chooser = None
            self.presenter.change(lambda: None if opponents is None else page.play_again(opponents))

        self._chooser = Chooser(page.series, done)

    def _canvas(self) -> Canvas:
        return Canvas(self.screen.surface, DESIGN)

    def _under_pointer(self, rows: list[Row]) -> Button | None:
        return next((b for b, box in sidebar.placed(rows) if box.collidepoint(self._pointer)), None)
