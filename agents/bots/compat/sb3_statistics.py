"""The statistics of a ``VecNormalize``, and the files in which people keep them."""

import os
import pickle
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fourkind_env.layout import Observations
from fourkind_env.support.errors import InputError
from fourkind_env.support.text import quoted

_ZOO_FILES = "*FourKind*/vecnormalize.pkl"  # RL Zoo names a subfolder for the env.


class SavedFile(NamedTuple):
    """A model or its statistics, as they were read."""

    path: Path
    content: bytes

    def __str__(self) -> str:
        return str(self.path)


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
    from stable_baselines3.common.vec_env import VecNormalize

    if isinstance(source, str | os.PathLike | SavedFile):
        try:
            if not isinstance(source, SavedFile):
                source = SavedFile(Path(source), Path(source).expanduser().read_bytes())
            source = pickle.loads(source.content)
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


def statistics_beside(model: Path) -> list[SavedFile]:
    """The files of statistics under the names that SB3 and RL Zoo give them, the best first."""
    stem = model.name.removesuffix(".zip")
    checkpoint = re.sub(r"(_\d+_steps)?$", r"_vecnormalize\1", stem, count=1)
    names = f"{checkpoint}.pkl", f"{stem}/vecnormalize.pkl", "vecnormalize.pkl", "vec_normalize.pkl"
    files = [file for name in names if (file := model.parent / name).is_file()]
    if re.fullmatch(r"(best_model|rl_model_\d+_steps)\.zip", model.name):
        files += sorted(model.parent.glob(_ZOO_FILES))
    return [SavedFile(file, file.read_bytes()) for file in files]


def is_only_zoo_file(file: SavedFile, files: list[SavedFile]) -> bool:
    """Whether it is RL Zoo's, which serves all the models of a run and is overwritten."""
    return [each for each in files if each.path.match(_ZOO_FILES)] == [file]
