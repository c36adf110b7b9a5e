"""A network that was trained elsewhere, as a policy file."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from fourkind_env import compact
from fourkind_env.support.errors import InputError
from fourkind_env.support.files import write_atomically

from .architecture import COMPACT
from .policy_file import Policy, checked_architecture, checked_weights, serialize_policy


def save_policy(
    path: str | os.PathLike[str], arrays: Sequence[ArrayLike], players: int = 2
) -> None:
    """Write a ReLU network on ``FourKindCompact-v0`` as a ``policy.npz``. No file is overwritten.

    ``arrays`` are each layer's weight and then its bias, as in the ``state_dict()`` of a torch
    ``Sequential``. The hidden layers have one width. The last gives the logits, and maybe a value.
    """
    given, target = [np.asarray(array, dtype=np.float32) for array in arrays], Path(path)
    if len(given) < 4 or len(given) % 2 or not all(array.ndim for array in given):
        raise InputError("a policy needs a weight and a bias for each of two or more layers")
    size = {"kind": COMPACT, "width": len(given[0]), "depth": len(given) // 2 - 1, "seats": players}
    architecture = checked_architecture(size)
    if len(given[-1]) == compact.shape(players)[1]:  # Playing needs no value.
        given[-2:] = (np.concatenate([array, np.zeros_like(array[:1])]) for array in given[-2:])
    names = [f"{layer}.{part}" for layer in architecture.shapes() for part in ("weight", "bias")]
    weights = checked_weights(dict(zip(names, given, strict=True)), architecture)

    def require_new() -> None:
        if target.exists():
            raise InputError(f"{target} exists already")

    write_atomically(
        target, serialize_policy(Policy(architecture, weights, (players,))), require_new
    )
