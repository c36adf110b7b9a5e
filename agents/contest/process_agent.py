"""An entry in its seat: which games each of its faults costs."""

import time
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fourkind_env.batch.agent import ForfeitingAgent, Ids, describe_illegal_action, illegal_rows
from fourkind_env.layout import Actions, Masks, Observations

from ..evaluation.arena import PlayedBatch
from ..evaluation.saving import record_game
from .child import LoadRequest
from .entry_log import EntryLog, Incident
from .faults import Fault, Status
from .processes import Process, Supervisor
from .protocol import Question

# Past any of these it gives up the match.
MAX_RESTARTS, MAX_RESTART_SECONDS, MAX_DEATHS_IN_A_ROW = 100, 120, 6
MAX_RECORDS = 10  # kinds of fault whose game is kept

Rows = NDArray[np.intp]


class _Turn(NamedTuple):
    """The positions that wait for it, and its moves so far."""

    observations: Observations
    masks: Masks
    ids: Ids
    tables: NDArray[Any]
    actions: Actions

    def forfeit(self, rows: Rows) -> None:
        self.actions[rows] = self.masks[rows].argmin(axis=1)


class ProcessAgent(ForfeitingAgent):
    """It starts its process when it needs one, and again after that has died."""

    def __init__(self, name: str, orders: LoadRequest, supervisor: Supervisor) -> None:
        self.name, self.conduct = name, EntryLog()
        self.is_loaded = False
        self._orders, self._supervisor = orders, supervisor
        self._process: Process | None = None
        self._ended: list[Ids] = []

    @property
    def memory(self) -> int:
        return self._process.memory if self._process else 0

    def begin_match(self, opponent: str | None, seed: int, counts: bool) -> None:
        self.gave_up: Fault | None = None
        self.was_slow = False  # whether its time went in many moves, rather than in one
        self._opponent, self._counts = opponent, counts
        self._rng = np.random.default_rng(seed)
        self._seconds_left = self._supervisor.time_limit
        self._starts, self._start_seconds, self._deaths_in_a_row = 0, 0.0, 0
        self._hunted: Fault | None = None  # whose position is being looked for
        self._start()
        self.remembers = bool(self._process and self._process.remembers)

    def close(self) -> None:
        if self._process:
            self._process.end()

    def new_ids(self, count: int) -> Ids:
        return self._rng.integers(1, 2**63, count)

    def forget(self, ids: Ids) -> None:
        self._ended.append(np.sort(ids))

    def answer(
        self, observations: Observations, masks: Masks, ids: Ids, tables: NDArray[Any]
    ) -> Actions:
        turn = _Turn(observations, masks, ids, tables, np.empty(len(masks), dtype=np.int64))
        # In their order, neighbouring rows would show one deal from both sides.
        self._settle(turn, self._rng.permutation(len(masks)))
        self._hunted = None
        return turn.actions

    def keep_records(self, batch: PlayedBatch) -> None:
        for number, incident in enumerate(self.conduct.incidents.values()):
            if incident.table is not None and number < MAX_RECORDS:
                incident.record = record_game(batch, incident.table)
            incident.table = None

    def _settle(self, turn: _Turn, rows: Rows) -> bool:
        """Get a move or a forfeit for each of the rows. Return whether asking failed."""
        fault = self.gave_up or self._ask(turn, rows)
        if fault is None:
            return False
        if self.gave_up or len(rows) == 1:
            self._charge(fault, turn, rows, is_the_position=len(rows) == 1)
            return True
        self._hunted = fault
        # Halving finds the position in few questions, and row by row in few restarts.
        survived = self._process is not None and self._process.alive
        parts = np.array_split(rows, 2 if survived else len(rows))
        if not sum(self._settle(turn, part) for part in parts):
            self._charge(fault, turn, rows[:1], is_the_position=False)  # No fault is free.
        return True

    def _ask(self, turn: _Turn, rows: Rows) -> Fault | None:
        self._start()
        if self.gave_up or not self._process:
            return self.gave_up
        ended, self._ended = np.concatenate([turn.ids[:0], *self._ended]), []
        question = Question(ended, turn.ids[rows if self.remembers else rows[:0]], turn.masks[rows])
        # NumPy's usual mode would copy everything once more.
        turn.observations.take(rows, axis=0, out=self._process.board[: len(rows)], mode="clip")
        began = time.monotonic()
        reply = self._process.ask(question, self._seconds_left)
        seconds = time.monotonic() - began
        self._seconds_left -= seconds
        self._deaths_in_a_row = 0 if self._process.alive else self._deaths_in_a_row + 1
        if isinstance(reply, Fault):
            if reply.status is Status.OUT_OF_TIME:
                self._run_out_of_time(reply, was_stuck=seconds > self._supervisor.time_limit / 2)
            elif not self._process.alive and not self._may_restart():
                self.gave_up = reply
            return self.gave_up or reply
        turn.actions[rows] = reply
        if len(illegal := illegal_rows(reply, question.masks)):
            choice = describe_illegal_action(reply[illegal[0]], question.masks[illegal[0]])
            fault = Fault(Status.ILLEGAL_MOVE, f"act {choice}{self._process.place_of_act}")
            self._charge(fault, turn, rows[illegal], is_the_position=True)
        return None

    def _run_out_of_time(self, fault: Fault, was_stuck: bool) -> None:
        """Time that went into looking for another fault's position is that fault's doing."""
        self.gave_up = fault if was_stuck else self._hunted or fault
        self.was_slow = not was_stuck and self._hunted is None

    def _start(self) -> None:
        if self._process and self._process.alive:
            return
        began = time.monotonic()
        self._process = self._supervisor.start(self._orders, self.conduct.hear)
        self.gave_up = self._process.load()
        self.is_loaded = self.gave_up is None
        self._starts += 1
        self._start_seconds += time.monotonic() - began

    def _may_restart(self) -> bool:
        return (
            self._starts <= MAX_RESTARTS
            and self._start_seconds < MAX_RESTART_SECONDS
            and self._deaths_in_a_row < MAX_DEATHS_IN_A_ROW
        )

    def _charge(self, fault: Fault, turn: _Turn, rows: Rows, is_the_position: bool) -> None:
        turn.forfeit(rows)
        games = len(rows) * self._counts
        table = int(turn.tables[rows[0]]) if self.is_loaded else None
        self.conduct.add(Incident(fault, self._opponent, games, table, None, is_the_position))
