"""The snapshots that self-play keeps, so that the learner stays good against its old styles."""

from collections.abc import Callable

import numpy as np

from fourkind_env.batch.opponents import SELF

from ..bots.stochastic import NetworkAgent
from ..networks.network import Network
from ..networks.policy_file import Policy, load_policy, serialize_policy
from ..runs.run import Run

SNAPSHOTS_PER_RUN = 40


class Snapshots:
    """Policy files named by their step count. Any from after the checkpoint are dropped.

    Attributes:
        bot: The opponent that plays one of them in each rollout.
    """

    def __init__(self, run: Run, current: Policy, rng: np.random.Generator) -> None:
        self.bot = NetworkAgent(Network(current), "a past snapshot")
        self._run, self._rng = run, rng
        self._networks: list[Network] = []
        for path in sorted(run.folder.snapshots.glob("[0-9]*.npz")):
            snapshot = load_policy(path)
            if snapshot.steps <= current.steps:
                self._networks.append(Network(snapshot))
            else:
                path.unlink()

    def prepare_rollout(self, steps: int, export_policy: Callable[[int], Policy]) -> None:
        """Take a snapshot if one is due, and let ``bot`` play a random one of them all."""
        folder, settings = self._run.folder, self._run.settings
        if SELF not in settings.opponent:
            return
        latest = self._networks[-1].policy.steps if self._networks else None
        if latest is None or steps - latest >= settings.steps / SNAPSHOTS_PER_RUN:
            snapshot = export_policy(steps)
            folder.write(folder.snapshots / f"{steps:014d}.npz", serialize_policy(snapshot))
            self._networks.append(Network(snapshot))
        self.bot.network = self._networks[self._rng.integers(len(self._networks))]
