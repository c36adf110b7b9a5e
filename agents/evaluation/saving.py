"""Keeping some of an arena's games as ordinary records."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fourkind_env.batch.logbook import Logbook
from fourkind_env.games.record_file import RecordFile, next_free
from fourkind_env.games.records import MAX_NAME, Record
from fourkind_env.support.errors import InputError, plain, quoted, whole_number

OUTCOMES = ("won", "lost", "unfinished")
DEFAULT_LIMIT = 20
MAX_LIMIT = 10_000


class GameSaver:
    """Saves the first ``limit`` games of each match, from the seat of its first bot.

    ``only`` chooses those that this bot won or lost, or that were unfinished.
    """

    def __init__(self, folder: Path, only: str | None = None, limit: int = DEFAULT_LIMIT) -> None:
        if only not in (None, *OUTCOMES):
            raise InputError(f"--only must be won, lost or unfinished, not {quoted(only)}")
        self.saved: list[Path] = []
        self._folder, self._only = folder, only
        self._limit = whole_number("--save-limit", limit, 1, MAX_LIMIT)
        self._room = 0

    @property
    def wants_more(self) -> bool:
        return self._room > 0

    def begin_match(self, name: str, opponents: tuple[str, ...]) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        self._name, self._opponents, self._room = name, opponents, self._limit

    def save(self, logbook: Logbook, seats: NDArray[np.int64], outcomes: NDArray[np.int64]) -> None:
        """``seats`` are the first bot's, and ``outcomes`` are places in ``OUTCOMES``."""
        wanted = outcomes == OUTCOMES.index(self._only) if self._only else outcomes >= 0
        match = "-vs-".join(map(_for_a_file_name, (self._name, *self._opponents[:1])))
        for index in np.flatnonzero(wanted)[: self._room].tolist():
            deal, moves = logbook.game_at(index)
            record = Record.of_deal(deal, index, plain(self._name)[-MAX_NAME:], self._opponents)
            record.moves = moves
            file = RecordFile(next_free(self._folder / f"{match}-{OUTCOMES[outcomes[index]]}.json"))
            file.save(record.seen_from(int(seats[index])))
            self.saved.append(file.path)
            self._room -= 1


def _for_a_file_name(spec: str) -> str:
    return re.sub(r"\W+", "_", Path(spec).name.removesuffix(".zip"))[-MAX_NAME:]
