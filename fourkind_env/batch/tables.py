"""A batch of tables in play: the driver under the environments, the arena and training."""

import functools
import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, NoReturn

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray

from ..engine import kernels
from ..engine.episode import CALLER, CUT_OFF, FIRST_AGENT, FORFEITED, LEARNER, WON
from ..engine.kernels import Indices
from ..engine.rng import state_for
from ..engine.table import NO_LIMIT, NOBODY, new_tables
from ..layout import NUM_ACTIONS, OBSERVATION_SIZE, Actions, Masks, Observations
from ..model.game import Game, checked_action, checked_players, objection, stack
from ..support.allocator import keep_freed_memory
from ..support.errors import IllegalMove, InputError, quoted, whole_number
from .agent import Agent, HeuristicAgent, ask, heuristic_number, name_of, reseed

MAX_TABLES = 2**20
MAX_THREADS = 64
MAX_REDEALS = 100
MIN_TABLES_PER_THREAD = 2048  # For fewer, waking a thread costs more than it saves.

Opponent = str | Agent
Opponents = Opponent | Sequence[Opponent]


class Report(NamedTuple):
    """Where each table stands after a step, in arrays that nobody else holds."""

    observations: Observations
    masks: Masks
    rewards: NDArray[np.float64]  # by table and seat
    statuses: NDArray[np.int16]

    @property
    def terminated(self) -> NDArray[np.bool_]:
        return np.asarray((self.statuses == WON) | (self.statuses == FORFEITED))

    @property
    def truncated(self) -> NDArray[np.bool_]:
        return np.equal(self.statuses, CUT_OFF)

    @property
    def ended(self) -> Indices:
        return np.flatnonzero(self.statuses < 0)


