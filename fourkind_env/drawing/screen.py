"""Where pictures go: a window, or an array."""

import contextlib
import os
import sys

import numpy as np
import pygame
from numpy.typing import NDArray

from ..model.scene import Scene
from ..support.errors import InputError
from .canvas import DARK, Canvas
from .card_art import card_image
from .places import TABLE
from .table_art import draw_table

PICTURE = (640, 480)

# SDL would turn SIGTERM into an event, which an env's window never acts on.
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")


def picture_of(scene: Scene) -> NDArray[np.uint8]:
    surface = pygame.Surface(PICTURE)
    draw_table(Canvas(surface, TABLE), scene, scene.status)
    return np.ascontiguousarray(pygame.surfarray.array3d(surface).swapaxes(0, 1), dtype=np.uint8)


def require_display() -> None:
    """Raise unless a person could see a window. Without a display, SDL opens an invisible one."""
    chosen = os.environ.get("SDL_VIDEODRIVER")
    named = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if chosen or named or sys.platform != "linux":
        with contextlib.suppress(pygame.error):
            pygame.display.init()
            if chosen or pygame.display.get_driver() not in ("offscreen", "dummy"):
                return
    raise InputError("there is no display for a window: leave out --gui to use the console")


class Screen:
    """A resizable window."""

    def __init__(self, size: tuple[int, int] = TABLE) -> None:
        self._size = size
        self._clock = pygame.Clock()

    @property
    def surface(self) -> pygame.Surface:
        """The window's surface. It opens on first use, no larger than the desktop."""
        pygame.display.init()
        if (surface := pygame.display.get_surface()) is not None:
            return surface
        desktop = pygame.display.get_desktop_sizes()[0]
        scale = min(
            1, *(0.92 * room / side for room, side in zip(desktop, self._size, strict=True))
        )
        pygame.display.set_caption("Four of a Kind")
        pygame.display.set_icon(card_image(None, (46, 64)))
        return pygame.display.set_mode(
            [round(scale * side) for side in self._size], pygame.RESIZABLE
        )

    def flip(self, fps: int) -> float:
        """Show what was drawn, keep the pace, and return the seconds since the last time."""
        pygame.display.flip()
        return self._clock.tick(fps) / 1000

    def show(self, scene: Scene, fps: int) -> None:
        self.surface.fill(DARK)
        pygame.event.clear()
        draw_table(Canvas(self.surface, TABLE), scene, scene.status)
        self.flip(fps)

    def close(self) -> None:
        pygame.display.quit()
