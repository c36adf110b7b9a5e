"""Reading a Stable-Baselines3 model's files, and its statistics."""

import base64
import copy
import io
import json
import os
import pickle
import re
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from fourkind_env.layout import Observations
from fourkind_env.support.errors import InputError, catch_user_errors, describe_error
from fourkind_env.support.text import quoted

from ..compact_agent import COMPILED, frozen_copy, seeded_torch
from .import_isolation import ImportScope, add_current_folder_to_path, scope_of

# The statistics of a `VecNormalize`, and the files in which people keep them.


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


# What playing needs of a Stable-Baselines3 model, from its file or from the live one.
#
# SB3's own `load` would also unpickle the schedules, which may crash a different Python, and reseed
# the global generators.


_PICKLED_CODE = b"CodeType"  # how cloudpickle names bytecode


class Model(NamedTuple):
    """An SB3 model's network, and the traces of how it was trained."""

    network: Any  # an SB3 policy of our own, on the processor
    predict: Callable[..., Any]  # the model's own, on that network
    scope: ImportScope  # of its own classes
    trained: bool
    last_seen: Any  # the observations of its last step in training; loading with an env drops them
    last_unnormalised: Any  # the same before VecNormalize; off-policy models keep them without one
    off_policy: bool
    players: tuple[int, ...]  # the table sizes that our trainer noted

    @property
    def had_vec_normalize(self) -> bool:
        """Whether it was certainly trained under ``VecNormalize``."""
        return self.last_unnormalised is not None and not self.off_policy


def copy_of(live: Any, name: str) -> Model:
    """A frozen copy of a live model."""
    duplicate = copy.copy(live)
    with catch_user_errors(lambda text: InputError(f"cannot copy the policy of {name}: {text}")):
        duplicate.policy = frozen_copy(live.policy).cpu()
    return _describe_model(
        duplicate.policy, duplicate.predict, ImportScope(None), lambda key: getattr(live, key, None)
    )


def read_model(file: SavedFile) -> Model:
    """The model in a ``.zip``, with its own classes looked for beside the file."""
    path = file.path
    try:
        with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
            data, content = json.loads(archive.read("data")), archive.read("policy.pth")
            python = _python_of(archive)
        weights = torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
    except Exception as error:  # zipfile, zlib, json and torch each raise errors of their own.
        raise InputError(f"{path} is damaged, or is not a MaskablePPO model") from error

    def item(key: str) -> Any:
        value = data.get(key)
        if not isinstance(value, dict) or ":serialized:" not in value:
            return value
        pickled = base64.b64decode(value[":serialized:"])
        if _PICKLED_CODE in pickled and python not in (None, "{}.{}".format(*sys.version_info)):
            raise InputError(
                f"{path} holds code of its training script, which only Python {python} can run: "
                "play it there, or move that code into a module and save the model again"
            )
        return pickle.loads(pickled)

    add_current_folder_to_path()
    beside = path.resolve().parent
    scope = scope_of(beside if _has_code(beside) else Path.cwd(), first=False)
    try:
        with scope.activate():
            network = _build_network(item, weights)
            return _describe_model(network, network.predict, scope, item)
    except InputError:
        raise
    except ModuleNotFoundError as error:
        raise InputError(
            f"{path} needs the module {error.name}, which is not installed, in the current "
            "folder or beside the file"
        ) from error
    except (Exception, SystemExit) as error:  # It is the user's code, which can raise anything.
        raise InputError(f"cannot build the network in {path}: {describe_error(error)}") from error


def _has_code(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in ("*.py", "*/*.py"))


def _python_of(archive: zipfile.ZipFile) -> str | None:
    notes = archive.read("system_info.txt") if "system_info.txt" in archive.namelist() else b""
    match = re.search(rb"Python: (\d+\.\d+)", notes)
    return match[1].decode() if match else None


def _build_network(item: Callable[[str], Any], weights: dict[str, Any]) -> Any:
    spaces = item("observation_space"), item("action_space")
    options = {k: v for k, v in (item("policy_kwargs") or {}).items() if k != "device"}
    with seeded_torch(0):
        network = item("policy_class")(*spaces, lambda _: 0.0, **options)
    network.load_state_dict({key.replace(f"{COMPILED}.", ""): w for key, w in weights.items()})
    network.optimizer = None
    return network


def _describe_model(
    network: Any, predict: Callable[..., Any], scope: ImportScope, item: Callable[[str], Any]
) -> Model:
    network.set_training_mode(False)
    return Model(
        network,
        predict,
        scope,
        trained=bool(item("num_timesteps")),
        last_seen=item("_last_obs"),
        last_unnormalised=item("_last_original_obs"),
        off_policy=item("buffer_size") is not None,
        players=tuple(item("fourkind_players") or ()),
    )
