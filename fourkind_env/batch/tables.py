"""A batch of tables in play: the driver under the environments, the arena and training."""

import functools
import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray

from ..engine import compact as compact_view
from ..engine import kernels
from ..engine.episode import CALLER, CUT_OFF, FIRST_AGENT, FORFEITED, LEARNER, WON
from ..engine.kernels import Indices
from ..engine.table import NO_LIMIT, NOBODY, TableArray, new_tables
from ..layout import DRAW, NUM_ACTIONS, OBSERVATION_SIZE, Actions, Masks, Observations
from ..model.game import Game, checked_action, checked_players, game_at, objection, stack
from ..support.errors import IllegalMove, InputError, whole_number
from ..support.seeds import state_for
from .agent import Agent
from .logbook import Logbook
from .opponents import Opponents
from .seating import Seating, Where

__all__ = ["LEARNER", "NOBODY", "NO_OUTCOME", "Indices", "Report", "Tables"]

MAX_TABLES = 2**20
MAX_THREADS = 64
MAX_REDEALS = 100
MIN_TABLES_PER_THREAD = 2048  # For fewer, waking a thread costs more than it saves.

# What the compact environments' info has in place of ``final_info`` until the last step.
NO_OUTCOME = {"winner": NOBODY, "is_success": False, "illegal_action": False}

Flags = NDArray[np.bool_]


class Report(NamedTuple):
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
        return self.statuses < 0

    @property
    def ended(self) -> Indices:
        return np.flatnonzero(self.done)


