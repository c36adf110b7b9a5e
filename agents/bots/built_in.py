"""The registry of the bots that come with fourkind."""

from collections.abc import Callable
from functools import partial

from fourkind_env.batch.agent import Agent
from fourkind_env.batch.heuristic_agents import ANY_STYLE, HEURISTICS, AnyStyleAgent, HeuristicAgent

from .levels import WEAKNESSES, Level
from .named_styles import Clinger, Hider, Picker
from .shipped import CHAMPION, GRANDMASTER, MASTER, Champion, Grandmaster, Master
from .solver import OPTIMAL, OptimalAgent

LEVELS = (*WEAKNESSES, "level5")  # from the weakest

Registry = dict[str, Callable[[int | None], Agent]]  # what makes each name's bot from a seed

# These mean the bot even beside a file of that name.
RESERVED: Registry = {
    **{name: partial(HeuristicAgent, name) for name in HEURISTICS},
    CHAMPION: Champion,
    MASTER: Master,
    **{name: partial(Level, name) for name in WEAKNESSES},
    LEVELS[-1]: partial(Master, name=LEVELS[-1]),
    OPTIMAL: OptimalAgent,
}
# Every further name gives way to a file or a module, which users may have had first.
BUILT_IN: Registry = {
    **RESERVED,
    GRANDMASTER: Grandmaster,
    ANY_STYLE: AnyStyleAgent,
    **{style.name: style for style in (Hider, Clinger, Picker)},
}
