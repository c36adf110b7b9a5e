"""The shipped policy files: for each name, one for each table size."""

import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np

from fourkind_env.layout import Floats, Observations
from fourkind_env.model.positions import table_sizes

from ..network import Network
from ..policy_file import load_policy

_SHARED = dict.fromkeys(["grandmaster1", "legend1"], "master1")  # Alone, it is all but perfect.


def shipped_file(name: str, players: int) -> Path:
    stem = f"{name}{players}"
    return Path(__file__).with_name(f"{_SHARED.get(stem, stem)}.npz")


@functools.cache
def shipped_network(name: str, players: int) -> Network:
    return Network(load_policy(shipped_file(name, players)))


def for_each_table_size(
    name: str, run: Callable[[Network, Observations], Floats], observations: Observations
) -> Floats:
    """Run each position through the network of this name for its table's size."""
    sizes = table_sizes(observations)
    present = np.flatnonzero(np.bincount(sizes)).tolist() or [2]
    if len(present) == 1:
        return run(shipped_network(name, present[0]), observations)
    results = [run(shipped_network(name, size), observations[sizes == size]) for size in present]
    return np.concatenate(results)[sizes.argsort(kind="stable").argsort()]
