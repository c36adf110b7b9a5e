"""The trained bots that come with fourkind: a network for each table size, and a rule or two."""

from typing import ClassVar

from fourkind_env.layout import Floats, Observations
from fourkind_env.model.positions import table_sizes

from ..networks.network import CompactNetwork, Network
from ..networks.weights import for_each_table_size, shipped_network
from .stochastic import SamplingAgent

SHIPPED = CHAMPION, MASTER, GRANDMASTER, LEGEND = ("champion", "master", "grandmaster", "legend")


class Shipped(SamplingAgent):
    weights: ClassVar[str]  # the name of its networks

    def __init__(self, seed: int | None = None, name: str = "") -> None:
        super().__init__(name or self.weights, seed)

    def logits(self, observations: Observations) -> Floats:
        return for_each_table_size(self.weights, Network.logits, observations)

    def values(self, observations: Observations) -> Floats | None:
        sizes = set(table_sizes(observations).tolist())
        if not all(shipped_network(self.weights, players).has_values for players in sizes):
            return None
        return for_each_table_size(self.weights, Network.values, observations)

    def compact_network(self, players: int) -> CompactNetwork | None:
        return shipped_network(self.weights, players).compact


class Champion(Shipped):
    """Samples its network, except that it always takes a sure win."""

    weights = CHAMPION
    takes_sure_wins = True


class Master(Shipped):
    """Takes a sure win, hands over no sure loss if it can help it, and otherwise samples."""

    weights = MASTER
    takes_sure_wins = avoids_sure_losses = True


class Grandmaster(Master):
    """``master``'s rules, on the networks that ``--recipe grandmaster`` trains."""

    weights = GRANDMASTER


class Legend(Master):
    """``master``'s rules, on the networks of ``--recipe legend``'s settings."""

    weights = LEGEND
