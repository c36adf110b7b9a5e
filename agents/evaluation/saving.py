"""Keeping some of an arena's games as ordinary records."""

import itertools
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from fourkind_env.batch.move_log import MoveLog
from fourkind_env.games.record_file import RecordFile
from fourkind_env.games.record_format import MAX_BYTES
from fourkind_env.games.records import MAX_NAME, Record, short_name
from fourkind_env.support.errors import InputError, whole_number
from fourkind_env.support.text import quoted

OUTCOMES = ("won", "lost", "unfinished")
DEFAULT_LIMIT = 20
MAX_LIMIT = 10_000
_MAX_MOVES = MAX_BYTES // 32  # No move's line is shorter.


class Side(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def spec(self) -> str: ...


class Batch(NamedTuple):
    """Games of one match that were played at once."""

    move_log: MoveLog
    agent: Side
    opponent: Side
    seats: NDArray[np.int64]  # the agent's, at each table
    outcomes: NDArray[np.int64]  # the agent's, as places in OUTCOMES

    def record(self, table: int, from_the_mover: bool = False) -> Record:
        """The game at a table, seen from the agent's seat, or from the one that broke it off."""
        deal, moves, end = self.move_log.game_at(table, _MAX_MOVES)
        seat = end.current_player if from_the_mover else int(self.seats[table])
        first, *others = (
            self.agent if (seat + turn) % deal.num_players == self.seats[table] else self.opponent
            for turn in range(deal.num_players)
        )
        record = Record.of_deal(deal, table, short_name(first.name), tuple(o.spec for o in others))
        record.moves, record.bot = moves, first.spec
        record.rivals = tuple(short_name(other.name) for other in others)
        return record.seen_from(seat)


class Keeper(Protocol):
    """Whoever wants to look into a match's games."""

    def begin_match(self) -> None: ...

    def keep(self, batch: Batch) -> bool:
        """Return whether it wants the match's next batch too."""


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
        self._free: dict[str, Iterator[Path]] = {}  # by stem; each goes on where it stopped

    def begin_match(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        self._room = self._limit

    def keep(self, batch: Batch) -> bool:
        outcomes = batch.outcomes
        wanted = outcomes == OUTCOMES.index(self._only) if self._only else outcomes >= 0
        for table in np.flatnonzero(wanted)[: self._room].tolist():
            self._room -= 1
            try:
                self._save(batch.record(table), OUTCOMES[outcomes[table]])
            except InputError:
                warnings.warn(
                    f"games too long for a record's {MAX_BYTES >> 20} MB are counted but not saved",
                    stacklevel=1,
                )
        return self._room > 0

    def _save(self, record: Record, outcome: str) -> None:
        match = "-vs-".join(map(_for_a_file_name, (record.name or "", *record.opponents[:1])))
        stem = f"{match}-{outcome}"
        file = RecordFile(next(self._free.setdefault(stem, self._free_names(stem))))
        file.save(record)
        self.saved.append(file.path)

    def _free_names(self, stem: str) -> Iterator[Path]:
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        return (path for name in names if not (path := self._folder / f"{name}.json").exists())


def _for_a_file_name(spec: str) -> str:
    return re.sub(r"\W+", "_", Path(spec).name.removesuffix(".zip"))[-MAX_NAME:]
