"""Making the random choices of a bot's process repeat, whether or not the bot seeds them."""

import importlib
import random
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

import numpy as np

# For every entry and contest. One that followed from the contest's seed would give the deals away.
BOTS_SEED = 4


def seed_this_process() -> None:
    """Seed the global generators, and every one that is later made without a seed."""
    importlib.import_module("tempfile")  # It keeps the real Random, so that its names differ.
    random.seed(BOTS_SEED)
    np.random.seed(BOTS_SEED)  # noqa: NPY002
    # NumPy's generators and fourkind's own take their fresh seeds from here, through `secrets`.
    vars(random).update(_urandom=random.Random(BOTS_SEED).randbytes, Random=_SeededRandom)
    sys.meta_path.insert(0, _TorchSeeder())


class _SeededRandom(random.Random):
    def seed(self, a: Any = None, version: int = 2) -> None:
        super().seed(random.SystemRandom().getrandbits(64) if a is None else a, version)


class _TorchSeeder:
    """An import hook that seeds torch as soon as it is imported, however late that is."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "torch" else None
        if spec and spec.loader:
            run_module = spec.loader.exec_module

            def run_and_seed(torch: ModuleType) -> None:
                run_module(torch)
                torch.manual_seed(BOTS_SEED)

            vars(spec.loader)["exec_module"] = run_and_seed
        return spec