class Tables:
    """Tables at which the caller plays every seat that ``seat`` has not given to a bot.

    Args:
        count: How many tables.
        num_players: The seats at each.
        max_rounds: When to cut a game off, or None.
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
        redeal: bool = True,
        reward_every_seat: bool = False,
        num_threads: int = 1,
    ) -> None:
        self.count = whole_number("num_envs", count, 1, MAX_TABLES)
        self.num_players = checked_players(num_players)
        self._num_threads = whole_number("num_threads", num_threads, 1, MAX_THREADS)
        self._rewarded_seats = self.num_players if reward_every_seat else 1
        keep_freed_memory()
        self.records = new_tables(self.count, self.num_players)
        if max_rounds is not None:
            max_turns = whole_number("max_rounds", max_rounds, 1) * self.num_players
            self.records["max_turns"] = min(max_turns, NO_LIMIT)
        self.records["max_redeals"] = MAX_REDEALS if redeal else 0
        self.records["movers"] = CALLER
        self.records["forfeited"] = True  # No episode is under way yet.
        self.everywhere = np.arange(self.count, dtype=np.int64)
        self._agents: list[tuple[Agent, str]] = []
        self._seeded = False
        self.in_play = False

    def seat(
        self, bot: Opponent, seat: int, where: slice | Indices = slice(None), name: str = ""
    ) -> None:
        """Give a seat at some tables to a bot. Heuristics play inside the engine."""
        if isinstance(bot, str):
            mover = heuristic_number(bot)
        elif type(bot) is HeuristicAgent:
            mover = heuristic_number(bot.name)
        elif isinstance(bot, Agent) and not isinstance(bot, type):
            if all(agent is not bot for agent, _ in self._agents):
                self._agents.append((bot, name or name_of(bot)))
            mover = FIRST_AGENT + [id(agent) for agent, _ in self._agents].index(id(bot))
        else:
            raise InputError(f"an opponent is a heuristic's name or an Agent, not {quoted(bot)}")
        self.records["movers"][where, seat] = mover

    def seat_opponents(self, opponents: Opponents) -> None:
        """Fill all seats but seat 0, with one bot or one for each."""
        if isinstance(opponents, str) or not isinstance(opponents, Sequence):
            if isinstance(opponents, str):
                heuristic_number(opponents)  # A misspelt name is an error even with no seat for it.
            opponents = [opponents] * (self.num_players - 1)
        if len(opponents) != self.num_players - 1:
            raise InputError(
                f"a table of {self.num_players} needs {self.num_players - 1} opponents, "
                f"not {len(opponents)}"
            )
        for seat, opponent in enumerate(opponents, start=1):
            self.seat(opponent, seat)

    def game(self, index: int) -> Game:
        return Game._at(self.records[index : index + 1])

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
        before = self.records[where]
        fresh = before.copy()
        for position, seed in enumerate(seeds):
            if seed is not None or not self._seeded:
                fresh["game_rng"][position] = state_for(seed)
        stack(fresh, (options or {}).get("deck"), (options or {}).get("first_player"))
        fresh["forfeited"] = True
        if seeds[0] is not None:
            for number, (agent, _) in enumerate(self._agents):
                reseed(agent, seeds[0], f"agent {number}")

        was_in_play = self.in_play
        self.records[where] = fresh
        report = self._new_report()
        self.restart(where, report)
        if fresh["max_redeals"][0] and (report.statuses[where] < 0).any():
            self.records[where], self.in_play = before, was_in_play
            raise InputError("with this deck the game is over before the first step")
        self._seeded = True
        for index in np.delete(self.everywhere, where).tolist():
            report.observations[index] = self.game(index).observation(LEARNER)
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
        refused = kernels.first_refused(self.records, moves, strict)
        if refused != NOBODY:
            self._refuse(refused, given[refused])
        report = self._new_report()
        self._play(self.everywhere, moves, report)
        return report

    def restart(self, ended: Indices, report: Report) -> None:
        """Deal at tables whose episodes have ended, and overwrite their rows of the report."""
        self._play(ended, np.zeros(len(ended), dtype=np.int64), report)

    def final_info(self, status: int, index: int, seat: int = LEARNER) -> dict[str, Any]:
        """What the last step of a table's episode adds to a seat's info."""
        winner = int(self.records["winner"][index])
        info = {"winner": winner, "is_success": winner == seat}
        if status == FORFEITED and seat == self.records["current"][index]:
            info["illegal_action"] = True
        return info

    def ask_agent(self, mover: int, observations: Observations, masks: Masks) -> Actions:
        agent, name = self._agents[mover - FIRST_AGENT]
        return ask(agent, observations, masks, name)

    def _refuse(self, index: int, action: object) -> NoReturn:
        try:
            reason = objection(self.game(index), checked_action(action))
        except IllegalMove as error:
            reason = str(error)
        raise IllegalMove(f"table {index}: {reason}")

    def _new_report(self) -> Report:
        return Report(
            np.empty((self.count, OBSERVATION_SIZE), dtype=np.float32),
            np.empty((self.count, NUM_ACTIONS), dtype=np.int8),
            np.empty((self.count, self._rewarded_seats), dtype=np.float64),
            np.full(self.count, CALLER, dtype=np.int16),
        )

    def _play(self, where: Indices, actions: Actions, report: Report) -> None:
        """Make the moves, then let the Agents answer, each for all its tables at once."""
        self.in_play = False  # It stays so if an Agent fails, which leaves tables in mid-step.
        self._advance(where, actions, report)
        while self._agents and report.statuses.max() >= FIRST_AGENT:
            for mover in range(FIRST_AGENT, FIRST_AGENT + len(self._agents)):
                waiting = np.flatnonzero(report.statuses == mover)
                if len(waiting):
                    position = report.observations[waiting], report.masks[waiting]
                    self._advance(waiting, self.ask_agent(mover, *position), report)
        self.in_play = True

    def _advance(self, where: Indices, actions: Actions, report: Report) -> None:
        threads = min(self._num_threads, len(where) // MIN_TABLES_PER_THREAD)
        if threads <= 1:
            kernels.step_tables(self.records, where, actions, *report)
            return
        share = -(-len(where) // threads)
        own, *others = (
            (self.records, where[start : start + share], actions[start : start + share], *report)
            for start in range(0, len(where), share)
        )
        pending = [_pool(os.getpid()).submit(kernels.step_tables, *part) for part in others]
        kernels.step_tables(*own)
        for future in pending:
            future.result()


@functools.cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One pool for each process, since a forked child inherits no threads."""
    return ThreadPoolExecutor(MAX_THREADS - 1, thread_name_prefix=f"fourkind-{process_id}")
