"""A batch of tables: the driver under the environments, the arena and training."""

import functools
import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray

from ..engine import compact as compact_view
from ..engine import kernels
from ..engine.episode import (
    CALLER,
    CUT_OFF,
    FIRST_AGENT,
    FORFEITED,
    WON,
    Pools,
    is_bot,
    is_heuristic,
    is_over,
)
from ..engine.rng import derive_seed
from ..engine.table import NO_LIMIT, NOBODY, Indices, OwnsArrays, TableArray, new_tables
from ..game import (
    Game,
    Move,
    arrange_deal,
    checked_action,
    checked_players,
    game_at,
    play_move,
    table_of,
    why_illegal,
)
from ..layout import (
    DRAW,
    NUM_ACTIONS,
    OBSERVATION_SIZE,
    OWN_SEAT,
    Actions,
    Flags,
    Masks,
    Observations,
)
from ..observations import hands_at
from ..support.errors import IllegalMove, InputError, whole_number
from .opponents import Lineup, Opponents
from .seats import Seat, Seating, Where

MAX_TABLES = 2**20
MAX_THREADS = 64
MIN_TABLES_PER_THREAD = 2048  # For fewer, waking a thread costs more than it saves.
MAX_REDEALS = 100  # of games that end before the caller can move
UNKNOWN_SEED = -1  # as in Gymnasium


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

    The caller plays episodes with ``reset`` and ``step``. A game that ends before it can move is
    dealt again, so every episode has a step. With a bot in every seat, ``play`` plays whole games.

    Args:
        count: How many tables.
        num_players: The seats at each.
        max_rounds: When to cut a game off, or None.
        compact: Whether the caller sees the compact view, and answers with its actions.
        reward_every_seat: Whether a result has rewards for all seats, or for seat 0 alone.
        num_threads: How many threads may share a step.
        use_table_rng: Whether our own bots sample by each game's random stream, so that a game
            does not depend on those beside it. Otherwise each bot has one stream.
        single: Whether it is one table for ``step_alone``, whose ``Game`` stays the same object.
    """

    move_log: "MoveLog | None" = None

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
        single: bool = False,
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
        self.array = new_tables(self.count, self.num_players)
        if max_rounds is not None:
            max_turns = whole_number("max_rounds", max_rounds, 1) * self.num_players
            self.array["max_turns"] = min(max_turns, NO_LIMIT)
        self.array["max_redeals"] = MAX_REDEALS
        self.array["movers"] = CALLER
        self.array["abandoned"] = True
        self._seeds = np.full(self.count, UNKNOWN_SEED, dtype=object)  # of any size
        self._only_game = game_at(self.array) if single else None

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Restore it so that whoever held the live game, and was copied along, holds the copy's."""
        super().__setstate__(state)
        if self._only_game:
            self.array = table_of(self._only_game)

    # Who plays.

    def seat(self, seat: Seat, number: int, where: Where = slice(None)) -> None:
        self._seating.seat(self.array, seat, number, where)

    def seat_opponents(
        self, opponents: Opponents, where: Where = slice(None), self_play: bool = False
    ) -> None:
        """Fill all seats but seat 0, as ``Seating.seat_opponents`` does."""
        self._seating.seat_opponents(self.array, opponents, where, self_play)

    def rivals(self, where: slice = slice(None)) -> NDArray[np.str_]:
        """The specs of those who play the current games, by table and seat from seat 1 on."""
        self.require_dealt()
        return self._seating.rivals(self.array[where])

    def lineup_at(self, index: int) -> Lineup:
        lineup: Lineup = self._seating.lineups[index]
        return lineup

    def end_games(self, where: Where = slice(None)) -> None:
        """Tell bots that remember that the games here are over."""
        if self._seating.any_remembers:
            self._seating.close_games(self.array, self.everywhere[where])

    # How things stand. The arrays are copies.

    @property
    def winners(self) -> NDArray[np.int64]:
        """Each table's winner, or ``NOBODY``."""
        return self.array["winner"].astype(np.int64)

    @property
    def turns(self) -> NDArray[np.int64]:
        return self.array["turns"].astype(np.int64)

    @property
    def seats_to_move(self) -> NDArray[np.int8]:
        return self.array["current"].astype(np.int8)

    def game(self, index: int = 0) -> Game:
        """The live game at a table."""
        self.require_dealt()
        return self._only_game or game_at(self.array[index : index + 1])

    def require_dealt(self) -> None:
        if not self.array["deals"][0]:
            raise ResetNeeded("there is no game before the first reset()")

    def seed_at(self, index: int) -> int:
        """The seed from which a table's deals follow."""
        return int(self._seeds[index])

    def hands(self) -> NDArray[np.int8]:
        """Copies by table, seat and rank, in playing order from the observer."""
        self.require_dealt()
        return hands_at(self.array, self.observers())

    def seen_from(self, seat: int, where: Indices) -> tuple[Observations, Masks]:
        """What a seat sees at these tables, if it is to move there or their episodes are over."""
        observations = np.empty((len(where), self.num_features), dtype=np.float32)
        masks = np.empty((len(where), self.num_actions), dtype=np.int8)
        kernels.show_seat(self.array, where, seat, self._compact_seats, observations, masks)
        return observations, masks

    def mask_at(self, index: int) -> Masks:
        """The caller's legal actions at one table."""
        self.require_dealt()
        mask = np.empty(self.num_actions, dtype=np.int8)
        kernels.mask_table(self.array, index, self._compact_seats, mask)
        return mask

    def final_info(self, status: int, index: int, seat: int = OWN_SEAT) -> dict[str, Any]:
        """What the last step of a table's episode adds to a seat's info."""
        winner = int(self.array["winner"][index])
        info = {"winner": winner, "is_success": winner == seat}
        if status == FORFEITED and seat == self.array["current"][index]:
            info["illegal_action"] = True
        return info

    # The caller's episodes.

    def use_generator(self, generator: np.random.Generator, where: Where = slice(None)) -> None:
        """Let a generator decide the deals to come, and the bots' choices."""
        seed = int(generator.integers(2**63))
        for index in self.everywhere[where].tolist():
            self.array["game_rng"][index] = derive_seed(seed, f"table {index}")
        self._seeds[where] = UNKNOWN_SEED
        self._seating.reseed(seed)

    def reset(
        self,
        seeds: Sequence[int | None],
        options: Mapping[str, Any] | None = None,
        where: Indices | None = None,
    ) -> StepResult:
        """Deal anew, at all tables or some. A table whose seed is None goes on with its stream.

        The options are ``deck`` and ``first_player``. Bad ones leave the tables as they were.
        """
        if where is None:
            where = self.everywhere
        if len(where) < self.count and not self.in_play:
            raise ResetNeeded("reset all the tables before resetting only some")
        before = self.array[where]
        fresh, used = before.copy(), self._seeds[where]
        for position, seed in enumerate(seeds):
            if seed is not None or not fresh["game_rng"][position]:  # It has no stream yet.
                used[position] = derive_seed(None) if seed is None else seed
                fresh["game_rng"][position] = derive_seed(used[position])
        arrange_deal(fresh, (options or {}).get("deck"), (options or {}).get("first_player"))
        fresh["abandoned"] = True
        if seeds[0] is not None:
            self._seating.reseed(seeds[0])

        was_in_play = self.in_play
        self.array[where] = fresh
        result = self._new_result()
        self.restart(where, result)
        if result.done[where].any():
            self.array[where], self.in_play = before, was_in_play
            raise InputError("with this deck the game is over before the first step")
        self._seeds[where] = used
        if len(where) < self.count:
            others = np.delete(self.everywhere, where)
            for seat in range(self.num_players):
                its = others[self.observers()[others] == seat]
                result.observations[its], result.masks[its] = self.seen_from(seat, its)
        return result

    def step(self, actions: ArrayLike, strict: bool) -> StepResult:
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
        refused = kernels.first_illegal_action(
            self.array, moves, self.num_actions, strict, self._compact_seats
        )
        if refused != NOBODY:
            raise IllegalMove(f"table {refused}: {self._why_illegal(refused, given[refused])}")
        result = self._new_result()
        self._play(self.everywhere, moves, result)
        return result

    def step_alone(
        self, action: int | None, strict: bool
    ) -> tuple[Observations, Masks, int, float]:
        """As ``step`` for a ``single`` table, without a batch's overhead. None deals anew.

        The action must be in the space. Return the observation, mask, status and reward.
        """
        observation = np.empty(self.num_features, np.float32)
        mask = np.empty(self.num_actions, np.int8)
        mover, move = (kernels.DEALER, DRAW) if action is None else (CALLER, action)
        pools = self._seating.pools
        while True:
            mover, reward = kernels.step_table(
                self.array, pools, mover, move, strict, self._compact_seats, observation, mask
            )
            if mover < FIRST_AGENT:
                break
            move = self._seating.ask(self.array, mover, self.everywhere).item()
        if mover == kernels.OUT_OF_TURN:
            raise ResetNeeded("no episode is waiting for a move: call reset() before step()")
        if mover == kernels.ILLEGAL:
            raise IllegalMove(self._why_illegal(0, action))
        if self._seating.any_remembers:
            self._seating.close_games(self.array, self.everywhere[: is_over(mover)])
        return observation, mask, mover, reward

    def restart(self, ended: Indices, result: StepResult) -> None:
        """Deal at tables whose episodes have ended, and overwrite their rows of the result."""
        if not self._only_game:
            self._deal(ended, result)
            return
        self.in_play = False  # The batch's kernel need not be compiled for a single table.
        observation, mask, status, reward = self.step_alone(None, strict=False)
        result.observations[0], result.masks[0] = observation, mask
        result.statuses[0], result.rewards[0] = status, reward
        self.in_play = True

    def abandon(self, where: Where) -> None:
        """End the episodes here, so that the next step deals."""
        self.array["abandoned"][where] = True
        self.end_games(where)

    def observers(self) -> NDArray[np.int8]:
        """Whose view each table shows: the mover's, or seat 0's once the episode is over."""
        array = self.array
        is_cut_off = array["abandoned"] | (array["turns"] >= array["max_turns"])
        goes_on = (array["winner"] == NOBODY) & ~(array["forfeited"] | is_cut_off)
        return np.asarray(self.seats_to_move * goes_on)

    def _why_illegal(self, index: int, action: object) -> str:
        try:
            action = checked_action(action, self.num_actions)
        except IllegalMove as error:
            return str(error)
        if self.compact:
            return f"the mask forbids action {action}"
        return why_illegal(self.game(index), action)

    # Games of bots alone.

    def play(self, seeds: Sequence[int]) -> None:
        """Play a game at every table, from that table's seed. The first seed is also the bots'."""
        self.array["game_rng"][:, 0] = np.array([*map(derive_seed, seeds)], dtype=np.uint64)
        self.array["abandoned"], self.array["max_redeals"] = True, 0
        self._seating.reseed(seeds[0])
        self.play_again(self.count)

    def play_again(self, count: int) -> None:
        """Play the next game of their streams at the first so many tables."""
        if self.move_log:
            self.move_log.begin(self.array, self._seating.pools)
        self._deal(self.everywhere[:count], self._new_result())

    def play_out(self, games: TableArray, first_actions: Actions) -> StepResult:
        """Put these games on the first tables, make a move in each, and let the bots play on."""
        where = self.everywhere[: len(games)]
        for setting in ("max_turns", "movers", "members", "pools"):
            games[setting] = self.array[setting][: len(games)]
        # As bytes, since NumPy copies structures field by field.
        self.array[: len(games)].view(np.uint8)[:] = games.view(np.uint8)
        self._seating.draw_from_pools(self.array, where)
        result = self._new_result()
        self._play(where, first_actions, result)
        return StepResult._make(array[: len(games)] for array in result)

    # The loop that plays until no bot is to move.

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
            for mover in self._seating.seats:
                [its_tables] = (result.statuses == mover).nonzero()
                if len(its_tables):
                    self._advance(its_tables, self._ask(mover, its_tables), result)
            waiting = bool(is_bot(result.statuses).any())
        if self._seating.any_remembers:
            self._seating.close_games(self.array, result.ended)
        self.in_play = True

    def _deal(self, where: Indices, result: StepResult) -> None:
        """Deal at tables whose episodes are over, where any action does that."""
        self._play(where, np.zeros(len(where), dtype=np.int64), result)

    def _ask(self, mover: int, where: Indices) -> Actions:
        actions = self._seating.ask(self.array, mover, where)
        if self.move_log:
            self.move_log.add(where, actions)
        return actions

    def _advance(self, where: Indices, actions: Actions, result: StepResult) -> bool:
        """Make one move at each table, and return whether any is then waiting for a bot."""

        def advance(part: slice) -> bool:
            tables, pools, seats = self.array, self._seating.pools, self._compact_seats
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


