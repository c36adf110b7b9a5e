"""What can go wrong with an entry."""

from enum import StrEnum

import msgspec


class Status(StrEnum):
    OK = "ok"
    NOT_LOADED = "not-loaded"
    CRASHED = "crashed"
    ILLEGAL_MOVE = "illegal-move"
    OUT_OF_TIME = "out-of-time"
    OUT_OF_MEMORY = "out-of-memory"


class Fault(msgspec.Struct, frozen=True, tag=True):
    """One failure of a bot. Its process may send this as a reply."""

    status: Status
    message: str  # one line, with the entry's own file and line where they are known
    trace: str = ""  # the calls that led to it

    def __post_init__(self) -> None:
        if self.status is Status.OK:
            raise ValueError("a fault cannot be ok")

    @property
    def kind(self) -> tuple[Status, str]:
        """A key that is the same for all the faults that one mistake causes."""
        return self.status, self.trace
