"""The window view. It holds no rule."""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import pygame

from fourkind_env import drawing
from fourkind_env.cards import Card
from fourkind_env.drawing import (
    BLUE,
    DARK,
    GOLD,
    MUTED,
    PANEL,
    TABLE,
    WHITE,
    Box,
    Canvas,
    Colour,
    Highlight,
    Point,
    Screen,
    box_at,
    draw_table,
)
from fourkind_env.game import Kind, Scene

from .display import Choice, Command, Display, Graph, Line, Offer, Option, Tone
from .presenter import Presenter

# The window's side panel: the move log, a note and the buttons.


SIDEBAR_WIDTH = 320
DESIGN = (TABLE[0] + SIDEBAR_WIDTH, TABLE[1])  # the whole window
SIDEBAR = Box(TABLE[0] + 4, 12, SIDEBAR_WIDTH - 18, TABLE[1] - 24)
_INNER = SIDEBAR.inflate(-32, -32)
BODY = Box(_INNER.left, _INNER.top + 42, _INNER.width, _INNER.height - 82)
_BUTTON_HEIGHT, _CAPTION_HEIGHT, _GAP = 38, 30, 8
_UNLIT: Colour = (44, 53, 66)
COLOURS: dict[Tone, Colour] = {
    Tone.PLAIN: MUTED,
    Tone.OWN: WHITE,
    Tone.RIVAL: MUTED,
    Tone.EVENT: GOLD,
    Tone.ADVICE: BLUE,
    Tone.INACCURACY: (240, 220, 110),
    Tone.MISTAKE: (250, 150, 60),
    Tone.BLUNDER: (245, 85, 85),
}


@dataclass(frozen=True)
class Button:
    label: str
    keys: tuple[int, ...]
    press: Callable[[], object]
    enabled: bool = True
    lit: bool = True  # whether it stands out


class Row(NamedTuple):
    """Buttons side by side."""

    buttons: list[Button]
    caption: str = ""


def in_rows(buttons: Sequence[Button]) -> list[Row]:
    """The buttons in rows: three if their labels are short, else two. Stepping has its own."""
    rows = []
    for _, run in itertools.groupby(buttons, lambda button: button.label.endswith(")")):
        left = list(run)
        while left:
            count = 3 if all(len(button.label) < 10 for button in left[:3]) else 2
            rows.append(Row(left[:count]))
            left = left[count:]
    return rows


def button_boxes(rows: Sequence[Row]) -> list[tuple[Button, Box]]:
    """Each button with its box. The last row lies at the panel's foot."""
    places, bottom = [], BODY.bottom
    for buttons, caption in reversed(rows):
        width = (BODY.width + _GAP) / len(buttons) - _GAP
        first = Box(BODY.left, bottom - _BUTTON_HEIGHT, width, _BUTTON_HEIGHT)
        places += [(button, first.move((width + _GAP) * n, 0)) for n, button in enumerate(buttons)]
        bottom = first.top - _GAP - (_CAPTION_HEIGHT if caption else 0)
    return places


def draw_buttons(
    canvas: Canvas, rows: Sequence[Row], hovered: Button | None, key_help: str
) -> float:
    """Draw the panel with its buttons, and return where the free room above them ends."""
    canvas.panel(SIDEBAR, PANEL, 16)
    canvas.paste(canvas.render_text("Four of a Kind", 34, GOLD), _INNER.topleft)
    canvas.paste(canvas.render_text(key_help, 17, MUTED, BODY.width), (BODY.left, BODY.bottom + 14))
    captions, top = {row.buttons[0].label: row.caption for row in rows}, BODY.bottom
    for button, box in button_boxes(rows):
        bright = button.enabled and (button.lit or button is hovered)
        canvas.panel(box, (WHITE if button is hovered else GOLD) if bright else _UNLIT, 10)
        canvas.text(
            button.label, box.center, 21, DARK if bright else WHITE if button.enabled else MUTED
        )
        if caption := captions.get(button.label):
            canvas.paste(canvas.render_text(caption, 21, MUTED), (box.left, box.top - 22))
        top = min(top, box.top - (_CAPTION_HEIGHT if caption else 0))
    return top - _GAP


def draw_log(canvas: Canvas, log: Sequence[Line], note: str, top: float, bottom: float) -> None:
    """Draw the note, and above it as many of the log's latest lines as fit."""
    if note:
        image = canvas.render_text(note, 21, WHITE, BODY.width - 24)
        box = Box(0, 0, BODY.width, canvas.measure(image)[1] + 24)
        box.bottomleft = (BODY.left, bottom)
        canvas.panel(box, DARK, 10)
        canvas.panel(box, BLUE, 10, line=1.5)
        canvas.paste(image, (box.left + 12, box.top + 12))
        bottom = box.top - _GAP
    fitting, room = [], bottom - top
    for line in reversed(log):
        image = canvas.render_text(line.text, 20, COLOURS[line.tone], BODY.width)
        height = canvas.measure(image)[1] + 7
        if height > room:
            break
        fitting.append((image, height))
        room -= height
    for image, height in reversed(fitting):
        canvas.paste(image, (BODY.left, top))
        top += height


# A review's graph, in the side panel.