class MoveLog:
    """The deals and the Agents' answers at tables of bots that were dealt together.

    The heuristics' moves need no log, since they follow from a table's random streams.
    """

    def begin(self, undealt: TableArray, pools: Pools) -> None:
        self._undealt, self._pools = undealt.copy(), pools
        self._answers: list[tuple[Indices, Actions]] = []

    def add(self, tables: Indices, actions: Actions) -> None:
        self._answers.append((tables, actions))

    def game_at(self, index: int, max_moves: int) -> tuple[Game, list[Move], Game]:
        """A table's deal, its moves, and the game when it ended or was forfeited."""
        table = self._undealt[index : index + 1].copy()
        kernels.deal_game(table)
        kernels.draw_from_pools(table, self._pools, np.zeros(1, dtype=np.int64))
        game, answers = game_at(table), self._answers_at(index)
        deal, moves = game.copy(), list[Move]()
        while game.winner is None and game.turns < table["max_turns"][0]:
            mover = int(table["movers"][0, game.current_player])
            action = kernels.ask_heuristic(table, mover) if mover < FIRST_AGENT else next(answers)
            if not game.action_mask()[action]:
                break
            if len(moves) == max_moves:
                raise InputError(f"the game has over {max_moves:,} moves")
            moves.append(play_move(game, action))
        return deal, moves, game

    def _answers_at(self, index: int) -> Iterator[int]:
        for tables, actions in self._answers:
            yield from actions[tables == index].tolist()
