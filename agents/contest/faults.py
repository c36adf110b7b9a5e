"""What can go wrong with an entry."""

from enum import StrEnum
from typing import NamedTuple


class Status(StrEnum):
    OK = "ok"
    NOT_LOADED = "not-loaded"
    CRASHED = "crashed"
    ILLEGAL_MOVE = "illegal-move"
    OUT_OF_TIME = "out-of-time"
    OUT_OF_MEMORY = "out-of-memory"


class Fault(NamedTuple):
    status: Status
    message: str  # one line, with the entry's own file and line where they are known
    trace: str = ""  # the calls that led to it

    @property
    def kind(self) -> tuple[Status, str]:
        """The same for all the faults that one mistake causes."""
        return self.status, self.trace
