"""The bots and the coach are a layer above the game, and reach it through a ``BotProvider``."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ..batch.agent import Agent
from .advice import Coach


@dataclass(frozen=True)
class BotProvider:
    """Where a game gets its bots and its coach."""

    load_bot: Callable[[str, int, int], Agent]  # from a spec, the table's size and a seed
    describe_bot: Callable[[str], tuple[str, str]]  # a spec's name and fingerprint, for records
    coach_against: Callable[[tuple[str, ...]], Coach]  # from the opponents' specs
    ladder: Mapping[str, str]  # the labels of the specs to choose from, the easiest first
    default_rival: str
