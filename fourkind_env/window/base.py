"""What the playing window and the replay window share: the loop, motion and the side panel."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import pygame

from ..drawing import places
from ..drawing.canvas import NIGHT, Canvas
from ..drawing.scene import Scene
from ..drawing.screen import Screen
from ..drawing.table_art import Mark, draw_table
from ..model.cards import Card
from ..play.controller import Move
from . import sidebar
from .sidebar import Button, LogLine

DESIGN = (places.TABLE[0] + sidebar.WIDTH, places.TABLE[1])
FPS = 60
OWN_MOVE_SECONDS, RIVAL_MOVE_SECONDS, PAUSE_SECONDS = 0.25, 0.55, 0.4


class Window(ABC):
    key_help: str

    def __init__(self, screen: Screen, scene: Scene) -> None:
        self.screen = screen
        self.scene = scene
        self.log: list[LogLine] = []
        self.note = ""
        self.pointer = pygame.Vector2(-1, -1)  # in design units
        self.is_open = True
        self._motion: tuple[Scene, Move] | None = None
        self._motion_seconds = self._seconds_since_move = 0.0
        self._scrolled = 0
        self._changed = True

    @abstractmethod
    def status(self) -> str: ...

    @abstractmethod
    def buttons(self) -> list[Button]: ...

    @abstractmethod
    def on_pause_over(self) -> None:
        """Called on each frame once the last move has had time to be seen."""

    def marks(self) -> Mapping[Card | None, Mark]:
        return {}

    def on_input(self, event: pygame.Event) -> None:  # noqa: B027 (a window may have no use for it)
        """An event that no button took."""

    def run(self) -> None:
        while self.is_open:
            if self._changed:  # An idle window costs next to nothing.
                self.draw()
            self.advance(min(self.screen.flip(FPS), 0.1))
            for event in pygame.event.get():
                self.handle(event)

    def show(self, scene: Scene, move: Move | None = None) -> None:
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
        buttons = self.buttons()
        pressed = next((button for button in buttons if key in button.keys), None)
        if is_click(event):
            pressed = self._under_pointer(buttons)
        if event.type == pygame.QUIT or key == pygame.K_ESCAPE:
            self.is_open = False
        elif event.type == pygame.MOUSEWHEEL:
            self._scrolled = max(0, min(self._scrolled + event.y, len(self.log) - 1))
        elif pressed and pressed.enabled:
            pressed.press()
        else:
            self.on_input(event)

    def draw(self) -> None:
        canvas, spots, buttons = self._canvas(), None, self.buttons()
        if self._motion:
            progress = self._seconds_since_move / self._motion_seconds
            spots = places.spots_in_motion(*self._motion, self.scene, progress)
        canvas.surface.fill(NIGHT)
        draw_table(canvas, self.scene, self.status(), spots, {} if self._motion else self.marks())
        log = self.log[: len(self.log) - self._scrolled]
        sidebar.draw_sidebar(
            canvas, log, self.note, buttons, self._under_pointer(buttons), self.key_help
        )
        self._changed = False

    def _canvas(self) -> Canvas:
        return Canvas(self.screen.surface, DESIGN)

    def _under_pointer(self, buttons: list[Button]) -> Button | None:
        boxes = zip(buttons, sidebar.button_boxes(len(buttons)), strict=True)
        return next((button for button, box in boxes if box.collidepoint(self.pointer)), None)


def is_click(event: pygame.Event) -> bool:
    return bool(event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT)
