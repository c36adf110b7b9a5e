"""The trained bots that come with fourkind: a network for each table size, and a rule or two."""

from typing import ClassVar

import numpy as np

from fourkind_env.layout import Masks, Observations
from fourkind_env.model.positions import Moves, sure_moves, table_sizes

from ..networks.kernels import Floats, narrow
from ..networks.network import Network
from ..networks.weights import for_each_table_size, shipped_network
from .stochastic import SamplingAgent, as_written

CHAMPION, MASTER = "champion", "master"


class _Shipped(SamplingAgent):
    weights: ClassVar[str]  # the name of its networks

    def __init__(self, seed: int | None = None, name: str = "") -> None:
        super().__init__(name or self.weights, seed)

    @as_written
    def logits(self, observations: Observations) -> Floats:
        return for_each_table_size(self.weights, Network.logits, observations)

    def values(self, observations: Observations) -> Floats | None:
        sizes = set(table_sizes(observations).tolist())
        if not all(self.network_at(players).has_values for players in sizes):
            return None
        return for_each_table_size(self.weights, Network.values, observations)

    @as_written
    def candidates(self, observations: Observations, masks: Masks) -> Masks:
        return self.allowed(masks, *sure_moves(observations, masks))

    def network_at(self, players: int) -> Network:
        return shipped_network(self.weights, players)


class Champion(_Shipped):
    """Samples its network, except that it always takes a sure win."""

    weights = CHAMPION

    def allowed(self, masks: Masks, winning: Moves, losing: Moves) -> Masks:
        return narrowed(masks, winning)


class Master(_Shipped):
    """Takes a sure win, hands over no sure loss if it can help it, and otherwise samples."""

    weights = MASTER

    def allowed(self, masks: Masks, winning: Moves, losing: Moves) -> Masks:
        return narrowed(narrowed(masks, (masks != 0) & ~losing), winning)


def narrowed(masks: Masks, preferred: Moves) -> Masks:
    """The preferred moves in the positions that have any, and all the moves elsewhere."""
    result = np.empty_like(masks)
    narrow(masks, preferred, result)
    return result
