"""The trained bots that come with fourkind: a network for each table size, and a rule or two."""

import numpy as np

from fourkind_env.layout import Masks, Observations
from fourkind_env.model.positions import Moves, sure_moves

from ..networks.kernels import Floats, narrow
from ..networks.network import Network
from ..networks.weights import for_each_table_size
from .stochastic import SamplingAgent

CHAMPION, MASTER = "champion", "master"


class Champion(SamplingAgent):
    """Samples its network, except that it always takes a sure win."""

    def __init__(self, seed: int | None = None) -> None:
        super().__init__(CHAMPION, seed)

    def logits(self, observations: Observations) -> Floats:
        return for_each_table_size(CHAMPION, Network.logits, observations)

    def candidates(self, observations: Observations, masks: Masks) -> Masks:
        return narrowed(masks, sure_moves(observations, masks)[0])


class Master(SamplingAgent):
    """Takes a sure win, hands over no sure loss if it can help it, and otherwise samples."""

    def __init__(self, seed: int | None = None) -> None:
        super().__init__(MASTER, seed)

    def logits(self, observations: Observations) -> Floats:
        return for_each_table_size(MASTER, Network.logits, observations)

    def candidates(self, observations: Observations, masks: Masks) -> Masks:
        winning, losing = sure_moves(observations, masks)
        return narrowed(narrowed(masks, (masks != 0) & ~losing), winning)


def narrowed(masks: Masks, preferred: Moves) -> Masks:
    """The preferred moves in the positions that have any, and all the moves elsewhere."""
    result = np.empty_like(masks)
    narrow(masks, preferred, result)
    return result
