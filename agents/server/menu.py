"""The bots on offer. No other spec is ever loaded, whatever a record on the shelf says."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from http import HTTPStatus

from fourkind_env.batch.agent import Agent
from fourkind_env.games.advice import Coach
from fourkind_env.games.records import Record, short_name

from ..bots.loading import load_for_table
from ..bots.specs import LEVELS, brief, pinned
from ..playing.provider import BOT_PROVIDER
from .messages import Refusal


class Menu:
    def __init__(
        self, specs: Sequence[str], coach_against: Callable[[tuple[str, ...]], Coach]
    ) -> None:
        self.own = [pinned(spec) for spec in specs]
        for spec in self.own:
            load_for_table(spec, 2)
        levels = {spec: f"Level {number}" for number, spec in enumerate(LEVELS, start=1)}
        hosts = {spec: short_name(brief(spec)) for spec in self.own if spec not in levels}
        self.labels = levels | hosts
        self.provider = replace(BOT_PROVIDER, load_bot=self._load, coach_against=coach_against)

    def spec_at(self, place: int) -> str:
        if not 0 <= place < len(self.labels):
            raise Refusal(HTTPStatus.BAD_REQUEST, "That bot is not on offer.")
        return list(self.labels)[place]

    def without_paths(self, record: Record) -> Record:
        """Where the host keeps its bots is not for visitors."""
        public = {spec: brief(spec) for spec in self.own}
        opponents = tuple(public.get(spec, spec) for spec in record.opponents)
        return replace(record, opponents=opponents, bot=public.get(record.bot or "", record.bot))

    def _load(self, spec: str, players: int, seed: int) -> Agent:
        if spec not in self.labels:
            raise Refusal(HTTPStatus.GONE, "This game's opponent is no longer on offer here.")
        return load_for_table(spec, players, seed)
