"""The visitors' games on disk: a folder for each visitor, and in it 1.json, 2.json and so on."""

import functools
import threading
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from fourkind_env.games.record_format import load_record
from fourkind_env.games.records import PERSON
from fourkind_env.games.series import Outcome, outcome_of
from fourkind_env.support.errors import InputError

from .errors import StorageFull
from .messages import Address, Section

MAX_GAMES_EACH, MAX_GAMES = 1_000, 100_000


class StoredGame(NamedTuple):
    """What the lobby and the dealing need to know of a game."""

    path: Path
    name: str | None
    opponents: tuple[str, ...]
    rivals: tuple[str, ...]
    started: datetime | None
    outcome: Outcome
    turns: int
    had_help: bool
    is_untouched: bool  # whether it still waits for the visitor to do anything

    @property
    def number(self) -> int:
        return int(self.path.stem)


class GameStore:
    """The folder of ``--games``."""

    def __init__(self, folder: Path) -> None:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"--games must be a folder, and {folder} is a file")
        self.folder, self._lock = folder, threading.Lock()
        self.count = sum(1 for _ in folder.glob("*/[0-9]*.json"))

    def path_of(self, address: Address) -> Path:
        return self.folder / address.visitor / f"{address.number}.json"

    def allocate(self, visitor: str) -> tuple[Address, int]:
        """Make room for a visitor's next game. Return its address, and how many came before it."""
        number = max(self._numbers(visitor), default=0) + 1
        with self._lock:
            if number > MAX_GAMES_EACH or self.count >= MAX_GAMES:
                limits = f"{MAX_GAMES_EACH:,} games for each visitor, and {MAX_GAMES:,} in all"
                raise StorageFull(f"This server keeps {limits}.")
            (self.folder / visitor).mkdir(exist_ok=True)
            self.count += 1
            return Address(visitor, Section.GAMES, number), self.count - 1

    def games_of(self, visitor: str) -> list[StoredGame]:
        """A visitor's games, the earliest first. A damaged file is left out."""
        games = []
        for number in sorted(self._numbers(visitor)):
            path = self.path_of(Address(visitor, Section.GAMES, number))
            status = path.stat()
            if game := _summarize(path, status.st_mtime_ns, status.st_size):
                games.append(game)
        return games

    def names(self) -> dict[str, str]:
        """The name under which each visitor began."""
        first_games = (_summarize(path, 0, 0) for path in self.folder.glob("*/1.json"))
        return {game.path.parent.name: game.name for game in first_games if game and game.name}

    def _numbers(self, visitor: str) -> list[int]:
        stems = (path.stem for path in (self.folder / visitor).glob("[1-9]*.json"))
        return [int(stem) for stem in stems if stem.isdecimal()]


@functools.lru_cache(maxsize=20_000)
def _summarize(path: Path, *_version: int) -> StoredGame | None:
    try:
        record = load_record(path)
    except InputError:
        return None
    *_, end = record.positions()
    outcome = outcome_of(end.winner, record.tie)
    has_moved = record.had_help or any(move.seat == PERSON for move in record.moves)
    return StoredGame(
        path=path,
        name=record.name,
        opponents=record.opponents,
        rivals=record.rivals or record.opponents,
        started=record.started,
        outcome=outcome,
        turns=end.turns,
        had_help=record.had_help,
        is_untouched=outcome is Outcome.UNFINISHED and not has_moved,
    )
