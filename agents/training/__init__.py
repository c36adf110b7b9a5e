"""Training on Stable-Baselines3: all that needs torch lives in here."""

from fourkind_env.support.errors import require_extra

require_extra("train", "torch", "stable_baselines3", "sb3_contrib")

from ..runs.results import TrainResult  # noqa: E402
from .exploit import exploit  # noqa: E402
from .policy import CompactPolicy, RankPolicy  # noqa: E402
from .run import train  # noqa: E402
from .vec_env import FourKindVecEnv  # noqa: E402

__all__ = ["CompactPolicy", "FourKindVecEnv", "RankPolicy", "TrainResult", "exploit", "train"]
