"""The coach at a server: in other processes, so that it holds up no move, with a bounded queue."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, TypeVar

from fourkind_env.game import Game
from fourkind_env.layout import Masks, Observations
from fourkind_env.records import Record, parse_record

from ..coach.advice import Advice
from ..coach.judging import Coach
from ..coach.review import review_record
from ..processes.workers import WorkerDied, Workers, usable_cores
from .messages import Refusal

Result = TypeVar("Result")

MAX_QUESTIONS = 24  # hints, watched moves and uploads that wait
REVIEWS_AT_ONCE, MAX_REVIEWS = 4, 64
_BUSY = "The coach is busy just now: try again in a moment."


@dataclass(frozen=True, kw_only=True)
class _PooledCoach(Coach):
    """A coach whose advice is worked out by ``call``. Reading hands is quick, and is done here."""

    call: Callable[..., Advice]

    def advise(self, observation: Observations, mask: Masks) -> Advice:
        return self.call(Coach(self.opponents).advise, observation, mask)


class ReviewJob:
    """A review that is under way in one of the threads, and how many moves it has judged."""

    def __init__(self, threads: ThreadPoolExecutor, record: Record, coach: Coach) -> None:
        self.done, self.total, self._is_cancelled = 0, 1, False
        self.future = threads.submit(review_record, record, self._on_progress, coach)

    def cancel(self) -> None:
        """Stop after the move that is being judged."""
        self._is_cancelled = True

    def _on_progress(self, done: int, total: int) -> None:
        self.done, self.total = done, total
        if self._is_cancelled:
            raise CancelledError


class CoachPool:
    """The coach's processes. A review asks move by move, so no hint waits for a whole game."""

    def __init__(self) -> None:
        self._workers = Workers(max(1, usable_cores() - 1))
        self._review_threads = ThreadPoolExecutor(REVIEWS_AT_ONCE)
        self._questions = threading.BoundedSemaphore(MAX_QUESTIONS)
        self._reviews = threading.BoundedSemaphore(MAX_REVIEWS)

    def warm_up(self) -> None:
        """Start a process now, so that the first hint need not wait for that."""
        game = Game(seed=0)
        self._workers.submit(Coach().advise, game.observation(), game.action_mask())

    def coach_against(self, opponents: tuple[str, ...]) -> Coach:
        return _PooledCoach(opponents, call=self._call_if_there_is_room)

    def parse_upload(self, content: bytes) -> Record:
        """The record in an upload. Checking its moves here would hold up the visitors who play."""
        return self._call_if_there_is_room(parse_record, content, "that you chose")

    def begin_review(self, record: Record) -> ReviewJob:
        if not self._reviews.acquire(blocking=False):
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, _BUSY)
        coach = _PooledCoach(record.opponents, call=self._call)
        job = ReviewJob(self._review_threads, record, coach)
        job.future.add_done_callback(lambda _: self._reviews.release())
        return job

    def close(self) -> None:
        self._review_threads.shutdown(wait=False, cancel_futures=True)
        self._workers.close()

    def _call_if_there_is_room(self, function: Callable[..., Result], *args: Any) -> Result:
        if not self._questions.acquire(blocking=False):
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, _BUSY)
        try:
            return self._call(function, *args)
        finally:
            self._questions.release()

    def _call(self, function: Callable[..., Result], *args: Any) -> Result:
        try:
            return self._workers.submit(function, *args).result()
        except WorkerDied:  # The next call starts another process.
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, _BUSY) from None
