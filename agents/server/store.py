"""The visitors' games on disk: a folder for each visitor, and in it 1.json, 2.json and so on.

A game that a bot has spoiled gets a dot before its name, and counts for nothing.
"""

import contextlib
import functools
import re
import threading
from collections.abc import Iterator
from datetime import datetime
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple

from fourkind_env.layout import OWN_SEAT
from fourkind_env.records import (
    GameResult,
    Outcome,
    Record,
    load_record,
    parse_record,
    read_record,
    result_of,
    serialize_record,
)
from fourkind_env.support.errors import InputError
from fourkind_env.support.files import write_atomically

from ..bots.specs import identity_of
from .messages import Address, Refusal, Section, log_for_host

MAX_GAMES_EACH, MAX_GAMES = 1_000, 100_000

_GAME_FILE = re.compile(r"\.?([1-9][0-9]*)\.json")


class StoredBot(NamedTuple):
    """A seat's bot in a stored game."""

    spec: str
    fingerprint: str  # empty in older records


class StoredGame(NamedTuple):
    """What the lobby and the dealing need to know of a game."""

    path: Path
    name: str | None
    opponents: tuple[StoredBot, ...]
    started: datetime | None
    result: GameResult
    has_moved: bool  # whether the visitor has done anything in it

    @property
    def number(self) -> int:
        return int(self.path.stem.removeprefix("."))

    @property
    def page_path(self) -> str:
        return f"/{Section.GAMES}/{self.number}"

    @property
    def is_spoiled(self) -> bool:
        return self.path.name.startswith(".")

    @property
    def is_finished(self) -> bool:
        return self.result.outcome is not Outcome.UNFINISHED and not self.is_spoiled

    @property
    def goes_on(self) -> bool:
        return not (self.is_finished or self.is_spoiled)

    @property
    def is_untouched(self) -> bool:
        return self.goes_on and not self.has_moved

    @property
    def lineup(self) -> tuple[str, ...]:
        """A value that is equal for games against the same bots."""
        return tuple(identity_of(*opponent) for opponent in self.opponents)


class GameFile:
    """A game's one file, and what we last read from it or wrote to it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._content: bytes | None = None
        self._saved: bytes | None = None  # the same game, as we would write it

    @property
    def is_spoiled(self) -> bool:
        return self.path.name.startswith(".")

    def read(self) -> Record:
        if not self.path.exists():
            raise Refusal(HTTPStatus.NOT_FOUND, "You have no such game.")
        try:
            self._content = read_record(self.path)
            record = parse_record(self._content, self.path)
        except InputError as error:
            log_for_host(error)
            raise Refusal(HTTPStatus.GONE, "This game's record is damaged.") from None
        self._saved = serialize_record(record)
        return record

    def save(self, record: Record) -> None:
        """Write the record, unless it is there already."""
        if (content := serialize_record(record)) != self._saved:
            self.path.parent.mkdir(exist_ok=True)
            write_atomically(self.path, content)
            self._content = self._saved = content

    def was_replaced(self) -> bool:
        """Whether another record lies there now. A lost or damaged one is due to be saved again."""
        try:
            if (content := read_record(self.path)) == self._content:
                return False
            parse_record(content, self.path)
        except InputError:
            self._saved = None
            return False
        return True

    def mark_spoiled(self) -> None:
        self.path = self.path.replace(self.path.with_name(f".{self.path.name}"))


class GameStore:
    """The folder of ``--games``."""

    def __init__(self, folder: Path) -> None:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"--games must be a folder, and {folder} is a file")
        self.folder, self._lock = folder, threading.Lock()
        self.count = sum(len(self._paths(visitor)) for visitor in self.visitors())

    def visitors(self) -> list[str]:
        return [path.name for path in self.folder.glob("*") if path.is_dir()]

    def file_of(self, address: Address) -> GameFile:
        path = self.folder / address.visitor / f"{address.number}.json"
        spoiled = path.with_name(f".{path.name}")
        return GameFile(spoiled if spoiled.exists() and not path.exists() else path)

    def allocate(self, visitor: str) -> tuple[Address, int]:
        """Make room for a visitor's next game. Return its address, and how many came before it."""
        number = max(self._paths(visitor), default=0) + 1
        with self._lock:
            if number > MAX_GAMES_EACH or self.count >= MAX_GAMES:
                limits = f"{MAX_GAMES_EACH:,} games for each visitor, and {MAX_GAMES:,} in all"
                raise Refusal(HTTPStatus.INSUFFICIENT_STORAGE, f"This server keeps {limits}.")
            self.count += 1
            return Address(visitor, Section.GAMES, number), self.count - 1

    def games_of(self, visitor: str) -> list[StoredGame]:
        """A visitor's games, the earliest first. A damaged file is left out."""
        return list(self._latest_first(visitor))[::-1]

    def last_name(self, visitor: str) -> str | None:
        """The name that a visitor gave last."""
        return next((game.name for game in self._latest_first(visitor)), None)

    def _latest_first(self, visitor: str) -> Iterator[StoredGame]:
        for _, path in sorted(self._paths(visitor).items(), reverse=True):
            with contextlib.suppress(OSError):  # It may have been renamed just now.
                status = path.stat()
                if game := _read_summary(path, status.st_ino, status.st_mtime_ns, status.st_size):
                    yield game

    def _paths(self, visitor: str) -> dict[int, Path]:
        """A visitor's files by their numbers."""
        paths = sorted((self.folder / visitor).glob("*.json"))
        return {int(match[1]): it for it in paths if (match := _GAME_FILE.fullmatch(it.name))}


def summarize(path: Path, record: Record) -> StoredGame:
    fingerprints = record.fingerprints[1:] or ("",) * len(record.opponents)
    return StoredGame(
        path=path,
        name=record.name,
        opponents=tuple(map(StoredBot, record.opponents, fingerprints)),
        started=record.started,
        result=result_of(record),
        has_moved=record.had_help or any(move.seat == OWN_SEAT for move in record.moves),
    )


@functools.lru_cache(maxsize=20_000)
def _read_summary(path: Path, *_version: int) -> StoredGame | None:
    try:
        return summarize(path, load_record(path))
    except InputError:
        return None
