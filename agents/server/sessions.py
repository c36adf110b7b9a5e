"""What a visitor has open at an address, and the cache that keeps it within limits."""

import collections
import threading
import time
import weakref
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from http import HTTPStatus
from typing import NamedTuple

from fourkind_env.records import Record
from fourkind_env.support.errors import AgentError, InputError

from ..playing.controller import Controller
from ..playing.display import Command, Display, Offer
from ..playing.presenter import Presenter
from .bots import OfferedBot
from .coach_pool import ReviewJob
from .messages import Address, PageState, Press, Refusal, Section, Step, log_for_host
from .store import GameFile

LOG_LINES = 150
PATIENCE_SECONDS = 1  # for a host's bot, before the page is told that it is thinking
IN_USE_SECONDS = 60  # A session that was used so lately does not make way for another.
BOT_FAILED = "A bot has failed, so this game cannot go on."


class CacheLimits(NamedTuple):
    sessions: int
    idle_seconds: float  # for how long one is kept unused


LIMITS = {
    Section.GAMES: CacheLimits(2_000, 300),  # A game comes back from disk.
    Section.REVIEWS: CacheLimits(200, 1_800),
    Section.VIEWINGS: CacheLimits(200, 1_800),
}


@dataclass
class Session:
    """Turns presses into a presenter's calls, and notes the moves that they bring about.

    A game has a controller, and a file in which it is saved before each answer. A review has no
    presenter until its ``job`` is done.
    """

    title: str
    record: Record
    presenter: Presenter | None = None
    job: ReviewJob | None = None
    controller: Controller | None = None
    file: GameFile | None = None
    bots: tuple[OfferedBot, ...] = ()
    captions: tuple[str, ...] = ()  # beside each seat's name
    offers_if_spoiled: tuple[Offer, ...] = ()
    is_new: bool = False  # whether it was dealt just now, and no page has shown it yet
    is_spoiled: bool = False
    _steps: collections.deque[Step] = field(default_factory=collections.deque)  # not yet sent
    _turn: Future[None] | None = None  # of a host's bots
    _save_error: str | None = None  # why the last save failed

    @property
    def is_thinking(self) -> bool:
        """Whether another thread has the game. Only its display may be read meanwhile."""
        return self._turn is not None and not self._turn.done()

    @property
    def _may_be_slow(self) -> bool:
        return any(bot.runs_user_code for bot in self.bots)

    def would_do(self, press: Press | None, command: Command) -> bool:
        """Whether a press is this command, on a display that offers it."""
        if press is None or press.command is not command or self._is_stale(press):
            return False
        return any(it.command is command and it.enabled for it in self._display().offers)

    def respond(self, press: Press | None, download: str | None) -> PageState:
        """The state after a press and, unless they take long, after all the bots' replies."""
        was_stale = press is not None and self._is_stale(press)
        press = None if was_stale else press
        if not self._may_be_slow:
            self._play(press)
        else:
            if self._turn is None or press:
                thread = ThreadPoolExecutor(1)
                self._turn = thread.submit(self._play, press)
                thread.shutdown(wait=False)
            if wait([self._turn], PATIENCE_SECONDS).done:
                turn, self._turn = self._turn, None
                turn.result()
        is_thinking, display = self._turn is not None, self._display()
        if is_thinking:
            who = display.scene.names[display.scene.current_player]
            status = f"{who} is thinking…" if display.is_waiting else "One moment…"
            display = replace(display, status=status, choices=(), tip="")
        is_new, self.is_new = self.is_new, False
        return PageState(
            self.title,
            display,
            tuple(self._steps.popleft() for _ in range(len(self._steps))),
            download if display.is_over or not self.file else None,
            was_stale,
            self.captions,
            is_game=self.file is not None,
            is_new=is_new,
            is_thinking=is_thinking,
        )

    def close(self) -> bool:
        """Let go of it, unless something would be lost by that. Return whether it is closed."""
        wait([self._turn] if self._turn else [])
        if self._save_error and self.file and not self.file.was_replaced():
            self._save()
            if self._save_error:
                return False
        if self.job:
            self.job.cancel()
        if self.controller:
            self.controller.dismiss_bots()
        return True

    def _is_stale(self, press: Press) -> bool:
        """Whether a press was meant for another display than this."""
        return self.is_thinking or press.stamp != self._display().stamp

    def _play(self, press: Press | None) -> None:
        presenter = self.presenter
        assert presenter
        try:
            if press and not self.is_spoiled:
                self._note_step(lambda: _carry_out(press, presenter))
            elif self.file and presenter.display.is_over:
                presenter.refresh()  # Its score counts the visitor's other games.
            while self.file and presenter.display.is_waiting and not self.is_spoiled:
                if self._may_be_slow:
                    self._save()
                self._note_step(presenter.advance)
        except (AgentError, InputError, MemoryError) as error:
            if isinstance(error.__cause__, Refusal):  # It came through the bot, but not from it.
                raise error.__cause__ from None
            if not self.file:
                raise
            log_for_host(error.__cause__ if isinstance(error.__cause__, AgentError) else error)
            self.is_spoiled = True
        finally:
            self._save()

    def _note_step(self, change: Callable[[], None]) -> None:
        """Make a change, and keep the step that shows it if it moved any card."""
        assert self.presenter
        before = self.presenter.display
        change()
        after = self.presenter.display
        if after is not before and after.news:
            self._steps.append(Step(after.scene, after.news, after.log[len(before.log) :]))

    def _save(self) -> None:
        if not self.file:
            return
        try:
            self.file.save(self.record)
            if self.is_spoiled and not self.file.is_spoiled:
                self.file.mark_spoiled()
            self._save_error = None
        except (OSError, InputError) as error:
            if not self._save_error:
                log_for_host(error)
            self._save_error = getattr(error, "strerror", None) or str(error)

    def _display(self) -> Display:
        assert self.presenter
        display = self.presenter.display
        stamp = f"{display.stamp}@{display.number}"  # A replay's displays have none of their own.
        display = replace(display, stamp=stamp, log=display.log[-LOG_LINES:])
        if self._save_error:
            display = replace(display, trouble=f"This move could not be saved: {self._save_error}.")
        if not self.is_spoiled:
            return display
        return replace(
            display,
            status=BOT_FAILED,
            stamp="spoiled",
            choices=(),
            offers=self.offers_if_spoiled,
            is_waiting=False,
            is_over=True,
            remark=("This game does not count.",),
            tip="",
        )


