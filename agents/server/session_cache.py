"""The sessions of one section that are in memory, within a limit."""

import threading
import time
import weakref
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, NamedTuple, TypeVar

from .errors import Unavailable
from .messages import Address, Section
from .sessions import GameSession, PendingReview, ReplaySession

Session = TypeVar("Session", bound=GameSession | PendingReview | ReplaySession)


class CacheLimits(NamedTuple):
    sessions: int
    idle_seconds: float  # for how long one is kept unused


LIMITS = {
    Section.GAMES: CacheLimits(2_000, 300),  # A game comes back from disk.
    Section.REVIEWS: CacheLimits(200, 1_800),
    Section.VIEWINGS: CacheLimits(200, 1_800),
}
IN_USE_SECONDS = 60  # One that was used so lately does not make way for another.


class Locks:
    """A lock for each key, which exists for as long as somebody holds it or waits for it."""

    def __init__(self) -> None:
        self._locks = weakref.WeakValueDictionary[Hashable, threading.RLock]()
        self._making = threading.Lock()

    def __getitem__(self, key: Hashable) -> "threading.RLock":
        with self._making:
            return self._locks.setdefault(key, threading.RLock())


class SessionCache(Generic[Session]):
    """Sessions by their addresses. Whoever uses one holds its address's lock from ``locks``."""

    def __init__(self, section: Section) -> None:
        self.locks = Locks()
        self._section, self._index_lock = section, threading.Lock()
        self._sessions: dict[Address, Session] = {}
        self._used_at: OrderedDict[Address, float] = OrderedDict()  # the latest last

    def get(self, address: Address) -> Session | None:
        with self._index_lock:
            if session := self._sessions.get(address):
                self._touch(address)
            return session

    def put(self, address: Address, session: Session) -> None:
        with self._index_lock:
            self._sessions[address] = session
            self._touch(address)

    def make_room(self) -> None:
        """See to it that one more fits, or refuse."""
        limit = LIMITS[self._section].sessions
        if len(self._sessions) >= limit:
            self.close_unused(IN_USE_SECONDS, most=1)
        if len(self._sessions) >= limit:
            raise Unavailable(
                f"All {limit:,} places for {self._section} are taken: try again in a minute."
            )

    def keep_latest(self, visitor: str, count: int) -> None:
        """Close all of a visitor's sessions but the so many that were used last."""
        with self._index_lock:
            own = [address for address in reversed(self._used_at) if address.visitor == visitor]
        for address in own[count:]:
            self._close_unless_in_use(address)

    def close_idle(self) -> None:
        self.close_unused(LIMITS[self._section].idle_seconds)

    def close_unused(self, seconds: float, most: int | None = None) -> None:
        """Close those that have not been used for so long."""
        with self._index_lock:
            since = time.monotonic() - seconds
            unused = [address for address, used_at in self._used_at.items() if used_at <= since]
        for address in unused[:most]:
            self._close_unless_in_use(address)

    def close(self, address: Address) -> None:
        """Close a session, if there is one. A game that cannot be saved stays."""
        with self.locks[address]:
            if (session := self._sessions.get(address)) and session.close():
                with self._index_lock:
                    del self._sessions[address], self._used_at[address]

    def _close_unless_in_use(self, address: Address) -> None:
        if (lock := self.locks[address]).acquire(blocking=False):
            try:
                self.close(address)
            finally:
                lock.release()

    def _touch(self, address: Address) -> None:
        self._used_at[address] = time.monotonic()
        self._used_at.move_to_end(address)
