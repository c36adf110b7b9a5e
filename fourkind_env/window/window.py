"""The window: it draws a presenter's display, and turns clicks and keys into its commands."""

import contextlib
from collections.abc import Iterable
from functools import partial

import pygame

from ..drawing import places
from ..drawing.canvas import DARK, GOLD, Canvas
from ..drawing.screen import Screen
from ..drawing.table_art import Highlight, draw_table
from ..model.cards import Card
from ..model.move import Kind
from ..model.scene import Scene
from ..presenting.commands import Command, Offer
from ..presenting.display import Line, Option, Tone
from ..presenting.presenter import Presenter
from . import graph, panels, sidebar
from .sidebar import COLOURS, DESIGN, Button, Row
from .targets import targets_in

FPS = 60
OWN_MOVE_SECONDS, RIVAL_MOVE_SECONDS, PAUSE_SECONDS = 0.25, 0.55, 0.4
_IDLE_MILLISECONDS = 250  # Python notices Ctrl-C only between waits.
_STEPS = {pygame.K_LEFT: -1, pygame.K_RIGHT: 1, pygame.K_TAB: 1}
_CONFIRM = (pygame.K_RETURN, pygame.K_KP_ENTER, pygame.K_SPACE)
_CHOOSING_HELP = "Click a lit card or press its key; the arrows and Enter work too. Esc leaves."
_STEPPING_HELP = "The arrows step, and Space plays or pauses. Esc leaves."
_OPTIONS_HELP = "Numbers and letters choose the opponent, the arrows the players. Esc goes back."


class Abandoned(Exception):
    """The person did not wait for a review."""


def show_progress(screen: Screen, done: int, total: int) -> None:
    """Draw a review's progress, and raise ``Abandoned`` if the person wants to leave."""
    canvas = Canvas(screen.surface, DESIGN)
    escaped = any(event.key == pygame.K_ESCAPE for event in pygame.event.get(pygame.KEYDOWN))
    if escaped or pygame.event.peek(pygame.QUIT):
        raise Abandoned
    panels.draw_progress(canvas, done / total)
    pygame.display.flip()


