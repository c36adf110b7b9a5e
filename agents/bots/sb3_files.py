"""What playing needs of a Stable-Baselines3 model, from its file or from the live one.

SB3's own ``load`` would also unpickle the schedules, which may crash a different Python, and reseed
the global generators.
"""

import base64
import io
import json
import pickle
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import torch

from fourkind_env.support.errors import InputError

from .specs import look_in


class Model(NamedTuple):
    network: Any  # an SB3 policy of our own, on the processor
    last_seen: Any  # the observations of its last step in training, or None
    had_vec_normalize: bool
    players: tuple[int, ...]  # the table sizes that our trainer noted


def copy_of(live: Any) -> Model:
    return _built(lambda key: getattr(live, key, None), live.policy.state_dict())


def read_model(path: Path) -> Model:
    try:
        with zipfile.ZipFile(path) as archive:
            data, content = json.loads(archive.read("data")), archive.read("policy.pth")
        weights = torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
    except PermissionError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except Exception as error:  # zipfile, zlib, json and torch each raise errors of their own.
        raise InputError(f"{path} is damaged, or is not a MaskablePPO model") from error

    def unpickled(key: str) -> Any:
        value = data.get(key)
        pickled = isinstance(value, dict) and value.get(":serialized:")
        return pickle.loads(base64.b64decode(pickled)) if pickled else value

    look_in(beside=path)
    try:
        return _built(unpickled, weights)
    except ModuleNotFoundError as error:
        raise InputError(
            f"{path} needs the module {error.name}, which is not installed, in the current "
            "folder or beside the file"
        ) from error
    except Exception as error:  # It is the user's code, which can raise anything.
        raise InputError(
            f"cannot build the network in {path}: {type(error).__name__}: {error}"
        ) from error


def _built(item: Callable[[str], Any], weights: Mapping[str, Any]) -> Model:
    spaces = item("observation_space"), item("action_space")
    options = {k: v for k, v in (item("policy_kwargs") or {}).items() if k != "device"}
    with torch.random.fork_rng(devices=[]):
        network = item("policy_class")(*spaces, lambda _: 0.0, **options)
    network.load_state_dict(weights)
    network.set_training_mode(False)
    normalised = item("_last_original_obs") is not None
    return Model(network, item("_last_obs"), normalised, tuple(item("fourkind_players") or ()))
