"""Who sits where at a batch of tables, and asking the Agents among them."""

import numpy as np

from ..engine import kernels
from ..engine.kernels import Indices
from ..engine.status import FIRST_AGENT
from ..engine.table import TableArray
from ..layout import NUM_ACTIONS, OBSERVATION_SIZE, Actions
from ..support.seeds import state_for
from .agent import Agent, Guest
from .opponents import HeuristicAgent, Opponents, bots_for

Where = slice | Indices


class Seating:
    """Every seat is the caller's until it is given to a bot. Heuristics play inside the engine."""

    def __init__(self, num_tables: int, num_players: int) -> None:
        self._shape = num_tables, num_players
        self.guests: dict[int, Guest] = {}  # by the number under which the engine knows each
        self.opponents = np.full(num_tables, None, dtype=object)  # as they were given
        self.any_remembers = False
        self._deals = np.zeros(0, dtype=np.int64)
        self._seed: int | None = None

    def seat(self, tables: TableArray, bot: Agent, seat: int, where: Where, name: str = "") -> None:
        tables["movers"][where, seat] = self._mover_for(bot, name)

    def seat_opponents(self, tables: TableArray, opponents: Opponents, where: Where) -> None:
        """Fill all seats but the first. Whoever sat there leaves, also in mid-game."""
        self._seed = None if self._seed is None else state_for(self._seed, "new opponents")
        for seat, bot in enumerate(bots_for(opponents, self._shape[1], self._seed), start=1):
            self.seat(tables, bot, seat, where)
        self.opponents[where] = np.fromiter([opponents], dtype=object)
        for mover, guest in list(self.guests.items()):
            elsewhere = tables["movers"][:, : self._shape[1]] != mover
            guest.leave(elsewhere)
            if elsewhere.all():
                del self.guests[mover]

    def reseed(self, seed: int) -> None:
        self._seed = seed
        for number, guest in enumerate(self.guests.values()):
            guest.reseed(seed, f"agent {number}")

    def ask(self, tables: TableArray, mover: int, where: Indices) -> Actions:
        """An Agent's moves at tables that are waiting for it."""
        observations = np.empty((len(where), OBSERVATION_SIZE), dtype=np.float32)
        masks = np.empty((len(where), NUM_ACTIONS), dtype=np.int8)
        kernels.show_movers(tables, where, observations, masks)
        if self.any_remembers:
            self.close_games(tables)
        return self.guests[mover].ask(observations, masks, (where, tables["current"][where]))

    def close_games(self, tables: TableArray, ended: Where | None = None) -> None:
        """Tell bots that remember of the games that have ended, or have been dealt over."""
        over = tables["deals"] != self._deals
        self._deals = tables["deals"].copy()
        if ended is not None:
            over[ended] = True
        for guest in self.guests.values():
            guest.leave(over)

    def _mover_for(self, bot: Agent, name: str) -> int:
        if type(bot) is HeuristicAgent:
            return bot.number
        for mover, guest in self.guests.items():
            if guest.agent is bot:
                return mover
        mover = min(set(range(FIRST_AGENT, FIRST_AGENT + len(self.guests) + 1)) - set(self.guests))
        self.guests[mover] = Guest(bot, *self._shape, name)
        if self.guests[mover].remembers and not self.any_remembers:
            self.any_remembers, self._deals = True, np.zeros(self._shape[0], dtype=np.int64)
        return mover
