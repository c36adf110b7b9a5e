"""The window in which a saved game is shown."""

import pygame

from ..drawing.canvas import CHALK, GOLD, MUTED
from ..drawing.screen import Screen
from ..games import words
from ..games.records import PERSON
from ..games.replay import Replay
from .base import Window
from .sidebar import Button, LogLine, Row


class ReplayWindow(Window):
    key_help = "The arrows step, and Space plays or pauses. Esc leaves."

    def __init__(self, screen: Screen, replay: Replay) -> None:
        super().__init__(screen, replay.deal)
        self.replay = replay
        self.shown = 0  # moves
        self.playing = True

    def status(self) -> str:
        total = len(self.replay.steps)
        return f"Move {self.shown} of {total}" if self.shown < total else self.replay.ending

    def rows(self) -> list[Row]:
        more = self.shown < len(self.replay.steps)
        back = Button("Back", (pygame.K_LEFT,), lambda: self.go_to(self.shown - 1), self.shown > 0)
        toggle = Button("Pause" if self.playing else "Play", (pygame.K_SPACE,), self._toggle, more)
        forth = Button("Next", (pygame.K_RIGHT,), lambda: self.go_to(self.shown + 1), more)
        return [Row([back, toggle, forth])]

    def on_pause_over(self) -> None:
        if self.playing and self.shown < len(self.replay.steps):
            self.go_to(self.shown + 1, playing=True)

    def go_to(self, shown: int, playing: bool = False) -> None:
        steps, animated = self.replay.steps[:shown], shown == self.shown + 1
        self.show(
            steps[-1].after if steps else self.replay.deal, steps[-1].move if animated else None
        )
        self.shown, self.playing, self.log = shown, playing, []
        for number, step in enumerate(steps, start=1):
            self.log.append(self.log_line(number))
            if step.move.reshuffled:
                self.log.append((words.RESHUFFLE, GOLD))

    def log_line(self, number: int) -> LogLine:
        step = self.replay.steps[number - 1]
        return step.line, CHALK if step.move.seat == PERSON else MUTED

    def _toggle(self) -> None:
        self.playing = not self.playing
