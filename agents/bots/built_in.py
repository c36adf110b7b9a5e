"""The registry of the bots that come with fourkind."""

from collections.abc import Callable
from functools import partial

from fourkind_env.batch.agent import Agent
from fourkind_env.batch.opponents import HEURISTICS, HeuristicAgent

from .levels import WEAKNESSES, Level
from .shipped import CHAMPION, MASTER, Champion, Master
from .solver import OPTIMAL, OptimalAgent

LEVELS = (*WEAKNESSES, "level5")  # from the weakest

# Each name, and what makes its bot from a seed.
BUILT_IN: dict[str, Callable[[int | None], Agent]] = {
    **{name: partial(HeuristicAgent, name) for name in HEURISTICS},
    CHAMPION: Champion,
    MASTER: Master,
    **{name: partial(Level, name) for name in WEAKNESSES},
    LEVELS[-1]: partial(Master, name=LEVELS[-1]),
    OPTIMAL: OptimalAgent,
}
