"""The snapshots that self-play keeps, so that the learner stays good against its old styles."""

from collections.abc import Callable

import numpy as np

from ..bots.stochastic import NetworkAgent
from ..networks.network import Network
from ..networks.policy_file import Policy, load_policy, serialize_policy
from ..runs.opening import Run
from ..runs.settings import SELF

SNAPSHOTS = 40


class Pool:
    """Policy files named by their step count. Any from after the checkpoint are dropped."""

    def __init__(self, run: Run, now: Policy, rng: np.random.Generator) -> None:
        self.past = NetworkAgent(now, "a past snapshot")
        self._run, self._rng = run, rng
        self._snapshots: list[Network] = []
        for path in sorted(run.folder.pool.glob("[0-9]*.npz")):
            snapshot = load_policy(path)
            if snapshot.steps <= now.steps:
                self._snapshots.append(Network(snapshot))
            else:
                path.unlink()

    def before_rollout(self, steps: int, snapshot_at: Callable[[int], Policy]) -> None:
        """Take a snapshot if one is due, and let ``past`` play one of them all."""
        folder, settings = self._run.folder, self._run.settings
        if SELF not in settings.opponent:
            return
        latest = self._snapshots[-1].policy.steps if self._snapshots else None
        if latest is None or steps - latest >= settings.steps / SNAPSHOTS:
            snapshot = snapshot_at(steps)
            folder.write(folder.pool / f"{steps:014d}.npz", serialize_policy(snapshot))
            self._snapshots.append(Network(snapshot))
        self.past.network = self._snapshots[self._rng.integers(len(self._snapshots))]
