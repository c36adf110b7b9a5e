"""Choosing the opponents of the next game."""

from collections.abc import Callable
from dataclasses import replace

from ..games.provider import BotProvider
from ..games.records import PERSON, Record
from ..layout import MAX_PLAYERS
from ..model.game import Game
from ..model.scene import Scene
from .commands import Command, Offer
from .display import Display, Option, OptionRow
from .presenter import Handlers, Page


class OpponentsPage(Page):
    """A choice of bot and table size, with the table that it would give. ``deal`` gets specs."""

    def __init__(
        self, provider: BotProvider, last: Record, deal: Callable[[tuple[str, ...]], None]
    ) -> None:
        self._provider, self._name, self._on_deal = provider, last.name, deal
        self._spec = next(iter(last.opponents), provider.default_rival)
        self._players = last.num_players

    def display(self) -> Display:
        record = Record.of_deal(
            Game(self._players, 0, first_player=PERSON), 0, self._name, self._opponents
        )
        ladder = [self._bot_option(*bot) for bot in self._provider.ladder.items()]
        levels = tuple(option for option in ladder if option.label.isdigit())
        sizes = range(1, MAX_PLAYERS + 1)
        return Display(
            Scene.of(record.deal(), PERSON, record.seat_names),
            "Choose your opponents",
            remark=("A new deal ends the game in play.",),
            option_rows=(
                OptionRow("Opponent, from the easiest", levels),
                OptionRow("to the strongest", tuple(ladder[len(levels) :])),
                OptionRow("Players", tuple(map(self._size_option, sizes))),
            ),
        )

    def handlers(self) -> Handlers:
        return {Command.DEAL: self._deal, Command.LEAVE: self.leave}

    def primary(self) -> Command | None:
        return Command.DEAL

    def offer(self, command: Command, enabled: bool) -> Offer:
        offer = super().offer(command, enabled)
        return replace(offer, label="Back") if command is Command.LEAVE else offer

    def select(self, option: Option) -> None:
        if isinstance(option.value, int):
            self._players = option.value
        else:
            self._spec = option.value

    @property
    def _opponents(self) -> tuple[str, ...]:
        return (self._spec,) * (self._players - 1)

    def _bot_option(self, spec: str, label: str) -> Option:
        label = label.removeprefix("Level ")
        return Option(spec, label, label[0], spec == self._spec, enabled=self._players > 1)

    def _size_option(self, players: int) -> Option:
        key = {-1: "Left", 1: "Right"}.get(players - self._players, "")
        return Option(
            players, str(players) if players > 1 else "Alone", key, players == self._players
        )

    def _deal(self) -> None:
        self._on_deal(self._opponents)
        self.leave()
