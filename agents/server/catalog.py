"""The bots on offer. No other spec is ever loaded, whatever a stored record says."""

from collections.abc import Sequence
from dataclasses import replace

from fourkind_env.batch.agent import Agent
from fourkind_env.games.records import Record, short_name

from ..bots.loading import load_for_table
from ..bots.specs import LEVELS, brief, pinned
from .errors import BadRequest, Gone


class BotCatalog:
    """The levels and the host's own bots, with the labels by which visitors know them."""

    def __init__(self, specs: Sequence[str]) -> None:
        self.own = [pinned(spec) for spec in specs]
        for spec in self.own:
            load_for_table(spec, 2)
        levels = {spec: f"Level {number}" for number, spec in enumerate(LEVELS, start=1)}
        hosts = {spec: short_name(brief(spec)) for spec in self.own if spec not in levels}
        self.labels = levels | hosts

    def spec_at(self, index: int) -> str:
        if not 0 <= index < len(self.labels):
            raise BadRequest("That bot is not on offer.")
        return list(self.labels)[index]

    def load_bot(self, spec: str, players: int, seed: int) -> Agent:
        if spec not in self.labels:
            raise Gone("This game's opponent is no longer on offer here.")
        return load_for_table(spec, players, seed)

    def without_paths(self, record: Record) -> Record:
        """The record as a visitor may have it: it does not say where the host keeps its bots."""
        public = {spec: brief(spec) for spec in self.own}
        opponents = tuple(public.get(spec, spec) for spec in record.opponents)
        return replace(record, opponents=opponents, bot=public.get(record.bot or "", record.bot))
