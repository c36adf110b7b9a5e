"""First to four of a kind: the game, and its Gymnasium environments.

The public names are those in ``__all__`` here, in ``layout``, ``compact``, ``aec`` and
``wrappers``.
"""

import importlib
from typing import TYPE_CHECKING

import gymnasium

from . import compact, layout
from .batch.agent import Agent
from .model.cards import Card, Rank, Suit
from .model.game import Game
from .support.errors import AgentError, IllegalMove, InputError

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
]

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
        """Make ``fourkind_env.aec`` work without its own import, yet keep PettingZoo optional."""
        if name not in ("aec", "wrappers"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return importlib.import_module(f".{name}", __name__)
