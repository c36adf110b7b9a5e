"""Seats: asking an Agent for its moves, and who sits where at a batch of tables."""

import itertools
import secrets
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..engine import kernels
from ..engine.episode import CALLER, FIRST_AGENT, POOL_COLUMNS, Pools
from ..engine.heuristics import ANY_MEMBER, HEURISTICS, STYLE
from ..engine.networks import CompiledNetwork, sample_actions
from ..engine.rng import derive_seed
from ..engine.table import NO_POOL, NOBODY, Indices, OwnsArrays, TableArray
from ..game import Game
from ..layout import MAX_PLAYERS, NUM_ACTIONS, OBSERVATION_SIZE, Actions, Masks, Observations
from ..support.errors import AgentError, InputError, catch_user_errors
from ..support.files import REPEATED, distinct_names
from ..support.text import escape_controls
from .agent import (
    Agent,
    Ids,
    act_location,
    describe_illegal_action,
    describe_wrong_shape,
    is_unmodified,
    name_of,
    takes_ids,
)
from .opponents import SELF, STYLE_PREFIX, Lineup, Opponent, Opponents, plays_in_engine

Where = slice | Indices

MAX_AGENTS = 10_000  # at one batch; the engine numbers its movers in 16 bits


def observe_movers(tables: TableArray, where: Indices) -> tuple[Observations, Masks]:
    observations = np.empty((len(where), OBSERVATION_SIZE), dtype=np.float32)
    masks = np.empty((len(where), NUM_ACTIONS), dtype=np.int8)
    kernels.show_movers(tables, where, observations, masks)
    return observations, masks


class Seat:
    """Asks an Agent for moves. Whatever goes wrong with it is an ``AgentError`` that names it.

    An Agent may play in many *places* at once, and one that remembers gets an id for the game in
    each. A ``SamplingAgent`` of ours is asked by quicker ways, which give the moves of its ``act``.
    """

    def __init__(self, agent: Any, name: str = "") -> None:
        self.agent = agent
        self.name = name or name_of(agent)
        self.remembers = takes_ids(agent)
        self._samples = hasattr(type(agent), "network_for")  # A proxy's attributes do not count.
        self._ids: dict[int, int] = {}  # by place

    def reseed(self, seed: int) -> None:
        if hasattr(self.agent, "reseed"):
            with catch_user_errors(self._error):
                self.agent.reseed(seed)

    def ask(self, observations: Observations, masks: Masks, places: Sequence[int]) -> Actions:
        """The Agent's legal move in each position."""
        ids = {"ids": self._ids_at(places)} if self.remembers else {}
        actions = self._call(lambda: self.agent.act(observations, masks.copy(), **ids))
        return self._checked(actions, masks)

    def ask_in(self, game: Game) -> int:
        """Its move in a single game."""
        places = [game.current_player]
        return int(self.ask(game.observation()[None], game.action_mask()[None], places)[0])

    def ask_at(
        self, tables: TableArray, where: Indices, players: int, use_table_rng: bool
    ) -> Actions:
        """Its moves at these tables of a batch."""
        agent = self.agent
        if not (self._samples and is_unmodified(agent)):
            return self.ask(*observe_movers(tables, where), self._places(tables, where))
        if use_table_rng:
            kernels.draw_uniforms(tables, where, uniforms := np.empty(len(where)))
        else:
            uniforms = agent.rng.random(len(where))
        network: CompiledNetwork | None = agent.network_for(players)
        if (
            network
            and (actions := network.choose(tables, where, agent.manner, uniforms)) is not None
        ):
            return actions
        observations, masks = observe_movers(tables, where)
        chances = self._call(lambda: agent.probabilities(observations, masks))
        return self._checked(sample_actions(chances, uniforms, agent.deterministic), masks)

    def leave(self, places: Iterable[int] | None = None) -> None:
        """Let the Agent forget its games in these places, or in all."""
        places = list(self._ids) if places is None else places
        ended = [self._ids.pop(place) for place in places if place in self._ids]
        if ended and hasattr(self.agent, "forget"):
            with catch_user_errors(self._error):
                self.agent.forget(np.array(ended, dtype=np.int64))

    def dismiss(self) -> None:
        """Leave all its games, which are over. If it fails now, nothing depends on that."""
        try:
            self.leave()
        except AgentError as error:
            warnings.warn(escape_controls(str(error)), stacklevel=1)

    def _call(self, choose: Callable[[], ArrayLike]) -> NDArray[Any]:
        with catch_user_errors(self._error):
            return np.asarray(choose())

    def _checked(self, actions: NDArray[Any], masks: Masks) -> Actions:
        fault = describe_wrong_shape(actions, len(masks))
        if not fault:
            if (row := kernels.first_masked(moves := actions.astype(np.int64), masks)) == NOBODY:
                return moves
            fault = describe_illegal_action(actions[row], masks[row])
        raise AgentError(f"the bot '{self.name}' {fault}{act_location(self.agent)}")

    def _places(self, tables: TableArray, where: Indices) -> Sequence[int]:
        """A number for each mover's table and seat, if the Agent remembers."""
        return (where * MAX_PLAYERS + tables["current"][where]).tolist() if self.remembers else ()

    def _ids_at(self, places: Sequence[int]) -> Ids:
        if new := [place for place in places if place not in self._ids]:
            self._ids.update(zip(new, self._new_ids(len(new)).tolist(), strict=True))
        return np.fromiter(map(self._ids.__getitem__, places), np.int64, len(places))

    def _new_ids(self, count: int) -> Ids:
        """Random positive numbers: counting would tell which games share a deal."""
        bits = np.frombuffer(secrets.token_bytes(8 * count), dtype=np.uint64)
        return ((bits >> np.uint64(1)) | np.uint64(1)).view(np.int64)

    def _error(self, description: str) -> AgentError:
        return AgentError(f"the bot '{self.name}' raised {description}")


