"""Choosing the opponents of the next game, in the side panel."""

from collections.abc import Callable
from functools import partial

import pygame

from ..games.records import PERSON
from ..games.series import GameSeries, deal_record
from ..layout import MAX_PLAYERS
from ..model.scene import Scene
from ..presenting.display import Display
from .sidebar import Button, Row


class Chooser:
    """It shows the table that the choice would give. ``done`` gets the opponents, or None."""

    KEY_HELP = "Numbers and letters choose the opponent, the arrows the players. Esc goes back."

    def __init__(self, series: GameSeries, done: Callable[[tuple[str, ...] | None], None]) -> None:
        self._roster, self._last, self._done = series.provider, series.controller.record, done
        spec, *_ = *self._last.opponents, *self._roster.others.values()
        self._choose(spec, self._last.num_players)

    def rows(self) -> list[Row]:
        def opponent(label: str, spec: str) -> Button:
            choose = partial(self._choose, spec, self._players)
            key = pygame.key.key_code(label[0])
            return Button(label, (key,), choose, self._players > 1, lit=spec == self._spec)

        def players(count: int) -> Button:
            arrow = {-1: (pygame.K_LEFT,), 1: (pygame.K_RIGHT,)}.get(count - self._players, ())
            choose, label = partial(self._choose, self._spec, count), str(count)
            return Button(
                label if count > 1 else "Alone", arrow, choose, lit=count == self._players
            )

        levels = [opponent(str(n), spec) for n, spec in enumerate(self._roster.levels, start=1)]
        enter = pygame.K_RETURN, pygame.K_KP_ENTER
        deal = Button("Deal (Enter)", enter, partial(self._done, self._opponents))
        back = Button("Back", (pygame.K_ESCAPE,), partial(self._done, None), lit=False)
        return [
            Row(levels, "Level, from the weakest"),
            Row([opponent(*entry) for entry in self._roster.others.items()]),
            Row([players(count) for count in range(1, MAX_PLAYERS + 1)], "Players"),
            Row([deal, back], "A new deal ends the game in play."),
        ]

    def _choose(self, spec: str, players: int) -> None:
        self._spec, self._players, self._opponents = spec, players, (spec,) * (players - 1)
        record = deal_record(self._roster, self._opponents, self._last.name, seed=0, first=PERSON)
        scene = Scene.of(record.deal(), PERSON, record.seat_names)
        self.display = Display(scene, "Choose your opponents")
