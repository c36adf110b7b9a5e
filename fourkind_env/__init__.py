"""First to four of a kind: the game, and its Gymnasium environments.

The public names are those in ``__all__`` here, in ``layout``, ``compact``, ``aec``, ``selfplay``
and ``wrappers``. Most are imported on first use, so that a bot which needs only ``layout`` starts
without numba.
"""

import importlib
from typing import TYPE_CHECKING

import gymnasium

from . import layout
from .batch.agent import Agent
from .support.errors import AgentError, IllegalMove, InputError

if TYPE_CHECKING:
    from . import compact
    from .cards import Card, Rank, Suit
    from .game import Game
    from .records import load_record

__all__ = [
    "Agent",
    "AgentError",
    "Card",
    "Game",
    "IllegalMove",
    "InputError",
    "Rank",
    "Suit",
    "compact",
    "layout",
    "load_record",
]

_MODULES = ("aec", "compact", "openspiel", "selfplay", "wrappers")
_DEFINED_IN = {
    "Card": ".cards",
    "Game": ".game",
    "Rank": ".cards",
    "Suit": ".cards",
    "load_record": ".records",
}

gymnasium.register(
    id=layout.ENV_ID,
    entry_point="fourkind_env.env:FourKindEnv",
    vector_entry_point="fourkind_env.vector:FourKindVectorEnv",
)
gymnasium.register(
    id=layout.COMPACT_ENV_ID,
    entry_point="fourkind_env.env:FourKindCompactEnv",
    vector_entry_point="fourkind_env.vector:FourKindCompactVectorEnv",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in _MODULES:
            return importlib.import_module(f".{name}", __name__)
        if name not in _DEFINED_IN:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(_DEFINED_IN[name], __name__), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
