"""The Agents that a batch of tables asks, each in the way that was chosen at its seating."""

import numpy as np

from ..engine import compact, kernels, sure_outcomes
from ..engine.kernels import Indices
from ..engine.table import TableArray
from ..layout import NUM_ACTIONS, OBSERVATION_SIZE, Actions
from .agent import Agent, ForfeitingAgent, Ids, SeatedAgent, is_unmodified
from .fast_path import CompactPositions, FastAgent, Positions


def make_mover(agent: Agent, tables: int, players: int, name: str, use_table_rng: bool) -> "Mover":
    """The agent's mover. With ``use_table_rng``, our own bots sample by each table's stream."""
    if isinstance(agent, ForfeitingAgent):
        return _ForfeitingMover(agent, tables, players, name)
    if isinstance(agent, FastAgent) and is_unmodified(agent):
        return _FastMover(agent, tables, players, name, use_table_rng)
    return Mover(agent, tables, players, name)


class Mover(SeatedAgent):
    """An Agent that is asked the ordinary way: ``act`` gets observations."""

    def moves_at(self, tables: TableArray, where: Indices) -> Actions:
        """Its moves at these tables, which are all waiting for it."""
        return self.ask(*_positions_at(tables, where), (where, tables["current"][where]))


class _ForfeitingMover(Mover):
    """Passes on answers unchecked, since the engine makes a masked one a forfeit."""

    agent: ForfeitingAgent

    def moves_at(self, tables: TableArray, where: Indices) -> Actions:
        places = where, tables["current"][where]
        ids = self._ids_at(places) if self.remembers else np.zeros(0, dtype=np.int64)
        return self.agent.answer(*_positions_at(tables, where), ids, where)

    def _takes_ids(self) -> bool:
        return self.agent.remembers

    def _new_ids(self, count: int) -> Ids:
        return self.agent.new_ids(count)


class _FastMover(Mover):
    agent: FastAgent

    def __init__(
        self, agent: FastAgent, tables: int, players: int, name: str, use_table_rng: bool
    ) -> None:
        super().__init__(agent, tables, players, name)
        self._players, self._use_table_rng = players, use_table_rng
        self._compact_seats = agent.compact_seats(players)

    def moves_at(self, tables: TableArray, where: Indices) -> Actions:
        positions: Positions | CompactPositions
        if self._compact_seats:
            positions = _compact_positions_at(tables, where, self._players, self._compact_seats)
        else:
            positions = _positions_at(tables, where)
        uniforms = None
        if self._use_table_rng:
            uniforms = np.empty(len(where))
            kernels.draw_uniforms(tables, where, uniforms)
        return self.checked(lambda: self.agent.choose(positions, uniforms), positions.masks)


def _positions_at(tables: TableArray, where: Indices) -> Positions:
    observations = np.empty((len(where), OBSERVATION_SIZE), dtype=np.float32)
    masks = np.empty((len(where), NUM_ACTIONS), dtype=np.int8)
    kernels.show_movers(tables, where, observations, masks)
    return Positions(observations, masks)


def _compact_positions_at(
    tables: TableArray, where: Indices, players: int, seats: int
) -> CompactPositions:
    num_features, num_actions = compact.shape(seats)
    features = np.empty((len(where), num_features), dtype=np.float32)
    actions = np.empty((len(where), num_actions), dtype=np.int64)
    masks, outcomes = np.empty((2, len(where), NUM_ACTIONS), dtype=np.int8)
    kernels.show_movers_compactly(tables, where, seats, features, actions, masks, outcomes)
    winning, losing = outcomes == sure_outcomes.WINS, outcomes == sure_outcomes.LOSES
    return CompactPositions(players, features, actions, masks, winning, losing)