GRAPH_BOX = Box(BODY.left, BODY.top + 22, BODY.width, 110)
_PLOT = GRAPH_BOX.inflate(-16, -16)
_SNAP = 6  # A click this near a mistake's dot means that move.


def moves_at(graph: Graph, x: float) -> int:
    """How many moves had been made at this place."""
    mistakes = (point.moves for point in graph.points if point.tone is not Tone.PLAIN)
    gaps = {moves: abs(_place(graph, moves, 0)[0] - x) for moves in mistakes}
    if gaps and min(gaps.values()) <= _SNAP:
        return min(gaps, key=lambda moves: gaps[moves])
    return round(pygame.math.clamp((x - _PLOT.left) / _PLOT.width, 0, 1) * graph.moves)


def draw_graph(canvas: Canvas, graph: Graph, shown: int) -> None:
    now = [f": {point.label}" for point in graph.points if point.moves <= shown][-1:]
    canvas.paste(canvas.render_text(graph.title + "".join(now), 20, WHITE), BODY.topleft)
    canvas.panel(GRAPH_BOX, DARK, 8)
    curve = [_place(graph, point.moves, point.height) for point in graph.points]
    feet = [(x, _PLOT.bottom) for x, _ in curve[-1:] + curve[:1]]
    canvas.area(curve + feet, (30, 62, 84))
    if graph.even:
        canvas.line(
            [_place(graph, 0, graph.even), _place(graph, graph.moves, graph.even)], (58, 68, 82)
        )
    canvas.line([_place(graph, shown, 0), _place(graph, shown, 1)], MUTED)
    canvas.line(curve, BLUE)
    for point, place in zip(graph.points, curve, strict=True):
        if point.tone is not Tone.PLAIN:
            canvas.panel(box_at(place, (8, 8)), COLOURS[point.tone], 4)


def _place(graph: Graph, moves: int, height: float) -> Point:
    return _PLOT.left + moves / graph.moves * _PLOT.width, _PLOT.bottom - height * _PLOT.height


# What lies over the table: a review's summary, and its progress.


_SUMMARY_WIDTH, _MARGIN = 720, 28


def draw_summary(canvas: Canvas, summary: Sequence[Line]) -> None:
    result, *rest = (line.text for line in summary)
    text = canvas.render_text("\n\n".join(rest), 25, WHITE, _SUMMARY_WIDTH)
    size = _SUMMARY_WIDTH + 2 * _MARGIN, canvas.measure(text)[1] + 4 * _MARGIN
    box = box_at((TABLE[0] / 2, TABLE[1] / 2), size)
    canvas.panel(box, DARK, 16)
    canvas.paste(canvas.render_text(result, 34, GOLD), box.move(_MARGIN, _MARGIN).topleft)
    canvas.paste(text, box.move(_MARGIN, 3 * _MARGIN).topleft)


def draw_progress(canvas: Canvas, share: float) -> None:
    bar = box_at((DESIGN[0] / 2, 380), (480, 16))
    canvas.surface.fill(DARK)
    canvas.text("Reviewing your moves", (bar.centerx, 340), 30, WHITE)
    canvas.panel(bar, PANEL, 8)
    canvas.panel(Box(bar.topleft, (bar.width * share, bar.height)), GOLD, 8)


# Where the person's choices lie on the drawn table.


def targets_in(display: Display) -> list[tuple[Choice, Box]]:
    """Each choice with its box, from left to right, which is also from underneath to on top."""
    boxes = {spot.card: spot.box for spot in drawing.all_spots(display.scene)}
    return [
        (choice, boxes[choice.card] if choice.card else drawing.DRAW_PILE)
        for choice in display.choices
    ]


# The window: it draws a presenter's display, and turns clicks and keys into its commands.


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
    draw_progress(canvas, done / total)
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
        return [*options, Row(offers)] if options else in_rows(offers)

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
            spots = drawing.spots_in_motion(
                self._moving_from, display.news[0], display.scene, progress
            )
        canvas.surface.fill(DARK)
        draw_table(canvas, display.scene, display.status, spots, {} if spots else self.highlights())
        bottom = draw_buttons(canvas, rows, self._under_pointer(rows), self._key_help())
        log = [*display.log[: len(display.log) - self._scrolled]]
        if display.trouble:
            log.append(Line(display.trouble, Tone.BLUNDER))
        top = GRAPH_BOX.bottom + 12 if display.graph else BODY.top
        insight = [display.insight.in_one_line] if display.insight else []
        text = "\n".join(
            filter(None, [*(display.note or display.remark or [display.tip]), *insight])
        )
        draw_log(canvas, log, text, top, bottom)
        if display.graph:
            draw_graph(canvas, display.graph, display.number)
        if display.summary:
            draw_summary(canvas, display.summary)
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
        elif is_click and self.display.graph and GRAPH_BOX.collidepoint(self._pointer):
            self.presenter.go_to(moves_at(self.display.graph, self._pointer.x))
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
        boxes = button_boxes(rows)
        return next((button for button, box in boxes if box.collidepoint(self._pointer)), None)


def _key_codes(key: str) -> tuple[int, ...]:
    """pygame's codes for the key of an offer or an option."""
    if key == "Enter":
        return pygame.K_RETURN, pygame.K_KP_ENTER
    return (getattr(pygame, f"K_{key.lower() if len(key) == 1 else key.upper()}"),) if key else ()
