"""The trainer, and our policies and adapter for Stable-Baselines3: all that needs torch.

torch is loaded on first use, so that a mistake is named at once, and a group's parent needs none.
"""

import importlib
from typing import TYPE_CHECKING

from fourkind_env.support.errors import require_extra

from ..runs.results import TrainResult
from .group import train_seeds
from .run import train
from .search import exploit

if TYPE_CHECKING:
    from .policy import CompactPolicy, RankPolicy
    from .vec_env import FourKindVecEnv

require_extra("train", "torch", "stable_baselines3", "sb3_contrib")

__all__ = [
    "CompactPolicy",
    "FourKindVecEnv",
    "RankPolicy",
    "TrainResult",
    "exploit",
    "train",
    "train_seeds",
]

_LAZY_MODULES = {"CompactPolicy": ".policy", "FourKindVecEnv": ".vec_env", "RankPolicy": ".policy"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LAZY_MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(_LAZY_MODULES[name], __name__), name)