class Tables:
    """Tables at which the caller plays every seat that ``seat`` has not given to a bot.

    Args:
        count: How many tables.
        num_players: The seats at each.
        max_rounds: When to cut a game off, or None.
        compact: Whether the caller sees the compact view, and answers with its actions.
        redeal: Whether to replace a game that ends before the caller can move.
        reward_every_seat: Whether a report has rewards for all seats, or for seat 0 alone.
        num_threads: How many threads may share a step.
    """

    def __init__(
        self,
        count: int,
        num_players: int,
        max_rounds: int | None,
        *,
        compact: bool = False,
        redeal: bool = True,
        reward_every_seat: bool = False,
        num_threads: int = 1,
    ) -> None:
        self.count = whole_number("num_envs", count, 1, MAX_TABLES)
        self.num_players = checked_players(num_players)
        self.compact = compact
        self.num_features, self.num_actions = (
            compact_view.shape(self.num_players) if compact else (OBSERVATION_SIZE, NUM_ACTIONS)
        )
        self.everywhere = np.arange(self.count, dtype=np.int64)
        self.in_play = False
        self.logbook: Logbook | None = None
        self._compact_seats = self.num_players if compact else None
        self._num_threads = whole_number("num_threads", num_threads, 1, MAX_THREADS)
        self._rewarded_seats = self.num_players if reward_every_seat else 1
        self._seating = Seating(self.count, self.num_players)
        self._array = new_tables(self.count, self.num_players)
        if max_rounds is not None:
            max_turns = whole_number("max_rounds", max_rounds, 1) * self.num_players
            self._array["max_turns"] = min(max_turns, NO_LIMIT)
        self._array["max_redeals"] = MAX_REDEALS if redeal else 0
        self._array["movers"] = CALLER
        self._array["abandoned"] = True

    # Who plays.

    def seat(self, bot: Agent, seat: int, where: Where = slice(None), name: str = "") -> None:
        self._seating.seat(self._array, bot, seat, where, name)

    def seat_opponents(self, opponents: Opponents, where: Where = slice(None)) -> None:
        """Fill all seats but seat 0, with one bot or one for each."""
        self._seating.seat_opponents(self._array, opponents, where)

    def opponents_at(self, index: int) -> Opponents:
        return self._seating.opponents[index]

    # How things stand. The arrays are copies.

    @property
    def winners(self) -> NDArray[np.int64]:
        """``NOBODY`` where there is none."""
        return self._array["winner"].astype(np.int64)

    @property
    def turns(self) -> NDArray[np.int64]:
        return self._array["turns"].astype(np.int64)

    @property
    def seats_to_move(self) -> NDArray[np.int8]:
        return self._array["current"].astype(np.int8)

    def game(self, index: int) -> Game:
        """The live game at a table."""
        return game_at(self._array if self.count == 1 else self._array[index : index + 1])

    def mask_at(self, index: int) -> Masks:
        """The caller's legal actions at one table."""
        if not self._array["deals"][index]:
            raise ResetNeeded("there is no game before the first reset()")
        mask = np.empty(self.num_actions, dtype=np.int8)
        kernels.mask_table(self._array, index, self._compact_seats, mask)
        return mask

    def final_info(self, status: int, index: int, seat: int = LEARNER) -> dict[str, Any]:
        """What the last step of a table's episode adds to a seat's info."""
        winner = int(self._array["winner"][index])
        info = {"winner": winner, "is_success": winner == seat}
        if status == FORFEITED and seat == self._array["current"][index]:
            info["illegal_action"] = True
        return info

    # Playing.

    def steer(self, generator: np.random.Generator, where: Where = slice(None)) -> None:
        """Let a generator decide the deals to come, and the bots' choices."""
        seed = int(generator.integers(2**63))
        for index in self.everywhere[where].tolist():
            self._array["game_rng"][index] = state_for(seed, f"table {index}")
        self._seating.reseed(seed)

    def reset(
        self,
        seeds: Sequence[int | None],
        options: Mapping[str, Any] | None = None,
        where: Indices | None = None,
    ) -> Report:
        """Deal anew, at all tables or some. A table whose seed is None goes on with its stream.

        The options are ``deck`` and ``first_player``. Bad ones leave the tables as they were.
        """
        if where is None:
            where = self.everywhere
        if len(where) < self.count and not self.in_play:
            raise ResetNeeded("reset all the tables before resetting only some")
        before = self._array[where]
        fresh = before.copy()
        for position, seed in enumerate(seeds):
            if seed is not None or not fresh["game_rng"][position]:  # It has no stream yet.
                fresh["game_rng"][position] = state_for(seed)
        stack(fresh, (options or {}).get("deck"), (options or {}).get("first_player"))
        fresh["abandoned"] = True
        if seeds[0] is not None:
            self._seating.reseed(seeds[0])

        was_in_play = self.in_play
        self._array[where] = fresh
        report = self._new_report()
        self.restart(where, report)
        if fresh["max_redeals"][0] and report.done[where].any():
            self._array[where], self.in_play = before, was_in_play
            raise InputError("with this deck the game is over before the first step")
        if len(where) < self.count:
            others = np.delete(self.everywhere, where)
            kernels.show_learner(self._array, others, self._compact_seats, *report[:2])
        return report

    def step(self, actions: ArrayLike, strict: bool) -> Report:
        """Make the caller's move at each table, or deal where the episode had ended.

        An illegal move forfeits its game. If ``strict``, it raises before any table has moved.
        """
        if not self.in_play:
            raise ResetNeeded("call reset() before step()")
        given = np.asarray(actions)
        if given.shape != (self.count,) or given.dtype.kind not in "iu":
            raise InputError(
                f"expected one integer action for each of {self.count} tables, "
                f"not {given.dtype} values in the shape {given.shape}"
            )
        moves = given.astype(np.int64)
        refused = kernels.first_refused(
            self._array, moves, self.num_actions, strict, self._compact_seats
        )
        if refused != NOBODY:
            raise IllegalMove(f"table {refused}: {self._objection(refused, given[refused])}")
        report = self._new_report()
        self._play(self.everywhere, moves, report)
        return report

    def step_alone(
        self, action: int | None, strict: bool
    ) -> tuple[Observations, Masks, int, float]:
        """``step`` for the only table, without a batch's overhead. None deals anew.

        The action must be in the space. Return the observation, mask, status and reward.
        """
        observation = np.empty(self.num_features, np.float32)
        mask = np.empty(self.num_actions, np.int8)
        mover, move = (kernels.DEALER, DRAW) if action is None else (CALLER, action)
        while True:
            mover, reward = kernels.step_table(
                self._array, mover, move, strict, self._compact_seats, observation, mask
            )
            if mover < FIRST_AGENT:
                break
            move = self._seating.ask(self._array, mover, self.everywhere).item()
        if mover == kernels.OUT_OF_TURN:
            raise ResetNeeded("no episode is waiting for a move: call reset() before step()")
        if mover == kernels.ILLEGAL:
            raise IllegalMove(self._objection(0, action))
        if self._seating.any_remembers:
            self._seating.close_games(self._array, self.everywhere if mover < 0 else None)
        return observation, mask, mover, reward

    def restart(self, ended: Indices, report: Report) -> None:
        """Deal at tables whose episodes have ended, and overwrite their rows of the report."""
        if self.logbook:
            self.logbook.begin(self._array)
        self._play(ended, np.zeros(len(ended), dtype=np.int64), report)

    def abandon(self, where: Where) -> None:
        """End the episodes here, so that the next step deals."""
        self._array["abandoned"][where] = True
        self.dismiss(where)

    def dismiss(self, where: Where = slice(None)) -> None:
        """Tell bots that remember that the games here are over."""
        if self._seating.any_remembers:
            self._seating.close_games(self._array, where)

    def play_out(self, games: TableArray, first_actions: Actions) -> Report:
        """Put these games on the first tables, make a move in each, and let the bots play on."""
        where = self.everywhere[: len(games)]
        for setting in ("max_turns", "movers"):
            games[setting] = self._array[setting][: len(games)]
        # As bytes, since NumPy copies structures field by field.
        self._array[: len(games)].view(np.uint8)[:] = games.view(np.uint8)
        report = self._new_report()
        self._play(where, first_actions, report)
        return Report._make(array[: len(games)] for array in report)

    def _objection(self, index: int, action: object) -> str:
        try:
            action = checked_action(action, self.num_actions)
        except IllegalMove as error:
            return str(error)
        if self.compact:
            return f"the mask forbids action {action}"
        return objection(self.game(index), action)

    def _new_report(self) -> Report:
        return Report(
            np.empty((self.count, self.num_features), dtype=np.float32),
            np.empty((self.count, self.num_actions), dtype=np.int8),
            np.empty((self.count, self._rewarded_seats), dtype=np.float64),
            np.full(self.count, CALLER, dtype=np.int16),
        )

    def _play(self, where: Indices, actions: Actions, report: Report) -> None:
        """Make the moves, then let the Agents answer, each for all its tables at once."""
        self.in_play = False  # It stays so if an Agent fails, which leaves tables in mid-step.
        waiting = self._advance(where, actions, report)
        while waiting:
            paused = np.flatnonzero((report.statuses >= 0) & (report.statuses < CALLER))
            if len(paused):
                self._advance(paused, np.full(len(paused), kernels.GO_ON), report)
            for mover in self._seating.guests:
                its_tables = np.flatnonzero(report.statuses == mover)
                if len(its_tables):
                    answers = self._seating.ask(self._array, mover, its_tables)
                    if self.logbook:
                        self.logbook.add(its_tables, answers)
                    self._advance(its_tables, answers, report)
            waiting = bool(((report.statuses >= 0) & (report.statuses != CALLER)).any())
        if self._seating.any_remembers:
            self.dismiss(report.ended)
        self.in_play = True

    def _advance(self, where: Indices, actions: Actions, report: Report) -> bool:
        """Return whether any of these tables is then waiting for a bot."""
        threads = min(self._num_threads, len(where) // MIN_TABLES_PER_THREAD)
        if threads <= 1:
            return kernels.step_tables(self._array, where, actions, self._compact_seats, *report)
        share = -(-len(where) // threads)
        own, *others = (
            (self._array, where[part], actions[part], self._compact_seats, *report)
            for part in (slice(start, start + share) for start in range(0, len(where), share))
        )
        pending = [_pool(os.getpid()).submit(kernels.step_tables, *part) for part in others]
        return any([kernels.step_tables(*own), *(future.result() for future in pending)])


@functools.cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One pool for each process, since a forked child inherits no threads."""
    return ThreadPoolExecutor(MAX_THREADS - 1, thread_name_prefix=f"fourkind-{process_id}")
