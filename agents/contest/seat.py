"""A bot that plays from a process of its own, and which games each of its faults costs."""

import contextlib
import filecmp
import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fourkind_env.batch.agent import Ids, describe_illegal_action
from fourkind_env.batch.opponents import STYLE_PREFIX
from fourkind_env.batch.seats import Seat, observe_movers
from fourkind_env.engine.kernels import first_masked
from fourkind_env.engine.rng import derive_seed
from fourkind_env.engine.table import NOBODY, Indices, TableArray
from fourkind_env.layout import NUM_ACTIONS, Actions, Masks, Observations
from fourkind_env.records import serialize_record
from fourkind_env.support.errors import InputError

from ..bots.built_in import BUILT_IN, WEIGHTS
from ..evaluation.arena import PlayedBatch, record_game
from ..processes.child import Fault, Load, Loaded, Question, Status
from ..processes.confinement import BOTS_SEED
from ..processes.parent import BotProcess

MAX_OUTPUT = 64 << 10  # bytes
MAX_INCIDENTS = 10  # whose game is kept, and which a note tells of
MIN_LOAD_SECONDS = 3
# Past any of these it gives up the match.
MAX_RESTARTS, MAX_RESTART_SECONDS, MAX_DEATHS_IN_A_ROW = 100, 120, 6

Rows = NDArray[np.intp]


@dataclass
class Incident:
    """One kind of fault, as it first happened, with all that it has cost since."""

    fault: Fault
    opponent: str | None = None
    games: int = 0  # that it cost, apart from the trial's
    table: int | None = None  # where it happened, until that game has been recorded
    record: bytes = b""  # that game's file
    is_the_position: bool = False  # whether the record's last position alone brings it about


@dataclass
class EntryLog:
    """All that an entry's note and remarks are made from, apart from its results."""

    loaded: Loaded | None = None
    incidents: list[Incident] = field(default_factory=list)
    output: bytes = b""  # One byte more shows that it was cut.
    why_out: str = ""  # why it was given no more matches
    borrowed: set[str] = field(default_factory=set)  # the built-in bots that it loaded or copied
    trial_moves: str = ""  # a digest; empty if it did not finish the trial
    saved_games: list[bytes] = field(default_factory=list)  # as record files

    @property
    def costliest_first(self) -> list[Incident]:
        return sorted(self.incidents, key=lambda incident: -incident.games)

    def add_output(self, printed: bytes) -> None:
        self.output += printed[: MAX_OUTPUT + 1 - len(self.output)]

    def add_incident(self, incident: Incident) -> None:
        """All the faults that one mistake causes have one status and one trace."""
        kind = incident.fault.status, incident.fault.trace
        for first in self.incidents:
            if (first.fault.status, first.fault.trace) == kind:
                first.games += incident.games
                return
        self.incidents.append(replace(incident))

    def extend(self, later: "EntryLog") -> None:
        """Add what another job has logged of the same entry."""
        self.loaded = self.loaded or later.loaded
        self.why_out = self.why_out or later.why_out
        self.trial_moves = self.trial_moves or later.trial_moves
        self.borrowed |= later.borrowed
        self.saved_games += later.saved_games
        self.add_output(later.output)
        for incident in later.incidents:
            self.add_incident(incident)


