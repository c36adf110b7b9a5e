"""The visitors' games on disk: a folder for each visitor, and in it 1.json, 2.json and so on."""

import contextlib
import functools
import threading
from collections.abc import Iterator
from datetime import datetime
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple

import filelock

from fourkind_env.games.record_format import load_record
from fourkind_env.games.series import Outcome, outcome_of
from fourkind_env.support.errors import InputError

from .messages import Place, Refusal

MAX_GAMES_EACH, MAX_GAMES = 1_000, 100_000


class Entry(NamedTuple):
    """What a list of games shows of one."""

    path: Path
    name: str | None
    opponents: tuple[str, ...]
    rivals: tuple[str, ...]
    started: datetime | None
    outcome: Outcome
    turns: int
    had_help: bool

    @property
    def number(self) -> int:
        return int(self.path.stem)


class Shelf:
    def __init__(self, folder: Path) -> None:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"--games must be a folder, and {folder} is a file")
        self.folder, self._lock = folder, threading.Lock()
        self.count = sum(1 for _ in folder.glob("*/[0-9]*.json"))

    @contextlib.contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other servers out. The system releases the lock if this process is killed."""
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            with filelock.FileLock(self.folder / ".lock", blocking=False):
                yield
        except filelock.Timeout:
            raise InputError(
                f"another server keeps its games in {self.folder}: choose another --games"
            ) from None

    def path_of(self, place: Place) -> Path:
        return self.folder / place.visitor / f"{place.number}.json"

    def last_number(self, visitor: str) -> int:
        return max(self._numbers(visitor), default=0)

    def make_room(self, visitor: str) -> tuple[Place, int]:
        """The place of a visitor's next game, and how many games the shelf had before it."""
        number = self.last_number(visitor) + 1
        with self._lock:
            if number > MAX_GAMES_EACH or self.count >= MAX_GAMES:
                limits = f"{MAX_GAMES_EACH:,} games for each visitor, and {MAX_GAMES:,} in all"
                raise Refusal(HTTPStatus.INSUFFICIENT_STORAGE, f"This server keeps {limits}.")
            (self.folder / visitor).mkdir(exist_ok=True)
            self.count += 1
            return Place(visitor, "games", number), self.count - 1

    def entries(self, visitor: str) -> list[Entry]:
        """The earliest first. A damaged file is left out."""
        paths = (self.path_of(Place(visitor, "games", n)) for n in sorted(self._numbers(visitor)))
        found = (_entry(path, (it := path.stat()).st_mtime_ns, it.st_size) for path in paths)
        return [entry for entry in found if entry]

    def names(self) -> dict[str, str]:
        """The name under which each visitor began."""
        first_games = (_entry(path, 0, 0) for path in self.folder.glob("*/1.json"))
        return {it.path.parent.name: it.name for it in first_games if it and it.name}

    def _numbers(self, visitor: str) -> list[int]:
        stems = (path.stem for path in (self.folder / visitor).glob("[1-9]*.json"))
        return [int(stem) for stem in stems if stem.isdecimal()]


@functools.lru_cache(maxsize=20_000)
def _entry(path: Path, *_version: int) -> Entry | None:
    try:
        record = load_record(path)
    except InputError:
        return None
    *_, end = record.positions()
    outcome, rivals = outcome_of(end.winner, record.tie), record.rivals or record.opponents
    return Entry(
        path,
        record.name,
        record.opponents,
        rivals,
        record.started,
        outcome,
        end.turns,
        record.had_help,
    )
