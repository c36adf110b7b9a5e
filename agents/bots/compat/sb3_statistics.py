"""The statistics of a ``VecNormalize``, and the files in which people keep them."""

import os
import pickle
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from stable_baselines3.common.vec_env import VecNormalize

from fourkind_env.layout import Observations
from fourkind_env.support.errors import InputError
from fourkind_env.support.text import quoted

_ZOO_FILES = "*FourKind*/vecnormalize.pkl"  # RL Zoo names a subfolder for the env.


class Statistics(NamedTuple):
    """A frozen copy of a ``VecNormalize``, which without an env cannot be copied or pickled."""

    mean: Any
    spread: Any
    clip: float

    def normalised(self, observations: Observations) -> Observations:
        scaled = (observations - self.mean) / self.spread
        return np.asarray(np.clip(scaled, -self.clip, self.clip), dtype=np.float32)

    def denormalised(self, normalised: Observations) -> Observations:
        return np.asarray(normalised * self.spread + self.mean, dtype=np.float32)


def statistics_in(source: Any, shape: tuple[int, ...]) -> Statistics | None:
    """The statistics of a wrapper or its file, or None if it normalises rewards alone."""
    if isinstance(source, str | os.PathLike):
        try:
            source = pickle.loads(Path(source).expanduser().read_bytes())
        except Exception as error:  # Unpickling can raise anything.
            raise InputError(f"cannot read the statistics {source}: {error}") from error
    if not isinstance(source, VecNormalize):
        raise InputError(f"statistics are a VecNormalize or its file, not {quoted(source)}")
    if source.observation_space.shape != shape:
        raise InputError("these statistics are for other observations than the model's")
    if not source.norm_obs:
        return None
    moments: Any = source.obs_rms
    frozen = Statistics(moments.mean.copy(), np.sqrt(moments.var + source.epsilon), source.clip_obs)
    probe = np.ones((1, *shape), dtype=np.float32)
    if not np.allclose(np.asarray(source.normalize_obs(probe)), frozen.normalised(probe)):
        raise InputError(f"{type(source).__name__} does not normalise as VecNormalize does")
    return frozen


def files_beside(model: Path) -> list[Path]:
    """The files of statistics under the names that SB3 and RL Zoo give them, the best first."""
    stem = model.name.removesuffix(".zip")
    checkpoint = re.sub(r"(_\d+_steps)?$", r"_vecnormalize\1", stem, count=1)
    names = f"{checkpoint}.pkl", f"{stem}/vecnormalize.pkl", "vecnormalize.pkl", "vec_normalize.pkl"
    return [file for name in names if (file := model.parent / name).is_file()] + zoo_files(model)


def zoo_files(model: Path) -> list[Path]:
    """RL Zoo's file of statistics, which serves all the models of a run and is overwritten."""
    is_zoos = re.fullmatch(r"(best_model|rl_model_\d+_steps)\.zip", model.name)
    return sorted(model.parent.glob(_ZOO_FILES)) if is_zoos else []
