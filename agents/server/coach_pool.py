"""The coach at a server: in other processes, behind the moves, and with a bounded queue."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fourkind_env.games.advice import Advice, Coach
from fourkind_env.games.record_format import parse_record
from fourkind_env.games.records import Record
from fourkind_env.games.review import Review, review_record
from fourkind_env.layout import Masks, Observations
from fourkind_env.model.game import Game
from fourkind_env.support.workers import WorkerDied, Workers, usable_cores

from ..coach.master_coach import MasterCoach
from .messages import Refusal

Result = TypeVar("Result")

MAX_QUESTIONS = 24  # hints, watched moves and uploads that wait, each on one of the 40 threads
REVIEWS_AT_ONCE, MAX_REVIEWS = 4, 64
_BUSY = "The coach is busy just now: try again in a moment."


@dataclass(frozen=True)
class _Remote:
    coach: MasterCoach
    ask: Callable[..., Advice]

    def advise(self, observation: Observations, mask: Masks) -> Advice:
        return self.ask(self.coach.advise, observation, mask)

    def read_hands(self, observation: Observations) -> NDArray[np.float64]:
        return self.coach.read_hands(observation)


class Reviewing:
    """A review that is under way."""

    future: Future[Review]

    def __init__(self) -> None:
        self.done, self.total, self.is_wanted = 0, 1, True

    def on_progress(self, done: int, total: int) -> None:
        self.done, self.total = done, total
        if not self.is_wanted:
            raise Refusal(HTTPStatus.GONE, "This review was given up.")


class Coaches:
    """Reviews ask for one move at a time, so a hint never waits for a whole game."""

    def __init__(self) -> None:
        self._workers = Workers(max(1, usable_cores() - 1), low_priority=True)
        self._reviewers = ThreadPoolExecutor(REVIEWS_AT_ONCE)
        self._questions = threading.BoundedSemaphore(MAX_QUESTIONS)
        self._reviews = threading.BoundedSemaphore(MAX_REVIEWS)
        game = Game(seed=0)  # The first hint should not have to wait for a process to start.
        self._workers.submit(MasterCoach().advise, game.observation(), game.action_mask())

    def against(self, opponents: tuple[str, ...] | None) -> Coach:
        return _Remote(MasterCoach(opponents), self._ask_if_there_is_room)

    def read(self, content: bytes) -> Record:
        """An upload. Checking all its moves would hold up the visitors who play."""
        return self._ask_if_there_is_room(parse_record, content, "that you chose")

    def review(self, record: Record) -> Reviewing:
        if not self._reviews.acquire(blocking=False):
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, _BUSY)
        job, coach = Reviewing(), _Remote(MasterCoach(record.opponents), self._ask)
        job.future = self._reviewers.submit(review_record, record, coach, job.on_progress)
        job.future.add_done_callback(lambda _: self._reviews.release())
        return job

    def close(self) -> None:
        self._reviewers.shutdown(wait=False, cancel_futures=True)
        self._workers.close()

    def _ask_if_there_is_room(self, function: Callable[..., Result], *args: Any) -> Result:
        if not self._questions.acquire(blocking=False):
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, _BUSY)
        try:
            return self._ask(function, *args)
        finally:
            self._questions.release()

    def _ask(self, function: Callable[..., Result], *args: Any) -> Result:
        try:
            return self._workers.submit(function, *args).result()
        except WorkerDied:
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, _BUSY) from None
