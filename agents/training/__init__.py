"""The trainer, and our policies and adapter for Stable-Baselines3.

torch is loaded on first use, so that a mistake is named at once, and a group's parent needs none.
"""

import importlib
from typing import TYPE_CHECKING

from fourkind_env.support.errors import require_extra

from .group import train_seeds
from .run import TrainResult, train
from .search import exploit

if TYPE_CHECKING:
    from .loss import Batch, ppo_loss
    from .policy import CompactPolicy, RankPolicy
    from .vec_env import FourKindVecEnv

__all__ = [
    "Batch",
    "CompactPolicy",
    "FourKindVecEnv",
    "RankPolicy",
    "TrainResult",
    "exploit",
    "ppo_loss",
    "train",
    "train_seeds",
]

_NEED_TORCH = {
    "Batch": ".loss",
    "CompactPolicy": ".policy",
    "FourKindVecEnv": ".vec_env",
    "RankPolicy": ".policy",
    "ppo_loss": ".loss",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _NEED_TORCH:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        require_extra("train", "torch", "stable_baselines3", "sb3_contrib")
        return getattr(importlib.import_module(_NEED_TORCH[name], __name__), name)