class _Waiting(NamedTuple):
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

    An entry's fault becomes a masked move, which forfeits that game. Any other bot has no ``log``,
    and its fault stops the marking, since the game would be nobody's win.

    Attributes:
        gave_up: The fault for which it forfeits the rest of this match, if any.
        was_slow: Whether it ran out of time over many moves, and not in one.
        is_loaded: Whether its last start got as far as making the bot.
    """

    def __init__(
        self,
        name: str,
        start: Callable[[], BotProcess],
        players: int,
        time_limit: float,
        log: EntryLog | None,
    ) -> None:
        super().__init__(SimpleNamespace(forget=self._note_ended), name)
        self._start, self._players, self._time_limit = start, players, time_limit
        self._log, self._is_entry = log or EntryLog(), log is not None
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
        self._seconds_left = self._time_limit
        self._starts, self._start_seconds, self._deaths_in_a_row = 0, 0.0, 0
        self._fault_being_located: Fault | None = None
        if self._process:
            self._process.allow(self._time_limit)
        self._start_if_dead()

    def close(self) -> None:
        if self._process:
            self._process.end()
            self._log.borrowed.update(*map(_built_in_bots_in, self._process.borrowed))

    def _new_ids(self, count: int) -> Ids:
        return self._rng.integers(1, 2**63, count)

    def _note_ended(self, ids: Ids) -> None:
        self._ended_ids.append(np.sort(ids))

    def ask_at(self, tables: TableArray, where: Indices, *_: Any) -> Actions:
        observations, masks = observe_movers(tables, where)
        ids = self._ids_at(self._places(tables, where))
        actions = np.empty(len(masks), np.int64)
        positions = _Waiting(observations, masks, ids, where, actions)
        # In their own order, neighbouring rows would show one deal from both sides.
        self._move_or_forfeit(positions, self._rng.permutation(len(masks)))
        self._fault_being_located = None
        self._moves.update(positions.actions.tobytes())
        return positions.actions

    def record_incidents(self, batch: PlayedBatch) -> None:
        """Keep the games of this batch in which new kinds of fault happened."""
        for number, incident in enumerate(self._log.incidents):
            if incident.table is not None and number < MAX_INCIDENTS:
                incident.record = serialize_record(record_game(batch, incident.table))
            incident.table = None

    def _move_or_forfeit(self, positions: _Waiting, rows: Rows) -> bool:
        """Get a move or a forfeit for each of the rows. Return whether asking failed."""
        fault = self.gave_up or self._ask(positions, rows)
        if fault is None:
            return False
        if self.gave_up or len(rows) == 1 or not self._is_entry:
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

    def _ask(self, positions: _Waiting, rows: Rows) -> Fault | None:
        """Ask the process once. Illegal moves are charged here; any other fault is returned."""
        self._start_if_dead()
        if self.gave_up or not self._process:
            return self.gave_up
        no_ids = positions.ids[:0]
        ended, self._ended_ids = np.concatenate([no_ids, *self._ended_ids]), []
        ids = positions.ids[rows] if len(positions.ids) else no_ids
        question = Question(0, "act", positions.masks[rows], ids, ended)
        shared = self._process.observations[: len(rows)]
        positions.observations.take(rows, axis=0, out=shared, mode="clip")  # "raise" copies twice.
        reply = self._process.ask(question)
        self._seconds_left = self._process.seconds_left
        self._deaths_in_a_row = 0 if self._process.alive else self._deaths_in_a_row + 1
        if isinstance(reply, Fault):
            if reply.status is Status.OUT_OF_TIME:
                self._run_out_of_time(reply, self._process.was_stuck)
            elif not self._process.alive and not self._may_restart():
                self.gave_up = reply
            return self.gave_up or reply
        positions.actions[rows] = reply
        if first_masked(reply.copy(), question.masks) != NOBODY:
            is_legal = (question.masks * (reply[:, None] == np.arange(NUM_ACTIONS))).any(axis=1)
            illegal = np.flatnonzero(~is_legal)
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
        self.close()
        self._process = self._start()
        seconds = max(self._time_limit, MIN_LOAD_SECONDS)
        loaded = self._process.load(Load(0, BOTS_SEED, self._players), seconds)
        self._starts += 1
        self._start_seconds += self._process.seconds_used
        self.is_loaded = not isinstance(loaded, Fault)
        if isinstance(loaded, Fault):
            self._process.end()
            self.gave_up = loaded
        else:
            self._process.allow(self._seconds_left, of=self._time_limit)
            self._log.loaded = loaded
            self.remembers, self._act_location = loaded.takes_ids, loaded.act_location

    def _may_restart(self) -> bool:
        return (
            self._starts <= MAX_RESTARTS
            and self._start_seconds < MAX_RESTART_SECONDS
            and self._deaths_in_a_row < MAX_DEATHS_IN_A_ROW
        )

    def _charge(self, fault: Fault, positions: _Waiting, rows: Rows, is_the_position: bool) -> None:
        if not self._is_entry:
            raise InputError(
                f"the marking has stopped, since the opponent {self.name} would forfeit games: "
                f"{fault.message}"
            )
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


def _built_in_bots_in(borrowed: str) -> set[str]:
    """The built-in bot of this name, or the shipped one of which this file is a copy."""
    if borrowed in BUILT_IN or borrowed.startswith(STYLE_PREFIX):
        return {borrowed}
    with contextlib.suppress(OSError, ValueError):  # It may be gone, or be no path.
        shipped = WEIGHTS.glob("*.npz")
        copied = (it for it in shipped if filecmp.cmp(borrowed, it, shallow=False))
        return {it.stem.rstrip("1234") for it in copied}  # The digit is the table size.
    return set()
