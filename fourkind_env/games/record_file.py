"""The file in which a game is kept. Another program may be writing to the same one."""

from pathlib import Path
from typing import NamedTuple, Self

from ..support.errors import InputError
from ..support.files import write_atomically
from ..support.names import free_paths
from .record_format import parse_record, read_record, serialize_record
from .records import Record


class SaveProblem(NamedTuple):
    """What went wrong with a save: it failed for a cause, or it had to go into another file."""

    path: Path
    cause: str = ""
    new_path: Path | None = None


class _ChangedByOthers(Exception):
    """The file holds something that we did not put there."""


class RecordFile:
    """A record's file. It replaces only what it has read or written, or else takes a new name."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_current = False  # whether the last change has reached the disk
        self._content: bytes | None = None

    @classmethod
    def opened(cls, path: Path) -> tuple[Self, Record]:
        """An existing file, and the record in it."""
        file = cls(path)
        file._content, file.is_current = read_record(path), True
        return file, parse_record(file._content, path)

    def save(self, record: Record) -> None:
        self.is_current = False
        content = serialize_record(record)
        while not self.is_current:
            try:
                write_atomically(self.path, content, self._require_unchanged)
                self._content, self.is_current = content, True
            except _ChangedByOthers:
                self.path, self._content = next(free_paths(self.path)), None

    def try_to_save(self, record: Record) -> SaveProblem | None:
        """Save, and return what went wrong instead of raising it."""
        path = self.path
        try:
            self.save(record)
        except (OSError, InputError) as error:
            return SaveProblem(self.path, str(getattr(error, "strerror", error)))
        return None if self.path == path else SaveProblem(path, new_path=self.path)

    def holds_the_game(self) -> bool:
        """Whether the last change was saved, and is still on the disk."""
        return self.is_current and self.path.is_file() and self.path.read_bytes() == self._content

    def _require_unchanged(self) -> None:
        if self.path.exists() and self.path.read_bytes() != self._content:
            raise _ChangedByOthers
