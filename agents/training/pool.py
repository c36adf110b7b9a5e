"""The snapshots that self-play keeps, so that the learner stays good against its old styles."""

from pathlib import Path

import numpy as np

from ..networks.policy_file import Policy, Weights, load_policy, save_policy


class Pool:
    """Policy files named by their step count. Any from after the checkpoint are dropped."""

    def __init__(self, folder: Path, steps: int, seed: int) -> None:
        self._folder = folder
        self._rng = np.random.default_rng(seed)
        self._snapshots: list[Policy] = []
        folder.mkdir(exist_ok=True)
        for path in sorted(folder.glob("[0-9]*.npz")):
            snapshot = load_policy(path)
            if snapshot.steps <= steps:
                self._snapshots.append(snapshot)
            else:
                path.unlink()

    @property
    def latest_steps(self) -> int | None:
        return self._snapshots[-1].steps if self._snapshots else None

    def add(self, snapshot: Policy) -> None:
        save_policy(snapshot, self._folder / f"{snapshot.steps:014d}.npz")
        self._snapshots.append(snapshot)

    def sample(self) -> Weights:
        return self._snapshots[self._rng.integers(len(self._snapshots))].weights
