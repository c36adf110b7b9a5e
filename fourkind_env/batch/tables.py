"""A batch of tables, who sits at them, and the loop that plays until no bot is to move."""

import functools
import os
from concurrent.futures import ThreadPoolExecutor
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine import compact as compact_view
from ..engine import kernels
from ..engine.episode import LEARNER
from ..engine.kernels import Indices
from ..engine.status import CALLER, CUT_OFF, FORFEITED, WON, is_bot, is_heuristic, is_over
from ..engine.table import NO_LIMIT, NOBODY, new_tables
from ..layout import NUM_ACTIONS, OBSERVATION_SIZE, Actions, Flags, Masks, Observations
from ..model.game import Game, checked_players, game_at
from ..support.errors import whole_number
from ..support.pickling import OwnsArrays
from .agent import Agent
from .seating import Seating, Where

__all__ = ["LEARNER", "NOBODY", "Indices", "StepResult", "Tables"]

MAX_TABLES = 2**20
MAX_THREADS = 64
MIN_TABLES_PER_THREAD = 2048  # For fewer, waking a thread costs more than it saves.


class StepResult(NamedTuple):
    """Where each table stands after a step, in arrays that nobody else holds."""

    observations: Observations
    masks: Masks
    rewards: NDArray[np.float64]  # by table and seat
    statuses: NDArray[np.int16]

    @property
    def terminated(self) -> Flags:
        return np.asarray((self.statuses == WON) | (self.statuses == FORFEITED))

    @property
    def truncated(self) -> Flags:
        return np.equal(self.statuses, CUT_OFF)

    @property
    def forfeited(self) -> Flags:
        return np.equal(self.statuses, FORFEITED)

    @property
    def done(self) -> Flags:
        return np.asarray(is_over(self.statuses))

    @property
    def ended(self) -> Indices:
        return np.flatnonzero(self.done)


class Tables(OwnsArrays):
    """A batch of tables. A seat is the caller's until a bot gets it.

    Args:
        count: How many tables.
        num_players: The seats at each.
        max_rounds: When to cut a game off, or None.
        compact: Whether the caller sees the compact view, and answers with its actions.
        reward_every_seat: Whether a result has rewards for all seats, or for seat 0 alone.
        num_threads: How many threads may share a step.
        use_table_rng: Whether our own bots sample by each game's random stream, so that a game
            does not depend on those beside it. Otherwise each bot has one stream.
    """

    max_redeals: ClassVar[int] = 0  # of games that end before the caller can move

    def __init__(
        self,
        count: int,
        num_players: int,
        max_rounds: int | None,
        *,
        compact: bool = False,
        reward_every_seat: bool = False,
        num_threads: int = 1,
        use_table_rng: bool = False,
    ) -> None:
        self.count = whole_number("num_envs", count, 1, MAX_TABLES)
        self.num_players = checked_players(num_players)
        self.compact = compact
        self.num_features, self.num_actions = (
            compact_view.shape(self.num_players) if compact else (OBSERVATION_SIZE, NUM_ACTIONS)
        )
        self.everywhere = np.arange(self.count, dtype=np.int64)
        self.in_play = False
        self._compact_seats = self.num_players if compact else None
        self._num_threads = whole_number("num_threads", num_threads, 1, MAX_THREADS)
        self._rewarded_seats = self.num_players if reward_every_seat else 1
        self._seating = Seating(self.count, self.num_players, use_table_rng)
        self._array = new_tables(self.count, self.num_players)
        if max_rounds is not None:
            max_turns = whole_number("max_rounds", max_rounds, 1) * self.num_players
            self._array["max_turns"] = min(max_turns, NO_LIMIT)
        self._array["max_redeals"] = self.max_redeals
        self._array["movers"] = CALLER
        self._array["abandoned"] = True

    def seat(self, bot: Agent, seat: int, where: Where = slice(None), name: str = "") -> None:
        self._seating.seat(self._array, bot, seat, where, name)

    def end_games(self, where: Where = slice(None)) -> None:
        """Tell bots that remember that the games here are over."""
        if self._seating.any_remembers:
            self._seating.close_games(self._array, where)

    # How things stand. The arrays are copies.

    @property
    def winners(self) -> NDArray[np.int64]:
        """Each table's winner, or ``NOBODY``."""
        return self._array["winner"].astype(np.int64)

    @property
    def turns(self) -> NDArray[np.int64]:
        return self._array["turns"].astype(np.int64)

    @property
    def seats_to_move(self) -> NDArray[np.int8]:
        return self._array["current"].astype(np.int8)

    def game(self, index: int) -> Game:
        """The live game at a table."""
        return game_at(self._array[index : index + 1])

    # Playing.

    def _new_result(self) -> StepResult:
        return StepResult(
            np.empty((self.count, self.num_features), dtype=np.float32),
            np.empty((self.count, self.num_actions), dtype=np.int8),
            np.empty((self.count, self._rewarded_seats), dtype=np.float64),
            np.full(self.count, CALLER, dtype=np.int16),
        )

    def _play(self, where: Indices, actions: Actions, result: StepResult) -> None:
        """Make the moves, then let the Agents answer, each for all its tables at once."""
        self.in_play = False  # It stays so if an Agent fails, which leaves tables in mid-step.
        waiting = self._advance(where, actions, result)
        while waiting:
            [paused] = is_heuristic(result.statuses).nonzero()
            if len(paused):
                self._advance(paused, np.full(len(paused), kernels.GO_ON), result)
            for mover in self._seating.movers:
                [its_tables] = (result.statuses == mover).nonzero()
                if len(its_tables):
                    self._advance(its_tables, self._ask(mover, its_tables), result)
            waiting = bool(is_bot(result.statuses).any())
        if self._seating.any_remembers:
            self.end_games(result.ended)
        self.in_play = True

    def _deal(self, where: Indices, result: StepResult) -> None:
        """Deal at tables whose episodes are over, where any action does that."""
        self._play(where, np.zeros(len(where), dtype=np.int64), result)

    def _ask(self, mover: int, where: Indices) -> Actions:
        return self._seating.ask(self._array, mover, where)

    def _advance(self, where: Indices, actions: Actions, result: StepResult) -> bool:
        """Make one move at each table, and return whether any is then waiting for a bot."""

        def advance(part: slice) -> bool:
            tables, pools, seats = self._array, self._seating.pools, self._compact_seats
            return kernels.step_tables(tables, pools, where[part], actions[part], seats, *result)

        threads = min(self._num_threads, len(where) // MIN_TABLES_PER_THREAD)
        if threads <= 1:
            return advance(slice(None))
        share = -(-len(where) // threads)
        own, *others = (slice(start, start + share) for start in range(0, len(where), share))
        pending = [_executor(os.getpid()).submit(advance, part) for part in others]
        return any([advance(own), *(future.result() for future in pending)])


@functools.cache
def _executor(process_id: int) -> ThreadPoolExecutor:
    """One executor for each process, since a forked child inherits no threads."""
    return ThreadPoolExecutor(MAX_THREADS - 1, thread_name_prefix=f"fourkind-{process_id}")
