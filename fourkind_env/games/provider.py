"""The bots and the coach are a layer above the game, and reach it through a ``BotProvider``."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ..batch.agent import Agent
from .advice import Coach


@dataclass(frozen=True)
class BotProvider:
    """Where a game gets its bots and its coach."""

    load_bot: Callable[[str, int, int], Agent]  # from a spec, the table's size and a seed
    name_of: Callable[[str], str]  # a spec's bot, for records
    fingerprint_of: Callable[[str], str]  # what that bot is now, wherever it lies
    coach_against: Callable[[tuple[str, ...]], Coach]  # from the opponents' specs
    levels: tuple[str, ...]  # specs, from the weakest
    others: Mapping[str, str]  # further specs to choose from, by label; the first is the usual one