def _carry_out(press: Press, presenter: Presenter) -> None:
    display = presenter.display
    if press.choice is not None:
        if press.choice >= len(display.choices):
            raise Refusal(HTTPStatus.BAD_REQUEST, "That move is not on offer.")
        seconds = None if press.seconds is None else round(press.seconds, 1)
        presenter.choose(display.choices[press.choice], seconds=seconds)
    elif press.command is not None:
        if not presenter.offers(press.command):
            raise Refusal(HTTPStatus.BAD_REQUEST, "That cannot be done now.")
        presenter.do(press.command)
    elif press.go_to is None:
        presenter.advance()
    elif display.length:
        presenter.go_to(press.go_to)
    else:
        raise Refusal(HTTPStatus.BAD_REQUEST, "There is nothing to step through here.")


class SessionCache:
    """The sessions in memory. Whoever uses one holds the ``lock`` of its address."""

    def __init__(self) -> None:
        self._locks = weakref.WeakValueDictionary[Hashable, threading.RLock]()
        self._index_lock = threading.Lock()
        # With the time of each one's last use, the latest last.
        self._sessions: dict[Section, dict[Address, tuple[Session, float]]] = {
            section: {} for section in Section
        }

    def lock(self, key: Hashable) -> "threading.RLock":
        """A lock that exists for as long as somebody holds it or waits for it."""
        with self._index_lock:
            return self._locks.setdefault(key, threading.RLock())

    def get(self, address: Address) -> Session | None:
        found = self._sessions[address.section].get(address)
        return found and self.put(address, found[0])

    def put(self, address: Address, session: Session) -> Session:
        with self._index_lock:
            self._sessions[address.section].pop(address, None)
            self._sessions[address.section][address] = session, time.monotonic()
        return session

    def make_room(self, section: Section) -> None:
        """See to it that one more fits, or refuse."""
        limit = LIMITS[section].sessions
        if len(self._sessions[section]) >= limit:
            self._close_unless_in_use(self._unused(section, IN_USE_SECONDS)[:1])
        if len(self._sessions[section]) >= limit:
            message = f"All {limit:,} places for {section} are taken: try again in a minute."
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, message)

    def keep_latest(self, visitor: str, section: Section, count: int) -> None:
        """Close all of a visitor's sessions but the so many that were used last."""
        own = [address for address in self._unused(section, 0) if address.visitor == visitor]
        self._close_unless_in_use(own[::-1][count:])

    def close_idle(self, every_one: bool = False) -> None:
        for section, limits in LIMITS.items():
            self._close_unless_in_use(
                self._unused(section, 0 if every_one else limits.idle_seconds)
            )

    def close(self, address: Address) -> None:
        """Close a session, if there is one. A game that cannot be saved stays."""
        with self.lock(address):
            if (found := self._sessions[address.section].get(address)) and found[0].close():
                with self._index_lock:
                    del self._sessions[address.section][address]

    def _unused(self, section: Section, seconds: float) -> list[Address]:
        with self._index_lock:
            since = time.monotonic() - seconds
            return [it for it, (_, used_at) in self._sessions[section].items() if used_at <= since]

    def _close_unless_in_use(self, addresses: list[Address]) -> None:
        for address in addresses:
            if (lock := self.lock(address)).acquire(blocking=False):
                try:
                    self.close(address)
                finally:
                    lock.release()
