"""The file in which a game is kept. Another program may have its eye on the same one."""

import itertools
from pathlib import Path
from typing import Self

from ..support.files import write_atomically
from .record_format import parse_record, read_record, serialize_record
from .records import Record


class _Taken(Exception):
    """The file holds something that we did not put there."""


class RecordFile:
    """It only ever replaces what it has itself read or written. Otherwise it takes another name."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_current = False  # whether the last save reached the disk
        self._content: bytes | None = None

    @classmethod
    def opened(cls, path: Path) -> tuple[Self, Record]:
        file = cls(path)
        file._content, file.is_current = read_record(path), True
        return file, parse_record(file._content, path)

    def save(self, record: Record) -> None:
        self.is_current = False
        content = serialize_record(record)
        while not self.is_current:
            try:
                write_atomically(self.path, content, self._require_ours)
                self._content, self.is_current = content, True
            except _Taken:
                self.path, self._content = next_free(self.path), None

    def holds_the_game(self) -> bool:
        return self.is_current and self.path.is_file() and self.path.read_bytes() == self._content

    def _require_ours(self) -> None:
        if self.path.exists() and self.path.read_bytes() != self._content:
            raise _Taken


def next_free(path: Path) -> Path:
    """The first of game.json, game-2.json, game-3.json, ... that does not exist."""
    others = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(other for other in itertools.chain([path], others) if not other.exists())
