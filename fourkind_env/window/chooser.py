"""The window in which a person chooses the opponents of the next game."""

from collections.abc import Callable
from functools import partial

import pygame

from ..batch.opponents import LEVELS
from ..drawing.screen import Screen
from ..games.records import PERSON, Record
from ..games.sitting import USUAL_OPPONENT, dealt
from ..layout import MAX_PLAYERS
from ..model.scene import Scene
from .base import Window
from .sidebar import Button, Row


class ChooserWindow(Window):
    """It shows the table that the choice would give."""

    key_help = "1 to 5 and C choose the opponent, and the arrows the players. Esc goes back."

    def __init__(
        self, screen: Screen, last: Record, play: Callable[[tuple[str, ...]], None]
    ) -> None:
        self._play, self._name = play, last.name
        self._spec, self._players = (*last.opponents, USUAL_OPPONENT)[0], last.num_players
        super().__init__(screen, self._preview())
        self._choose(self._spec, self._players)

    def status(self) -> str:
        return "Choose your opponents"

    def rows(self) -> list[Row]:
        def opponent(label: str, key: int, spec: str) -> Button:
            choose = partial(self._choose, spec, self._players)
            return Button(label, (key,), choose, self._players > 1, lit=spec == self._spec)

        def players(count: int) -> Button:
            arrow = {-1: (pygame.K_LEFT,), 1: (pygame.K_RIGHT,)}.get(count - self._players, ())
            choose = partial(self._choose, self._spec, count)
            return Button(
                str(count) if count > 1 else "Alone", arrow, choose, lit=count == self._players
            )

        levels = [opponent(str(n), pygame.K_0 + n, spec) for n, spec in enumerate(LEVELS, start=1)]
        deal = Button("Deal (Enter)", (pygame.K_RETURN, pygame.K_KP_ENTER), self._deal)
        return [
            Row(levels, "Level, from beginner to master"),
            Row([opponent("Champion", pygame.K_c, USUAL_OPPONENT)]),
            Row([players(count) for count in range(1, MAX_PLAYERS + 1)], "Players"),
            Row(
                [deal, Button("Back", (), self.close, lit=False)],
                "A new deal ends the game in play.",
            ),
        ]

    @property
    def _opponents(self) -> tuple[str, ...]:
        return (self._spec,) * (self._players - 1)

    def _preview(self) -> Scene:
        record = dealt(self._opponents, self._name, seed=0, first=PERSON)
        return Scene.of(record.deal(), PERSON, record.names)

    def _choose(self, spec: str, players: int) -> None:
        self._spec, self._players = spec, players
        self.show(self._preview())

    def _deal(self) -> None:
        self._play(self._opponents)
        self.close()
