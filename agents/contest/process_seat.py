"""A bot that plays from a process of its own, and which games each of its faults costs."""

import hashlib
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fourkind_env.batch.agent import Ids, describe_illegal_action, illegal_rows
from fourkind_env.batch.seats import Positions, Seat
from fourkind_env.layout import Actions, Masks, Observations
from fourkind_env.support.seeds import derive_seed

from ..evaluation.arena import PlayedBatch
from ..evaluation.saving import record_game
from .entry_log import MAX_INCIDENTS, EntryLog, Incident
from .faults import Fault, Status
from .processes import BotProcess, Supervisor
from .protocol import LoadRequest, Question

# Past any of these it gives up the match.
MAX_RESTARTS, MAX_RESTART_SECONDS, MAX_DEATHS_IN_A_ROW = 100, 120, 6

Rows = NDArray[np.intp]


class _Positions(NamedTuple):
    """The positions that wait for the bot, and its moves in them so far."""

    observations: Observations
    masks: Masks
    ids: Ids
    tables: NDArray[Any]
    actions: Actions

    def forfeit(self, rows: Rows) -> None:
        """Make a masked move in these positions, which loses their games."""
        self.actions[rows] = self.masks[rows].argmin(axis=1)


class ProcessSeat(Seat):
    """Such a bot's seat. It starts the process, and again after that has died.

    It raises nothing: a fault becomes a masked move, which forfeits that game.

    Attributes:
        gave_up: The fault for which it forfeits the rest of this match, if any.
        was_slow: Whether it ran out of time over many moves, and not in one.
        is_loaded: Whether its last start got as far as making the bot.
    """

    def __init__(self, request: LoadRequest, supervisor: Supervisor, log: EntryLog) -> None:
        super().__init__(SimpleNamespace(forget=self._note_ended), request.source)
        self._request, self._supervisor, self._log = request, supervisor, log
        self._process: BotProcess | None = None
        self._ended_ids: list[Ids] = []
        self._matches = 0
        self._act_location = ""
        self.is_loaded = self.remembers = False

    @property
    def resident_bytes(self) -> int:
        return self._process.resident_bytes if self._process else 0

    @property
    def moves_digest(self) -> str:
        """A digest of all its moves in this match."""
        return self._moves.hexdigest()

    def begin_match(self, opponent: str | None, seed: int, is_trial: bool) -> None:
        self.gave_up: Fault | None = None
        self.was_slow = False
        self._opponent, self._is_trial = opponent, is_trial
        self._matches += 1
        self._rng = np.random.default_rng(derive_seed(seed, f"rows and ids {self._matches}"))
        self._moves = hashlib.sha256()
        self._seconds_left = self._supervisor.time_limit
        self._starts, self._start_seconds, self._deaths_in_a_row = 0, 0.0, 0
        self._fault_being_located: Fault | None = None
        self._start_if_dead()

    def close(self) -> None:
        if self._process:
            self._process.end()

    def _new_ids(self, count: int) -> Ids:
        return self._rng.integers(1, 2**63, count)

    def _note_ended(self, ids: Ids) -> None:
        self._ended_ids.append(np.sort(ids))

    def ask_at(self, waiting: Positions) -> Actions:
        observations, masks = waiting.observe()
        ids = self._ids_at(waiting.places() if self.remembers else ())
        actions = np.empty(len(masks), np.int64)
        positions = _Positions(observations, masks, ids, waiting.where, actions)
        # In their own order, neighbouring rows would show one deal from both sides.
        self._move_or_forfeit(positions, self._rng.permutation(len(masks)))
        self._fault_being_located = None
        self._moves.update(positions.actions.tobytes())
        return positions.actions

    def record_incidents(self, batch: PlayedBatch) -> None:
        """Keep the games of this batch in which new kinds of fault happened."""
        for number, incident in enumerate(self._log.incidents.values()):
            if incident.table is not None and number < MAX_INCIDENTS:
                incident.record = record_game(batch, incident.table)
            incident.table = None

    def _move_or_forfeit(self, positions: _Positions, rows: Rows) -> bool:
        """Get a move or a forfeit for each of the rows. Return whether asking failed."""
        fault = self.gave_up or self._ask(positions, rows)
        if fault is None:
            return False
        if self.gave_up or len(rows) == 1:
            self._charge(fault, positions, rows, is_the_position=len(rows) == 1)
            return True
        self._fault_being_located = fault
        # Halving finds the position in few questions, and row by row in few restarts.
        survived = self._process is not None and self._process.alive
        parts = np.array_split(rows, 2 if survived else len(rows))
        failures = [self._move_or_forfeit(positions, part) for part in parts]
        if not any(failures):
            self._charge(fault, positions, rows[:1], is_the_position=False)  # No fault is free.
        return True

    def _ask(self, positions: _Positions, rows: Rows) -> Fault | None:
        """Ask the process once. Illegal moves are charged here; any other fault is returned."""
        self._start_if_dead()
        if self.gave_up or not self._process:
            return self.gave_up
        no_ids = positions.ids[:0]
        ended, self._ended_ids = np.concatenate([no_ids, *self._ended_ids]), []
        ids = positions.ids[rows] if len(positions.ids) else no_ids
        question = Question(ended, ids, positions.masks[rows])
        shared = self._process.observations[: len(rows)]
        positions.observations.take(rows, axis=0, out=shared, mode="clip")  # "raise" copies twice.
        began = self._supervisor.clock()
        reply = self._process.ask(question, self._seconds_left)
        seconds = self._supervisor.clock() - began
        self._seconds_left -= seconds
        self._deaths_in_a_row = 0 if self._process.alive else self._deaths_in_a_row + 1
        if isinstance(reply, Fault):
            if reply.status is Status.OUT_OF_TIME:
                self._run_out_of_time(reply, was_stuck=seconds > self._supervisor.time_limit / 2)
            elif not self._process.alive and not self._may_restart():
                self.gave_up = reply
            return self.gave_up or reply
        positions.actions[rows] = reply
        if len(illegal := illegal_rows(reply, question.masks)):
            choice = describe_illegal_action(reply[illegal[0]], question.masks[illegal[0]])
            fault = Fault(Status.ILLEGAL_MOVE, f"act {choice}{self._act_location}")
            self._charge(fault, positions, rows[illegal], is_the_position=True)
        return None

    def _run_out_of_time(self, fault: Fault, was_stuck: bool) -> None:
        """Give up. Time that went into locating another fault is that fault's doing."""
        self.gave_up = fault if was_stuck else self._fault_being_located or fault
        self.was_slow = not was_stuck and self._fault_being_located is None

    def _start_if_dead(self) -> None:
        if self._process and self._process.alive:
            return
        began = self._supervisor.clock()
        self._process = self._supervisor.start(self._request, self._log)
        loaded = self._process.load()
        self._starts += 1
        self._start_seconds += self._supervisor.clock() - began
        self.is_loaded = not isinstance(loaded, Fault)
        if isinstance(loaded, Fault):
            self.gave_up = loaded
        else:
            self._log.loaded = loaded
            self.remembers, self._act_location = loaded.takes_ids, loaded.act_location

    def _may_restart(self) -> bool:
        return (
            self._starts <= MAX_RESTARTS
            and self._start_seconds < MAX_RESTART_SECONDS
            and self._deaths_in_a_row < MAX_DEATHS_IN_A_ROW
        )

    def _charge(
        self, fault: Fault, positions: _Positions, rows: Rows, is_the_position: bool
    ) -> None:
        positions.forfeit(rows)
        self._log.add_incident(
            Incident(
                fault,
                self._opponent,
                games=0 if self._is_trial else len(rows),
                table=int(positions.tables[rows[0]]) if self.is_loaded else None,
                is_the_position=is_the_position,
            )
        )
