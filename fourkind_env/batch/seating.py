"""Who sits where at a batch of tables, and asking the Agents among them."""

import itertools
from typing import Any, NamedTuple, TypeGuard

import numpy as np
from numpy.typing import NDArray

from ..engine import kernels
from ..engine.heuristics import STYLE
from ..engine.kernels import Indices
from ..engine.pools import COLUMNS, Pools
from ..engine.status import CALLER, FIRST_AGENT
from ..engine.styles import ANY_MEMBER
from ..engine.table import NO_POOL, TableArray
from ..layout import Actions
from ..support.errors import InputError
from ..support.pickling import OwnsArrays
from ..support.seeds import derive_seed
from .agent import Agent, is_unmodified
from .heuristic_agents import HEURISTICS, STYLE_PREFIX, EngineAgent
from .movers import Mover, make_mover
from .opponents import SELF, Loaded, OpponentLoader, Opponents, Rival

Where = slice | Indices

MAX_AGENTS = 10_000  # at one batch; the engine numbers its movers in 16 bits


class _PoolRow(NamedTuple):
    weight: float
    mover: int
    member: int


class Seating(OwnsArrays):
    """The bots at a batch of tables. Every seat is the caller's until it is given to a bot.

    The engine knows each by a number, its *mover*. Heuristics and styles play inside the engine,
    which also draws from pools, since it may deal several times within a step.
    """

    def __init__(self, num_tables: int, num_players: int, use_table_rng: bool) -> None:
        self.movers: dict[int, Mover] = {}  # the Agents
        self.opponents = np.full(num_tables, None, dtype=object)  # as they were given
        self.pools: Pools = np.empty((0, len(COLUMNS)))
        self.any_remembers = False
        self._num_tables, self._num_players = num_tables, num_players
        self._use_table_rng = use_table_rng
        self._labels = dict(enumerate(HEURISTICS)) | {STYLE: STYLE_PREFIX, CALLER: SELF}
        self._pool_rows: dict[int, tuple[_PoolRow, ...]] = {}  # by the pool's number
        self._portable = self.opponents.copy()
        self._loaded: Loaded = {}
        self._deals = np.zeros(0, dtype=np.int64)
        self._seed: int | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"opponents": self._portable}

    def seat(self, tables: TableArray, bot: Agent, seat: int, where: Where, name: str = "") -> None:
        """Give a seat at these tables to a bot, before they are dealt."""
        self._assign(tables, [Rival(bot, bot)], seat, where, name=name)

    def seat_opponents(
        self, tables: TableArray, opponents: Opponents, where: Where, self_play: bool
    ) -> None:
        """Fill all seats but the first. If any opponent is bad, it raises and changes nothing.

        Whoever sat there leaves at once. With ``self_play`` the caller may be among the opponents,
        and since it must not lose a seat in mid-game, they all wait for the next deal.
        """
        seed = None if self._seed is None else derive_seed(self._seed, "new opponents")
        loader = OpponentLoader(self._num_players, self._loaded_outside(tables, where), self_play)
        by_seat, portable = loader.load(opponents, seed)
        bots = {id(rival.bot): rival.bot for rivals in by_seat for rival in rivals}.values()
        if len(self.movers) + sum(not _plays_in_engine(bot) for bot in bots) > MAX_AGENTS:
            raise InputError(f"a batch seats at most {MAX_AGENTS:,} bots besides the styles")

        self._seed, self._loaded = seed, loader.loaded
        for seat, rivals in enumerate(by_seat, start=1):
            self._assign(tables, rivals, seat, where, at_next_deal=self_play)
        if not self_play:
            self.draw_from_pools(tables, np.arange(self._num_tables)[where])
        self.opponents[where] = np.fromiter([opponents], dtype=object)
        self._portable[where] = np.fromiter([portable], dtype=object)
        self._drop_unused(tables)

    def draw_from_pools(self, tables: TableArray, where: Indices) -> None:
        """Draw the rivals at tables whose games have been dealt already."""
        if len(self.pools):
            kernels.draw_from_pools(tables, self.pools, where)

    def rivals(self, tables: TableArray) -> NDArray[np.str_]:
        """The spec in each seat but the first, by table."""
        seats = slice(1, self._num_players)
        movers, members = tables["movers"][:, seats], tables["members"][:, seats]
        labels = np.array([self._labels.get(mover, "") for mover in range(max(self._labels) + 1)])
        return np.strings.add(labels[movers], np.where(movers == STYLE, members.astype(str), ""))

    def portable(self, opponents: Opponents) -> Opponents:
        """The opponents of the first table in a picklable form. Any others stay as they are."""
        return self._portable[0] if opponents is self.opponents[0] else opponents

    def reseed(self, seed: int) -> None:
        self._seed = seed
        for number, mover in enumerate(self.movers.values()):
            mover.reseed(seed, f"agent {number}")

    def ask(self, tables: TableArray, mover: int, where: Indices) -> Actions:
        """An Agent's moves at tables that are waiting for it."""
        if self.any_remembers:
            self.close_games(tables)
        return self.movers[mover].moves_at(tables, where)

    def close_games(self, tables: TableArray, ended: Where | None = None) -> None:
        """Tell bots that remember of the games that have ended, or have been dealt over."""
        over = tables["deals"] != self._deals
        self._deals = tables["deals"].copy()
        if ended is not None:
            over[ended] = True
        for mover in self.movers.values():
            mover.leave(over)

    def _assign(
        self,
        tables: TableArray,
        rivals: list[Rival],
        seat: int,
        where: Where,
        name: str = "",
        at_next_deal: bool = False,
    ) -> None:
        rows = tuple(_PoolRow(rival.weight, *self._number(rival, name)) for rival in rivals)
        if at_next_deal or len(rows) > 1 or rows[0].member == ANY_MEMBER:
            tables["pools"][where, seat] = self._pool_number(rows)
        else:
            tables["pools"][where, seat] = NO_POOL
            tables["movers"][where, seat] = rows[0].mover
            tables["members"][where, seat] = rows[0].member

    def _number(self, rival: Rival, name: str) -> tuple[int, int]:
        """The rival's mover and member. An Agent that is new here gets the first free number."""
        if rival.bot is None:
            return CALLER, 0
        if _plays_in_engine(rival.bot):
            return rival.bot.mover, rival.bot.member
        for number, mover in self.movers.items():
            if mover.agent is rival.bot:
                return number, 0
        number = next(n for n in itertools.count(FIRST_AGENT) if n not in self.movers)
        mover = make_mover(
            rival.bot, self._num_tables, self._num_players, name, self._use_table_rng
        )
        self.movers[number], self._labels[number] = mover, rival.label
        if mover.remembers and not self.any_remembers:
            self.any_remembers, self._deals = True, np.zeros(self._num_tables, dtype=np.int64)
        return number, 0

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

    def _movers_in_use(self, tables: TableArray, but: Where = slice(0)) -> set[int]:
        """The movers that sit at the tables, or may be drawn there, with some tables left out."""
        pools, movers = (_values_in(np.delete(tables[f], but, 0)) for f in ("pools", "movers"))
        return movers | {row.mover for pool in pools - {NO_POOL} for row in self._pool_rows[pool]}

    def _drop_unused(self, tables: TableArray) -> None:
        for pool in set(self._pool_rows) - _values_in(tables["pools"]):
            first = self._first_row_of(pool)
            beyond = first + len(self._pool_rows.pop(pool))
            self.pools = np.delete(self.pools, slice(first, beyond), axis=0)
        in_use = self._movers_in_use(tables)
        for number, mover in list(self.movers.items()):
            mover.leave(tables["movers"][:, : self._num_players] != number)
            if number not in in_use:
                del self.movers[number], self._labels[number]

    def _loaded_outside(self, tables: TableArray, where: Where) -> Loaded:
        """The bots to share: those at other tables. Any other is loaded anew, as it is now."""
        numbers = self._movers_in_use(tables, but=where) & set(self.movers)
        staying = {id(self.movers[number].agent) for number in numbers}
        return {key: bot for key, bot in self._loaded.items() if id(bot) in staying}


def _plays_in_engine(bot: Agent | None) -> TypeGuard[EngineAgent]:
    return isinstance(bot, EngineAgent) and is_unmodified(bot)


def _values_in(numbers: NDArray[Any]) -> set[int]:
    return set(np.flatnonzero(np.bincount(numbers.ravel())).tolist())
