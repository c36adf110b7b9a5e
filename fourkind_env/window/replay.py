"""The window in which a saved game is shown."""

import pygame

from ..drawing.canvas import CHALK, GOLD, MUTED, SKY
from ..drawing.scene import Scene
from ..drawing.screen import Screen
from ..play import words
from ..play.controller import PERSON
from ..play.replay import Replay
from .base import Window
from .sidebar import Button


class ReplayWindow(Window):
    key_help = "The arrows step, and Space plays or pauses. Esc leaves."

    def __init__(self, screen: Screen, replay: Replay) -> None:
        self._replay = replay
        self._shown = 0  # moves
        self._playing = True
        super().__init__(screen, self._scene())

    def status(self) -> str:
        total = len(self._replay.steps)
        return f"Move {self._shown} of {total}" if self._shown < total else self._replay.ending

    def buttons(self) -> list[Button]:
        more = self._shown < len(self._replay.steps)
        return [
            Button(
                "Back", (pygame.K_LEFT,), lambda: self._step(-1, playing=False), self._shown > 0
            ),
            Button("Pause" if self._playing else "Play", (pygame.K_SPACE,), self._toggle, more),
            Button("Next", (pygame.K_RIGHT,), lambda: self._step(1, playing=False), more),
        ]

    def on_pause_over(self) -> None:
        if self._playing and self._shown < len(self._replay.steps):
            self._step(1, playing=True)

    def _toggle(self) -> None:
        self._playing = not self._playing

    def _step(self, by: int, playing: bool) -> None:
        self._shown += by
        steps = self._replay.steps[: self._shown]
        self.show(self._scene(), steps[-1].move if by > 0 else None)
        self.note = steps[-1].remark if steps else ""
        self._playing = playing and not self.note  # Wait while the person reads a remark.
        self.log = []
        for step in steps:
            colour = SKY if step.remark else CHALK if step.move.seat == PERSON else MUTED
            self.log.append((step.line, colour))
            if step.move.reshuffle:
                self.log.append((words.RESHUFFLE, GOLD))

    def _scene(self) -> Scene:
        replay = self._replay
        game = replay.steps[self._shown - 1].after if self._shown else replay.deal
        return Scene.of(game, PERSON, replay.names, replay.open_hands)
