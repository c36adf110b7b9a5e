"""A bot that runs the host's code has a process of its own, so that it can harm no other game."""

import concurrent.futures
import contextlib
import itertools
import os
import threading
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import psutil

from fourkind_env.batch.agent import Ids
from fourkind_env.batch.seats import Seat
from fourkind_env.games.advice import Opinion
from fourkind_env.games.records import Record
from fourkind_env.layout import Actions, Masks, Observations
from fourkind_env.support.errors import AgentError
from fourkind_env.support.workers import WorkerDied, Workers

from ..bots.specs import Bot
from ..coach.opinions import bot_opinions
from .errors import STOPPING, Unavailable, tell_host

Result = TypeVar("Result")

MOVE_SECONDS = 20
LOAD_SECONDS = 120  # also for its opinions on a whole game


class _Seat(NamedTuple):
    """One bot in one game, and what it takes to make it."""

    number: int
    players: int
    seed: int


class BotWorker:
    """The process of one bot. It takes one call at a time, and is killed if that overruns."""

    def __init__(self, bot: Bot) -> None:
        self.bot, self._workers, self._lock = bot, Workers(1), threading.Lock()
        self._numbers = itertools.count()
        self._running: psutil.Process | None = None
        self._is_closed = False

    def load(self, players: int, seed: int) -> "RemoteBot":
        """An Agent for one seat."""
        return RemoteBot(self, _Seat(next(self._numbers), players, seed))

    def check(self) -> None:
        """Raise whatever making the bot raises."""
        self.call(LOAD_SECONDS, _check, self.bot)

    def call(self, seconds: float, function: Callable[..., Result], *args: Any) -> Result:
        """Run a function in the process. The time counts from when that is ready."""
        has_begun = threading.Event()

        def on_begin(pid: int) -> None:
            with contextlib.suppress(psutil.NoSuchProcess):
                self._running = psutil.Process(pid)
            has_begun.set()

        with self._lock:
            self._require_open()
            future = self._workers.submit(_announce_and_call, function, args, on_progress=on_begin)
            future.add_done_callback(lambda _: has_begun.set())
            has_begun.wait(LOAD_SECONDS)
            try:
                return future.result(seconds)  # type: ignore[no-any-return]
            except TimeoutError:
                self._kill()
                fault = f"took more than {seconds:g} seconds"
            except MemoryError:
                fault = "ran out of memory"
            except (WorkerDied, concurrent.futures.CancelledError) as error:
                fault = f"stopped: {error}"
        self._require_open()
        raise AgentError(f"the bot '{self.bot.spec}' {fault}")

    def close(self) -> None:
        self._is_closed = True
        if self._lock.locked():
            self._kill()
        self._workers.close()

    def _require_open(self) -> None:
        if self._is_closed:
            raise Unavailable(STOPPING)

    def _kill(self) -> None:
        """End the process, and those that the bot has started. The next call starts another."""
        if not self._running:
            return
        with contextlib.suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
            for process in (*self._running.children(recursive=True), self._running):
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
            self._running.wait(MOVE_SECONDS)


class RemoteBot:
    """An Agent for one seat, whose moves are chosen in a ``BotWorker``.

    It keeps the positions that it was shown, so that it outlives a process which another game ends.
    """

    def __init__(self, worker: BotWorker, seat: _Seat) -> None:
        self.name, self._worker, self._seat = worker.bot.spec, worker, seat
        self._shown: list[tuple[Observations, Masks]] = []

    def act(self, observations: Observations, masks: Masks, ids: Ids | None = None) -> Actions:
        """It takes ``ids`` only so as to hear of the game's end."""
        actions = self._ask(observations, masks) if self._shown else None
        self._shown.append((observations, masks))
        while actions is None:
            self._worker.call(LOAD_SECONDS, _sit_down, self._worker.bot, self._seat)
            for position in self._shown:
                actions = self._ask(*position)
        return actions

    def forget(self, ids: Ids) -> None:
        """The game is decided or put away, so a failure here is only the host's concern."""
        try:
            self._worker.call(MOVE_SECONDS, _leave, self._seat)
        except AgentError as error:
            tell_host(error)
        except Unavailable:
            pass

    def opinions(self, record: Record, seat: int, name: str) -> dict[int, Opinion]:
        """As ``bot_opinions``."""
        bot = self._worker.bot
        return self._worker.call(LOAD_SECONDS, _opinions, bot, self._seat, record, seat, name)

    def _ask(self, observations: Observations, masks: Masks) -> Actions | None:
        return self._worker.call(MOVE_SECONDS, _act, self._seat, observations, masks)


# The rest runs in the bot's process.

_seated: dict[_Seat, Seat] = {}


def _announce_and_call(
    function: Callable[..., Any], args: tuple[Any, ...], on_progress: Callable[[int], None]
) -> Any:
    on_progress(os.getpid())
    return function(*args)


def _check(bot: Bot) -> None:
    bot.load(players=2)


def _sit_down(bot: Bot, seat: _Seat) -> None:
    _seated[seat] = Seat(bot.load(seat.seed, players=seat.players))


def _act(seat: _Seat, observations: Observations, masks: Masks) -> Actions | None:
    """The bot's move, or None if it sat in an earlier process."""
    return _seated[seat].ask(observations, masks, [0]) if seat in _seated else None


def _leave(seat: _Seat) -> None:
    if bot := _seated.pop(seat, None):
        bot.leave()


def _opinions(bot: Bot, seat: _Seat, record: Record, index: int, name: str) -> dict[int, Opinion]:
    return bot_opinions(record, index, bot.load(seat.seed, players=seat.players), name)