class Window:
    """A presenter's display in a window."""

    def __init__(self, screen: Screen, presenter: Presenter) -> None:
        self.screen, self.presenter = screen, presenter
        self.display = presenter.display
        self.is_open = True
        self._pointer = pygame.Vector2(-1, -1)  # in design units
        self._focus: int | None = None  # which choice the pointer or the arrows are on
        self._moving_from: Scene | None = None
        self._motion_seconds, self._seconds_since_change, self._scrolled = OWN_MOVE_SECONDS, 0.0, 0
        self._needs_drawing = True

    def run(self) -> None:
        """Go on until the person leaves."""
        self.frame(0, [])
        while self.is_open:
            seconds = min(self.screen.flip(FPS), 0.1)
            events = pygame.event.get()
            while not (events or self._moving_from or self.display.is_waiting):
                event = pygame.event.wait(_IDLE_MILLISECONDS)
                events, seconds = [] if event.type == pygame.NOEVENT else [event], 0
            self.frame(seconds, events)

    def frame(self, seconds: float, events: Iterable[pygame.Event]) -> None:
        """Take the events of so many seconds, let time pass, and draw if anything has changed."""
        for event in events:
            self._handle(event)
            self._take_up_display()
        self._seconds_since_change += seconds
        self._needs_drawing |= self._moving_from is not None
        if self._seconds_since_change >= self._motion_seconds:
            self._moving_from = None
        if (
            self.display.is_waiting
            and self._seconds_since_change >= self._motion_seconds + PAUSE_SECONDS
        ):
            self.presenter.advance()
            self._take_up_display()
        if self.is_open and self._needs_drawing:
            self.draw()

    def rows(self) -> list[Row]:
        """The side panel's buttons."""
        options = [
            Row([self._option_button(option) for option in row.options], row.caption)
            for row in self.display.option_rows
        ]
        offers = [self._offer_button(offer) for offer in self.display.offers]
        return [*options, Row(offers)] if options else sidebar.in_rows(offers)

    def highlights(self) -> dict[Card | None, Highlight]:
        """The rims on the cards that can be chosen, or that the coach points out."""
        choices = self.display.choices
        # To pick up a deep card is to pick up those on top of it too.
        raised = () if self._focus is None else choices[self._focus :]
        raised = raised if raised and raised[0].kind is Kind.PICK_UP else raised[:1]
        rims = {choice.card: Highlight(GOLD, choice.key, choice in raised) for choice in choices}
        for mark in self.display.marks:
            rim = rims.get(mark.card, Highlight(GOLD, mark.label, mark.tone is Tone.ADVICE))
            rims[mark.card] = Highlight(COLOURS[mark.tone], rim.key, rim.raised)
        return rims

    def draw(self) -> None:
        canvas, display, spots, rows = self._canvas(), self.display, None, self.rows()
        if self._moving_from:
            progress = self._seconds_since_change / self._motion_seconds
            spots = places.spots_in_motion(
                self._moving_from, display.news[0], display.scene, progress
            )
        canvas.surface.fill(DARK)
        draw_table(canvas, display.scene, display.status, spots, {} if spots else self.highlights())
        bottom = sidebar.draw_buttons(canvas, rows, self._under_pointer(rows), self._key_help())
        log = [*display.log[: len(display.log) - self._scrolled]]
        if display.trouble:
            log.append(Line(display.trouble, Tone.BLUNDER))
        top = graph.BOX.bottom + 12 if display.graph else sidebar.BODY.top
        insight = [display.insight.in_one_line] if display.insight else []
        text = "\n".join(
            filter(None, [*(display.note or display.remark or [display.tip]), *insight])
        )
        sidebar.draw_log(canvas, log, text, top, bottom)
        if display.graph:
            graph.draw_graph(canvas, display.graph, display.number)
        if display.summary:
            panels.draw_summary(canvas, display.summary)
        self._needs_drawing = False

    def _take_up_display(self) -> None:
        """Take up a new display. Only a single move is carried across the table."""
        before, now = self.display, self.presenter.display
        self.is_open &= self.presenter.is_open
        if now is before:
            return
        self.display, self._needs_drawing = now, True
        self._moving_from = before.scene if len(now.news) == 1 else None
        if now.scene != before.scene or now.choices != before.choices:
            by_a_rival = self._moving_from and now.news[0].seat != now.scene.seat
            self._motion_seconds = RIVAL_MOVE_SECONDS if by_a_rival else OWN_MOVE_SECONDS
            self._focus, self._seconds_since_change, self._scrolled = None, 0, 0

    def _handle(self, event: pygame.Event) -> None:
        self._needs_drawing = True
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
            hits = [
                place for place, (_, box) in enumerate(targets) if box.collidepoint(self._pointer)
            ]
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

    def _offer_button(self, offer: Offer) -> Button:
        shows_key = len(offer.key) == 1 or offer.key == "Enter"
        label = f"{offer.label} ({offer.key})" if shows_key else offer.label
        return Button(
            label,
            _key_codes(offer.key),
            partial(self._do, offer.command),
            offer.enabled,
            offer.primary,
        )

    def _option_button(self, option: Option) -> Button:
        select = partial(self.presenter.select, option)
        return Button(
            option.label, _key_codes(option.key), select, option.enabled, option.is_chosen
        )

    def _key_help(self) -> str:
        if self.display.option_rows:
            return _OPTIONS_HELP
        return _CHOOSING_HELP if self.display.stamp else _STEPPING_HELP

    def _do(self, command: Command) -> None:
        with contextlib.suppress(Abandoned):
            self.presenter.do(command, partial(show_progress, self.screen))

    def _canvas(self) -> Canvas:
        return Canvas(self.screen.surface, DESIGN)

    def _under_pointer(self, rows: list[Row]) -> Button | None:
        boxes = sidebar.button_boxes(rows)
        return next((button for button, box in boxes if box.collidepoint(self._pointer)), None)


def _key_codes(key: str) -> tuple[int, ...]:
    """pygame's codes for the key of an offer or an option."""
    if key == "Enter":
        return pygame.K_RETURN, pygame.K_KP_ENTER
    return (getattr(pygame, f"K_{key.lower() if len(key) == 1 else key.upper()}"),) if key else ()