class _PoolRow(NamedTuple):
    weight: float
    mover: int
    member: int


class Seating(OwnsArrays):
    """Who plays at a batch of tables. Every seat is the caller's until it is given to a bot.

    The engine knows each player by a number, its *mover*. Heuristics and styles play inside the
    engine, which also draws from pools, since it may deal several times within a step.
    """

    def __init__(self, num_tables: int, num_players: int, use_table_rng: bool) -> None:
        self.seats: dict[int, Seat] = {}  # the Agents', by mover
        self.lineups = np.full(num_tables, None, dtype=object)
        self.pools: Pools = np.empty((0, len(POOL_COLUMNS)))
        self.any_remembers = False
        self.admit: Any = None  # if set, it raises for an opponent that may not be seated
        self._num_players, self._use_table_rng = num_players, use_table_rng
        labels = dict(enumerate(HEURISTICS)) | {STYLE: STYLE_PREFIX, CALLER: SELF}
        # By mover: its label, and what tells it from another bot of that label.
        self._labels = {mover: (label, "") for mover, label in labels.items()}
        self._pool_rows: dict[int, tuple[_PoolRow, ...]] = {}  # by the pool's number
        self._seed: int | None = None
        # For those that remember: which mover has an id in each place, or 0, and for which deal.
        self._holders = np.zeros((0, MAX_PLAYERS), dtype=np.int16)
        self._deals = np.zeros(0, dtype=np.int64)

    def seat(self, tables: TableArray, seat: Seat, number: int, where: Where) -> None:
        """Give the seat of this number at these tables to an Agent, before they are dealt."""
        rows = self._enrol([Opponent(seat.name, seat.agent, None)], lambda _: seat)
        self._assign(tables, rows, number, where)

    def seat_opponents(
        self, tables: TableArray, opponents: Opponents, where: Where, self_play: bool
    ) -> None:
        """Fill all seats but the first. If any opponent is bad, it raises and changes nothing.

        Whoever sat there leaves at once. With ``self_play`` the caller may be among the opponents,
        and since it must not lose a seat in mid-game, they all wait for the next deal.
        """
        seed = None if self._seed is None else derive_seed(self._seed, "new opponents")
        # Agents are shared with other tables only. Any other is loaded anew, as it is now.
        others = filter(None, dict.fromkeys(np.delete(self.lineups, where).tolist()))
        lineup = Lineup(opponents, self._num_players, seed, others, allows_self=self_play)
        agents = {id(each.agent): each.agent for pool in lineup.by_seat for each in pool}
        for opponent in itertools.chain(*lineup.by_seat) if self.admit else ():
            self.admit(opponent)
        if len(self.seats) + sum(not plays_in_engine(it) for it in agents.values()) > MAX_AGENTS:
            raise InputError(f"a batch seats at most {MAX_AGENTS:,} bots besides the styles")

        self._seed, self.lineups[where] = seed, lineup
        for number, pool in enumerate(lineup.by_seat, start=1):
            self._assign(tables, self._enrol(pool, Seat), number, where, at_next_deal=self_play)
        if not self_play:
            self.draw_from_pools(tables, np.arange(len(tables))[where])
        self._drop_unused(tables)

    def draw_from_pools(self, tables: TableArray, where: Indices) -> None:
        """Draw the rivals at tables whose games have been dealt already."""
        if len(self.pools):
            kernels.draw_from_pools(tables, self.pools, where)

    def rivals(self, tables: TableArray) -> NDArray[np.str_]:
        """The spec in each seat but the first, by table."""
        seats = slice(1, self._num_players)
        movers, members = tables["movers"][:, seats], tables["members"][:, seats]
        bots = list(dict.fromkeys(self._labels[mover] for mover in self.seats))
        names = dict(zip(bots, distinct_names((label for label, _ in bots), REPEATED), strict=True))
        by_mover = {mover: names.get(bot, bot[0]) for mover, bot in self._labels.items()}
        labels = np.array([by_mover.get(mover, "") for mover in range(max(by_mover) + 1)])
        return np.strings.add(labels[movers], np.where(movers == STYLE, members.astype(str), ""))

    def reseed(self, seed: int) -> None:
        """Agents are seeded and asked in the order in which they sit, whenever they came."""
        self._seed = seed
        if len(self.seats) > 1:
            movers = {id(seat.agent): mover for mover, seat in self.seats.items()}
            lineups = filter(None, dict.fromkeys(self.lineups.tolist()))
            seated = (id(each.agent) for it in lineups for pool in it.by_seat for each in pool)
            in_order = [movers[agent] for agent in seated if agent in movers]
            self.seats = {mover: self.seats[mover] for mover in (*in_order, *self.seats)}
        for number, seat in enumerate(self.seats.values()):
            seat.reseed(derive_seed(seed, f"agent {number}"))

    def ask(self, tables: TableArray, mover: int, where: Indices) -> Actions:
        """An Agent's moves at tables that are waiting for it."""
        seat = self.seats[mover]
        if seat.remembers:
            self._close_dealt_over(tables, where)
            self._holders[where, tables["current"][where]] = mover
        return seat.ask_at(tables, where, self._num_players, self._use_table_rng)

    def close_games(self, tables: TableArray, ended: Indices) -> None:
        """Tell Agents that remember of the games that have ended, or have been dealt over."""
        self._deals[ended] = -1
        self._close_dealt_over(tables, np.arange(len(tables)))

    def _close_dealt_over(self, tables: TableArray, where: Indices) -> None:
        deals = tables["deals"][where]
        if len(over := where[deals != self._deals[where]]):
            self._deals[where] = deals
            rows, numbers = self._holders[over].nonzero()
            self._leave(over[rows], numbers)

    def _leave(self, where: NDArray[Any], numbers: NDArray[Any]) -> None:
        """Only those who played in these places hear of it, however many others there are."""
        movers, places = self._holders[where, numbers], where * MAX_PLAYERS + numbers
        self._holders[where, numbers] = 0
        by_mover = defaultdict(list)
        for mover, place in zip(movers.tolist(), places.tolist(), strict=True):
            by_mover[mover].append(place)
        for mover, its_places in by_mover.items():
            self.seats[mover].leave(its_places)

    def _enrol(self, pool: list[Opponent], seat_of: Callable[[Agent], Seat]) -> list[_PoolRow]:
        """The pool in the engine's numbers. An Agent that is new here gets the first free one."""
        known = {id(seat.agent): mover for mover, seat in self.seats.items()}
        free = (mover for mover in itertools.count(FIRST_AGENT) if mover not in self.seats)
        rows = []
        for label, agent, _, fingerprint, weight in pool:
            if agent is None:
                rows.append(_PoolRow(weight, CALLER, 0))
            elif plays_in_engine(agent):
                rows.append(_PoolRow(weight, agent.mover, agent.member))
            else:
                if id(agent) not in known:
                    known[id(agent)] = mover = next(free)
                    self.seats[mover] = seat_of(agent)
                    self._labels[mover] = label, fingerprint or f"mover {mover}"
                rows.append(_PoolRow(weight, known[id(agent)], 0))
        if not self.any_remembers and any(seat.remembers for seat in self.seats.values()):
            self.any_remembers = True
            self._holders = np.zeros((len(self.lineups), MAX_PLAYERS), dtype=np.int16)
            self._deals = np.zeros(len(self.lineups), dtype=np.int64)
        return rows

    def _assign(
        self,
        tables: TableArray,
        rows: list[_PoolRow],
        number: int,
        where: Where,
        at_next_deal: bool = False,
    ) -> None:
        if at_next_deal or len(rows) > 1 or rows[0].member == ANY_MEMBER:
            tables["pools"][where, number] = self._pool_number(tuple(rows))
        else:
            tables["pools"][where, number] = NO_POOL
            tables["movers"][where, number] = rows[0].mover
            tables["members"][where, number] = rows[0].member

    def _pool_number(self, rows: tuple[_PoolRow, ...]) -> int:
        for number, known in self._pool_rows.items():
            if known == rows:
                return number
        number = next(n for n in itertools.count(NO_POOL + 1) if n not in self._pool_rows)
        self._pool_rows[number] = rows
        weights, movers, members = np.array(rows).T
        so_far = np.cumsum(weights / weights.max())
        block = np.column_stack([number + so_far / so_far[-1], movers, members])
        self.pools = np.insert(self.pools, self._first_row_of(number), block, axis=0)
        return number

    def _first_row_of(self, pool: int) -> int:
        return sum(len(rows) for number, rows in self._pool_rows.items() if number < pool)

    def _drop_unused(self, tables: TableArray) -> None:
        for pool in set(self._pool_rows) - _values_in(tables["pools"]):
            first = self._first_row_of(pool)
            beyond = first + len(self._pool_rows.pop(pool))
            self.pools = np.delete(self.pools, slice(first, beyond), axis=0)
        if self.any_remembers:
            self._leave(*((self._holders != 0) & (self._holders != tables["movers"])).nonzero())
        pooled = {row.mover for rows in self._pool_rows.values() for row in rows}
        for mover in set(self.seats) - pooled - _values_in(tables["movers"]):
            del self.seats[mover], self._labels[mover]


def _values_in(numbers: NDArray[Any]) -> set[int]:
    return set(np.flatnonzero(np.bincount(numbers.ravel())).tolist())
