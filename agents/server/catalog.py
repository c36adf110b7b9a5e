"""The bots on offer. No other spec is ever loaded, whatever a stored record says."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from fourkind_env.batch.agent import Agent
from fourkind_env.games.records import Record, short_name
from fourkind_env.support.names import distinct_names

from ..bots.built_in import BUILT_IN, LADDER, ladder_label
from ..bots.specs import Bot, read_bot
from .bot_worker import BotWorker
from .errors import BadRequest


class OfferedBot:
    """A bot that visitors may meet.

    Attributes:
        spec: As records keep it.
        name: What records call it. This does not say where the host keeps it.
        label: What the page calls it.
    """

    def __init__(self, bot: Bot, name: str) -> None:
        self.bot, self.spec, self.name = bot, bot.spec, name
        self.label = ladder_label(bot.spec) if bot.spec in LADDER else name
        self._worker = BotWorker(bot) if bot.runs_user_code else None

    def check(self) -> None:
        """Raise if it cannot be loaded."""
        if self._worker:
            self._worker.check()
        else:
            self.bot.load(players=2)

    def load(self, players: int, seed: int) -> Agent:
        if self._worker:
            return self._worker.load(players, seed)
        return self.bot.load(seed, players=players)

    def close(self) -> None:
        if self._worker:
            self._worker.close()


class BotCatalog:
    """The ladder, and after it the host's own bots."""

    def __init__(self, given: Sequence[str]) -> None:
        own = list(map(read_bot, given))
        bots = {bot.spec: bot for bot in (*map(read_bot, LADDER), *own)}
        names = short_names([bot.name for bot in bots.values()])
        self.bots = [OfferedBot(*pair) for pair in zip(bots.values(), names, strict=True)]
        self._by_spec = {bot.spec: bot for bot in self.bots}
        self.own = [self._by_spec[bot.spec] for bot in own]

    def bot_at(self, index: int) -> OfferedBot:
        if not 0 <= index < len(self.bots):
            raise BadRequest("That bot is not on offer.")
        return self.bots[index]

    def find(self, spec: str, fingerprint: str) -> OfferedBot | None:
        """The bot of a stored game, wherever it lies now. Without a fingerprint, the spec tells."""
        if not fingerprint:
            return self._by_spec.get(spec)
        likeliest_first = sorted(self.bots, key=lambda bot: bot.spec != spec)
        return next((it for it in likeliest_first if it.bot.has_fingerprint(fingerprint)), None)

    def label_of(self, spec: str, fingerprint: str) -> str:
        """What the page calls the bot of a stored game, on offer or not."""
        if bot := self.find(spec, fingerprint):
            return bot.label
        return f"an earlier {self.name_of(spec)}" if spec in self._by_spec else self.name_of(spec)

    def name_of(self, spec: str) -> str:
        return bot.name if (bot := self._by_spec.get(spec)) else short_names([spec])[0]

    def without_paths(self, record: Record) -> Record:
        """The record as a visitor may have it: it does not say where the host keeps its bots."""
        opponents = tuple(map(self.name_of, record.opponents))
        if record.bot:
            return replace(record, bot=self.name_of(record.bot), opponents=opponents)
        return replace(record, opponents=opponents, rivals=opponents)

    def close(self) -> None:
        for bot in self.bots:
            bot.close()


def short_names(specs: Sequence[str]) -> list[str]:
    """A name for each spec. Of a whole path, it keeps only what tells the bot from the others."""
    all_parts = [PurePath(spec).parts for spec in specs]
    names = []
    for spec, parts in zip(specs, all_parts, strict=True):
        name = spec
        if PurePath(spec).is_absolute():
            others = [other for other in all_parts if other != parts]
            kept = 2 if parts[-1].isdecimal() or parts[-1] in BUILT_IN else 1
            while kept < len(parts) and any(other[-kept:] == parts[-kept:] for other in others):
                kept += 1
            name = "/".join(parts[-kept:] if kept <= 2 else (parts[-kept], "...", parts[-1]))
        names.append(short_name(name))
    return distinct_names(names, "{} ({})")
