"""The environments' ``render()``, which imports pygame only when a picture is first needed."""

from typing import TYPE_CHECKING, Any, TypeAlias

import gymnasium
import numpy as np
from numpy.typing import NDArray

from ..model.game import Game
from ..model.move import Scene
from ..support.errors import InputError, require_pygame
from ..support.text import quoted

if TYPE_CHECKING:
    from .table import Screen

Frame: TypeAlias = str | NDArray[np.uint8] | None

RENDER_METADATA: dict[str, Any] = {"render_modes": ["ansi", "rgb_array", "human"], "render_fps": 2}


class Renderer:
    """Shows a game as one seat sees it."""

    def __init__(self, mode: str | None) -> None:
        if mode is not None and mode not in RENDER_METADATA["render_modes"]:
            modes = ", ".join(RENDER_METADATA["render_modes"])
            raise InputError(f"unknown render_mode {quoted(mode)}: the modes are {modes}")
        self._mode = mode
        self._screen: Screen | None = None

    def render(self, game: Game, seat: int) -> Frame:
        if self._mode is None:
            gymnasium.logger.warn("render() does nothing without a render_mode")
            return None
        scene = Scene.of(game, seat)
        if self._mode == "ansi":
            return scene.as_text()
        require_pygame()
        from . import table

        if self._mode == "rgb_array":
            return table.picture_of(scene)
        self._screen = self._screen or table.Screen()
        self._screen.show(scene, RENDER_METADATA["render_fps"])
        return None

    def close(self) -> None:
        if self._screen is not None:
            self._screen.close()
            self._screen = None

    def __getstate__(self) -> dict[str, Any]:
        """The state for a copy, which opens a window of its own."""
        return {**vars(self), "_screen": None}
