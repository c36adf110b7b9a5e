"""Saving some of an arena's games as ordinary records."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fourkind_env.records import MAX_BYTES, MAX_NAME, Record, RecordFile, short_name
from fourkind_env.support.errors import InputError, whole_number
from fourkind_env.support.files import free_paths
from fourkind_env.support.text import quoted

from .arena import PlayedBatch

OUTCOMES = ("won", "lost", "unfinished")  # as ``DealResults`` names them
DEFAULT_LIMIT = 20
MAX_LIMIT = 10_000
_MAX_MOVES = MAX_BYTES // 32  # No move's line is shorter.


def record_game(batch: PlayedBatch, table: int, seat: int | None = None) -> Record:
    """The game at a table, seen from a seat, or else from that of the bot that broke it off."""
    deal, moves, end = batch.move_log.game_at(table, _MAX_MOVES)
    if seat is None:
        seat = end.current_player
    player, *rivals = (
        batch.agent if (seat + turn) % deal.num_players == batch.seats[table] else batch.opponent
        for turn in range(deal.num_players)
    )
    opponents = tuple(rival.spec for rival in rivals)
    record = Record.of_deal(deal, table, short_name(player.name), opponents)
    record.moves, record.bot = moves, player.spec
    record.rivals = tuple(short_name(rival.name) for rival in rivals)
    record.fingerprints = tuple(bot.fingerprint for bot in (player, *rivals))
    return record.seen_from(seat)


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
        self._games_left = 0
        self._free_paths: dict[Path, Iterator[Path]] = {}  # Each goes on where it stopped.

    def begin_match(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        self._games_left = self._limit

    def observe(self, batch: PlayedBatch) -> bool:
        outcomes = np.select(
            [getattr(batch.results, outcome) == 1 for outcome in OUTCOMES], OUTCOMES, default=""
        )
        wanted = np.flatnonzero(np.isin(outcomes, self._only or OUTCOMES))
        for table in wanted[: self._games_left].tolist():
            self._games_left -= 1
            try:
                self._save(record_game(batch, table, int(batch.seats[table])), outcomes[table])
            except InputError:
                warnings.warn(
                    f"games too long for a record's {MAX_BYTES >> 20} MB are counted but not saved",
                    stacklevel=1,
                )
        return self._games_left > 0

    def _save(self, record: Record, outcome: str) -> None:
        match = "-vs-".join(map(_file_name_part, (record.name or "", *record.opponents[:1])))
        usual = self._folder / f"{match}-{outcome}.json"
        file = RecordFile(next(self._free_paths.setdefault(usual, free_paths(usual))))
        file.save(record)
        self.saved.append(file.path)


def _file_name_part(spec: str) -> str:
    return re.sub(r"\W+", "_", Path(spec).name.removesuffix(".zip"))[-MAX_NAME:]
