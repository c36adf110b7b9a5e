"""Bots for fourkind, and the instruments that measure them.

The public names are those in ``__all__`` here, in ``training`` and in ``playing``. They are
imported on first use, so that ``fourkind --help`` does not wait for numba.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .bots.lookahead import move_values, win_chances
    from .bots.networks import save_policy
    from .bots.sampling_agents import compact_agent
    from .bots.specs import load_agent
    from .coach.reading import hand_chances
    from .evaluation.arena import ArenaResult, run_arena, run_tournament
    from .evaluation.score import score

__all__ = [
    "ArenaResult",
    "compact_agent",
    "hand_chances",
    "load_agent",
    "move_values",
    "run_arena",
    "run_tournament",
    "save_policy",
    "score",
    "win_chances",
]

_DEFINED_IN = {
    "ArenaResult": ".evaluation.arena",
    "compact_agent": ".bots.sampling_agents",
    "hand_chances": ".coach.reading",
    "load_agent": ".bots.specs",
    "move_values": ".bots.lookahead",
    "run_arena": ".evaluation.arena",
    "run_tournament": ".evaluation.arena",
    "save_policy": ".bots.networks",
    "score": ".evaluation.score",
    "win_chances": ".bots.lookahead",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _DEFINED_IN:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(_DEFINED_IN[name], __name__), name)
