"""The registry of the bots that come with fourkind."""

from collections.abc import Callable
from functools import partial

from fourkind_env.batch.agent import Agent
from fourkind_env.batch.heuristics import ANY_STYLE, AnyStyleAgent, HeuristicAgent
from fourkind_env.engine.heuristics import HEURISTICS

from .levels import WEAKNESSES, Level
from .named_styles import Clinger, Hider, Picker
from .shipped import CHAMPION, GRANDMASTER, LEGEND, MASTER, Champion, Grandmaster, Legend, Master
from .solver import OPTIMAL, OptimalAgent

LEVELS = (*WEAKNESSES, "level5")  # from the weakest
LADDER = (*LEVELS, GRANDMASTER, LEGEND)  # what a person is offered, from the easiest
DEFAULT_RIVAL = GRANDMASTER  # of a person

# What makes each name's bot from a seed.
BUILT_IN: dict[str, Callable[[int | None], Agent]] = {
    **{name: partial(HeuristicAgent, name) for name in HEURISTICS},
    **{name: partial(Level, name) for name in WEAKNESSES},
    LEVELS[-1]: partial(Master, name=LEVELS[-1]),
    CHAMPION: Champion,
    MASTER: Master,
    GRANDMASTER: Grandmaster,
    LEGEND: Legend,
    OPTIMAL: OptimalAgent,
    ANY_STYLE: AnyStyleAgent,
    **{style.name: style for style in (Hider, Clinger, Picker)},
}


def ladder_label(spec: str) -> str:
    """What a picker calls a bot of the ladder."""
    return f"Level {LEVELS.index(spec) + 1}" if spec in LEVELS else spec.capitalize()
