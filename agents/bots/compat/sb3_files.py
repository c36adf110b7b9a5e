"""What playing needs of a Stable-Baselines3 model, from its file or from the live one.

SB3's own ``load`` would also unpickle the schedules, which may crash a different Python, and reseed
the global generators.
"""

import base64
import copy
import io
import json
import pickle
import re
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch

from fourkind_env.support.errors import InputError, catch_user_errors, describe_error

from ..compact_agent import COMPILED, frozen_copy, seeded_torch
from .import_isolation import ImportScope, add_current_folder_to_path, scope_of
from .sb3_statistics import SavedFile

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
