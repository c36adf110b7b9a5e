"""What all the windows share: the loop, motion and the side panel."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping

import pygame

from ..drawing import places
from ..drawing.canvas import NIGHT, Canvas
from ..drawing.screen import Screen
from ..drawing.table_art import Mark, draw_table
from ..model.cards import Card
from ..model.move import SeenMove
from ..model.scene import Scene
from . import sidebar
from .sidebar import Button, LogLine, Row

DESIGN = (places.TABLE[0] + sidebar.WIDTH, places.TABLE[1])
FPS = 60
OWN_MOVE_SECONDS, RIVAL_MOVE_SECONDS, PAUSE_SECONDS = 0.25, 0.55, 0.4


class Window(ABC):
    key_help: str
    log_top = sidebar.BODY.top

    def __init__(self, screen: Screen, scene: Scene) -> None:
        self.screen = screen
        self.scene = scene
        self.log: list[LogLine] = []
        self.note = ""
        self.pointer = pygame.Vector2(-1, -1)  # in design units
        self.is_open = True
        self._motion: tuple[Scene, SeenMove] | None = None
        self._motion_seconds = self._seconds_since_move = 0.0
        self._scrolled = 0
        self._changed = True
        self.visitor: Window | None = None  # a window that stands in for this one until it closes

    @abstractmethod
    def status(self) -> str: ...

    @abstractmethod
    def rows(self) -> list[Row]: ...

    def on_pause_over(self) -> None:  # noqa: B027 (a window may have no use for it)
        """Called on each frame once the last move has had time to be seen."""

    def marks(self) -> Mapping[Card | None, Mark]:
        return {}

    def on_input(self, event: pygame.Event) -> None:  # noqa: B027
        """An event that no button took."""

    def draw_extras(self, canvas: Canvas) -> None:  # noqa: B027
        """What lies over the table and the side panel."""

    @property
    def front(self) -> "Window":
        """The window that the person sees."""
        return self.visitor if self.visitor and self.visitor.is_open else self

    def run(self) -> None:
        self.frame(0, [])
        while self.is_open:
            self.frame(min(self.screen.flip(FPS), 0.1), pygame.event.get())

    def frame(self, seconds: float, events: Iterable[pygame.Event]) -> None:
        for event in events:
            if event.type == pygame.QUIT:
                self.close()
            self.front.handle(event)
        self.front.advance(seconds)
        if self.is_open and self.front._changed:  # An idle window costs next to nothing.
            self.front.draw()

    def visit(self, window: "Window") -> None:
        self.visitor = window

    def close(self) -> None:
        self.is_open = False

    def show(self, scene: Scene, move: SeenMove | None = None) -> None:
        """Change to a scene: at once, or by carrying the cards of the move that led to it."""
        self._motion = (self.scene, move) if move else None
        own = move is None or move.seat == scene.seat
        self._motion_seconds = OWN_MOVE_SECONDS if own else RIVAL_MOVE_SECONDS
        self._seconds_since_move, self._scrolled = 0, 0
        self.scene, self.note, self._changed = scene, "", True

    def advance(self, seconds: float) -> None:
        self._seconds_since_move += seconds
        self._changed |= self._motion is not None
        if self._seconds_since_move >= self._motion_seconds:
            self._motion = None
        if self._seconds_since_move >= self._motion_seconds + PAUSE_SECONDS:
            self.on_pause_over()

    def handle(self, event: pygame.Event) -> None:
        self._changed = True
        if event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN):
            self.pointer = self._canvas().to_design(event.pos)
        key = event.key if event.type == pygame.KEYDOWN else None
        rows = self.rows()
        pressed = next(
            (button for row in rows for button in row.buttons if key in button.keys), None
        )
        if is_click(event):
            pressed = self._under_pointer(rows)
        if key == pygame.K_ESCAPE:
            self.close()
        elif event.type == pygame.MOUSEWHEEL:
            self._scrolled = max(0, min(self._scrolled + event.y, len(self.log) - 1))
        elif pressed and pressed.enabled:
            pressed.press()
        else:
            self.on_input(event)

    def draw(self) -> None:
        canvas, spots, rows = self._canvas(), None, self.rows()
        if self._motion:
            progress = self._seconds_since_move / self._motion_seconds
            spots = places.spots_in_motion(*self._motion, self.scene, progress)
        canvas.surface.fill(NIGHT)
        draw_table(canvas, self.scene, self.status(), spots, {} if self._motion else self.marks())
        log = self.log[: len(self.log) - self._scrolled]
        bottom = sidebar.draw_buttons(canvas, rows, self._under_pointer(rows), self.key_help)
        sidebar.draw_words(canvas, log, self.note, self.log_top, bottom)
        self.draw_extras(canvas)
        self._changed = False

    def _canvas(self) -> Canvas:
        return Canvas(self.screen.surface, DESIGN)

    def _under_pointer(self, rows: list[Row]) -> Button | None:
        return next((b for b, box in sidebar.placed(rows) if box.collidepoint(self.pointer)), None)


def is_click(event: pygame.Event) -> bool:
    return bool(event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT)
