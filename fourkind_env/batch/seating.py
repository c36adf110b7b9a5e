"""Who sits where at a batch of tables, and asking the Agents among them."""

from typing import Any

import numpy as np

from ..engine.kernels import Indices
from ..engine.status import CALLER, FIRST_AGENT
from ..engine.table import TableArray
from ..layout import Actions
from ..support.pickling import OwnsArrays
from ..support.seeds import derive_seed
from .agent import Agent
from .movers import Mover, make_mover
from .opponents import HeuristicAgent, Loaded, Opponents, bots_for, without_live_models

Where = slice | Indices


class Seating(OwnsArrays):
    """Every seat is the caller's until it is given to a bot. Heuristics play inside the engine."""

    def __init__(self, num_tables: int, num_players: int, use_table_rng: bool) -> None:
        self._shape = num_tables, num_players
        self.movers: dict[int, Mover] = {}  # by the number under which the engine knows each
        self.opponents = np.full(num_tables, None, dtype=object)  # as they were given
        self.any_remembers = False
        self._use_table_rng = use_table_rng
        self._portable = self.opponents.copy()
        self._loaded: Loaded = {}
        self._deals = np.zeros(0, dtype=np.int64)
        self._seed: int | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"opponents": self._portable}

    def seat(self, tables: TableArray, bot: Agent, seat: int, where: Where, name: str = "") -> None:
        tables["movers"][where, seat] = self._mover_for(bot, name)

    def seat_opponents(self, tables: TableArray, opponents: Opponents, where: Where) -> None:
        """Fill all seats but the first. Whoever sat there leaves, also in mid-game."""
        self._seed = None if self._seed is None else derive_seed(self._seed, "new opponents")
        loaded = self._loaded_outside(tables, where)
        bots = bots_for(opponents, self._shape[1], self._seed, loaded)
        for seat, bot in enumerate(bots, start=1):
            self.seat(tables, bot, seat, where)
        self._loaded = loaded
        self.opponents[where] = np.fromiter([opponents], dtype=object)
        self._portable[where] = np.fromiter([without_live_models(opponents, bots)], dtype=object)
        for mover, seated in list(self.movers.items()):
            elsewhere = tables["movers"][:, : self._shape[1]] != mover
            seated.leave(elsewhere)
            if elsewhere.all():
                del self.movers[mover]

    def portable(self, opponents: Opponents) -> Opponents:
        return self._portable[0] if opponents is self.opponents[0] else opponents

    def reseed(self, seed: int) -> None:
        self._seed = seed
        for number, seated in enumerate(self.movers.values()):
            seated.reseed(seed, f"agent {number}")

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
        for seated in self.movers.values():
            seated.leave(over)

    def _loaded_outside(self, tables: TableArray, where: Where) -> Loaded:
        """The bots to share: one that would leave its last table is better loaded anew."""
        movers = tables["movers"].copy()
        movers[where] = CALLER
        seated = np.flatnonzero(np.bincount(movers.ravel())).tolist()
        staying = {id(self.movers[mover].agent) for mover in seated if mover >= FIRST_AGENT}
        return {key: bot for key, bot in self._loaded.items() if id(bot) in staying}

    def _mover_for(self, bot: Agent, name: str) -> int:
        if type(bot) is HeuristicAgent:
            return bot.number
        for mover, seated in self.movers.items():
            if seated.agent is bot:
                return mover
        mover = min(set(range(FIRST_AGENT, FIRST_AGENT + len(self.movers) + 1)) - set(self.movers))
        self.movers[mover] = make_mover(bot, *self._shape, name, self._use_table_rng)
        if self.movers[mover].remembers and not self.any_remembers:
            self.any_remembers, self._deals = True, np.zeros(self._shape[0], dtype=np.int64)
        return mover
