"""The bots on offer. No other spec is ever loaded, whatever a stored record says."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from fourkind_env.batch.agent import Agent
from fourkind_env.games.records import Record, short_name
from fourkind_env.support.errors import InputError
from fourkind_env.support.names import distinct_names

from ..bots.built_in import BUILT_IN, LEVELS
from ..bots.specs import Spec, parse_spec
from .bot_worker import BotWorker
from .errors import BadRequest, Unavailable, tell_host


class OfferedBot:
    """A bot that visitors may meet.

    Attributes:
        text: Its spec, as records keep it.
        name: What records call it. This does not say where the host keeps it.
        label: What the page calls it.
    """

    def __init__(self, spec: Spec, name: str) -> None:
        self._spec, self.text, self.name = spec, spec.text, name
        self.label = f"Level {LEVELS.index(spec.text) + 1}" if spec.text in LEVELS else name
        self._worker = BotWorker(spec.text) if spec.runs_user_code and spec.exists else None
        self._held_to: str | None = None

    def check(self) -> None:
        """Raise if it cannot be loaded."""
        if self._worker:
            self._worker.check()
        else:
            self._spec.load(players=2)

    def hold_to(self, fingerprint: str) -> None:
        """For a study: from now on, refuse to deal or load it if it has become another bot."""
        self._held_to = fingerprint

    def fingerprint(self) -> str:
        """What it is now, or "" if that cannot be read."""
        fingerprint = ""
        with contextlib.suppress(InputError, OSError):
            fingerprint = self._spec.fingerprint()
        if self._held_to not in (None, fingerprint):
            tell_host(f"{self._spec.name} has changed: the study waits until it is put back")
            raise Unavailable("The study cannot go on just now. Please tell the host.")
        return fingerprint

    def load(self, players: int, seed: int) -> Agent:
        fingerprint = self.fingerprint()
        if self._worker:
            return self._worker.load(players, seed, fingerprint)
        return self._spec.load(seed, players=players)

    def close(self) -> None:
        if self._worker:
            self._worker.close()


class BotCatalog:
    """The levels, and after them the host's own bots."""

    def __init__(self, given: Sequence[str]) -> None:
        specs = {spec.text: spec for spec in map(parse_spec, [*LEVELS, *given])}
        names = short_names([spec.name for spec in specs.values()])
        self.bots = [OfferedBot(*pair) for pair in zip(specs.values(), names, strict=True)]
        self._by_text = {bot.text: bot for bot in self.bots}
        self.own = [self._by_text[parse_spec(spec).text] for spec in given]

    def bot_at(self, index: int) -> OfferedBot:
        if not 0 <= index < len(self.bots):
            raise BadRequest("That bot is not on offer.")
        return self.bots[index]

    def find(self, text: str, fingerprint: str) -> OfferedBot | None:
        """The bot of a stored game, wherever it lies now. Without a fingerprint, the spec tells."""
        if not fingerprint:
            return self._by_text.get(text)
        likeliest_first = sorted(self.bots, key=lambda bot: bot.text != text)
        return next((bot for bot in likeliest_first if bot.fingerprint() == fingerprint), None)

    def label_of(self, text: str, fingerprint: str) -> str:
        """What the page calls the bot of a stored game, on offer or not."""
        if bot := self.find(text, fingerprint):
            return bot.label
        return f"an earlier {self.name_of(text)}" if text in self._by_text else self.name_of(text)

    def name_of(self, text: str) -> str:
        return bot.name if (bot := self._by_text.get(text)) else short_names([text])[0]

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
