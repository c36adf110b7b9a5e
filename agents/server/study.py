"""A study: everybody plays the same deals against one unnamed opponent, with no help."""

import hashlib
import logging
import secrets
import threading
import unicodedata
from collections.abc import Sequence
from http import HTTPStatus
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct, structs

from fourkind_env.engine.rng import derive_seed
from fourkind_env.support.documents import read_document, serialize_document
from fourkind_env.support.errors import InputError
from fourkind_env.support.files import read_limited, write_atomically
from fourkind_env.support.text import escape_controls, quoted

from ..bots.built_in import DEFAULT_OPPONENT
from ..bots.specs import is_built_in
from ..reports.findings import STUDY_FILE
from .bots import OfferedBot
from .messages import Refusal
from .store import GameStore, StoredGame

FORMAT, FORMAT_VERSION = "fourkind-study", 2

Games = Sequence[StoredGame]  # all of one visitor's, the earliest first


class _StudyFile(Struct):
    """The flags that a study began with."""

    study: int
    opponent: str
    seed: Annotated[str, Meta(pattern="^[0-9]+$", max_length=200)]  # Tools would round a number.
    fingerprint: str = ""  # the opponent's; version 1 has none


class Study:
    """The rules of ``--study``. Its flags are kept with its games, so a restart deals alike.

    A visitor plays deal 1, deal 2 and so on, until enough games have come to an end. So one that
    a bot spoils, or whose record is damaged, is made up for by a further deal.
    """

    def __init__(self, store: GameStore, bot: OfferedBot, length: int, seed: int | None) -> None:
        path = store.folder / STUDY_FILE
        if path.exists():
            flags = _reopen(path, bot, length, seed)
        elif store.count:
            raise InputError(f"{store.folder} holds other games: give a study its own --games")
        else:
            seed = secrets.randbits(63) if seed is None else seed
            _write(path, flags := _StudyFile(length, bot.spec, str(seed), bot.fingerprint))
        bot.spec = flags.opponent  # All its records name the bot alike, wherever it has moved.
        self.bot, self.length, self._seed = bot, length, int(flags.seed)
        # It tells this study from others, and nothing of its seed.
        self.key = hashlib.sha256(bytes(path.resolve())).hexdigest()[:8]
        self._names = {visitor: store.last_name(visitor) for visitor in store.visitors()}
        self._lock = threading.Lock()

    def name_of(self, visitor: str) -> str | None:
        return self._names.get(visitor)

    def title_of(self, game: StoredGame, games: Games) -> str:
        before = sum(other.is_finished for other in games if other.number < game.number)
        return f"Game {before + 1} of {self.length}"

    def again_label(self, finished: int) -> str:
        return "Finish" if finished >= self.length else "Next game"

    def enrol(self, visitor: str, name: str | None, games: Games) -> str | None:
        """The name to play under. One that is taken would let somebody play the deals twice."""
        with self._lock:
            known = self._names.get(visitor)
            if name in (None, known) or self.is_complete(games):
                name = known
            if name is None:
                raise Refusal(HTTPStatus.BAD_REQUEST, "Please give your name or code.")
            others = (other for whose, other in self._names.items() if other and whose != visitor)
            if name != known and _as_compared(name) in map(_as_compared, others):
                raise Refusal(
                    HTTPStatus.CONFLICT,
                    "That name is taken. If it is yours, go on in the browser where you began.",
                )
            if known not in (None, name):
                _note(f"{known} has corrected their name to {name}.")
            self._names[visitor] = name
            return name

    def seed_for(self, number: int) -> int:
        return derive_seed(self._seed, f"game {number} of the study")

    def is_complete(self, games: Games) -> bool:
        return sum(game.is_finished for game in games) >= self.length


def require_no_study(store: GameStore) -> None:
    """Refuse a study's folder, whose deals an ordinary server would show."""
    if (store.folder / STUDY_FILE).exists():
        raise InputError(
            f"{store.folder} holds a study: go on with --study, or choose another --games"
        )


def default_opponent(games: Path) -> str:
    """The built-in bot that the study in this folder began with, or else that of a new study."""
    if not (path := games / STUDY_FILE).exists():
        return DEFAULT_OPPONENT
    kept = _read(path).opponent
    return kept if is_built_in(kept) else DEFAULT_OPPONENT  # Only the host's word loads any other.


def _read(path: Path) -> _StudyFile:
    try:
        content = read_limited(path, "study's file", 1 << 20)
        return read_document(content, FORMAT, FORMAT_VERSION, _StudyFile)
    except InputError as error:
        raise InputError(f"cannot use {path}: {error}") from error


def _reopen(path: Path, bot: OfferedBot, length: int, seed: int | None) -> _StudyFile:
    """A study's file, once the flags have proved to be those that it began with."""
    kept = _read(path)

    def refuse(flag: str, stored: object) -> InputError:
        return InputError(f"{flag} cannot change: the study in {path.parent} has {stored}")

    if length != kept.study:
        raise refuse("--study", kept.study)
    if seed not in (None, int(kept.seed)):
        raise refuse("--seed", kept.seed)
    if bot.has_fingerprint(kept.fingerprint):
        return kept
    if kept.opponent != bot.spec:
        raise refuse("--opponent", f"another bot, which it knows as {quoted(kept.opponent)}")
    if kept.fingerprint:
        raise InputError(
            f"{bot.name} has changed since the study in {path.parent} began: give a copy of the "
            "bot as it was, or begin a new study with another --games"
        )
    _note(f"The study did not yet record which bot {bot.name} is. It now holds to today's.")
    _write(path, kept := structs.replace(kept, fingerprint=bot.fingerprint))
    return kept


def _write(path: Path, flags: _StudyFile) -> None:
    write_atomically(path, serialize_document(FORMAT, FORMAT_VERSION, flags))


def _as_compared(name: str) -> list[str]:
    """A name without its letter case, its spacing, or the way in which its accents were typed."""
    return unicodedata.normalize("NFKC", name).casefold().split()


def _note(message: str) -> None:
    logging.getLogger("fourkind").warning(escape_controls(message))
