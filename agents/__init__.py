"""Bots for fourkind, and the instruments that measure them.

The public names are those in ``__all__`` here and in ``training``. They are imported on first use,
so that ``fourkind --help`` does not wait for numba.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .bots.loading import load_agent
    from .evaluation.arena import ArenaResult, run_arena

__all__ = ["ArenaResult", "load_agent", "run_arena"]

_HOMES = {
    "ArenaResult": ".evaluation.arena",
    "load_agent": ".bots.loading",
    "run_arena": ".evaluation.arena",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(_HOMES[name], __name__), name)
