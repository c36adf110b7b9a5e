"""The environment in which ``fourkind train`` learns: a mix of opponents, and self-play."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fourkind_env.batch.agent import Agent
from fourkind_env.batch.opponents import SELF
from fourkind_env.batch.tables import LEARNER
from fourkind_env.layout import Actions, Observations
from fourkind_env.selfplay import SelfPlayEnv
from fourkind_env.support.seeds import derive_seed

from ..networks.architecture import COMPACT
from ..runs.settings import Settings

MIXED = "mixed tables"  # their name in the logs


class Feedback(NamedTuple):
    rewards: NDArray[np.float64]  # by table and seat
    ended: NDArray[np.bool_]


class TrainingEnv:
    """A ``SelfPlayEnv`` whose tables are shared equally among the run's opponents.

    The learner plays, and learns from, every ``self`` seat: a step is the move of whichever of its
    seats is next. Some ``self`` tables face ``snapshot`` instead. At a mixed table, each rival seat
    draws its own opponent at each deal. A game that is cut off counts as over: nearly all are
    deadlocks.

    Attributes:
        observations, masks, seats: What the seat to move sees at each table, and which seat it is.
    """

    def __init__(self, settings: Settings, snapshot: Agent, seed: int) -> None:
        self._settings = settings
        self._env = SelfPlayEnv(
            settings.num_envs,
            settings.players,
            settings.max_rounds,
            compact=settings.policy == COMPACT,
            final_obs=False,  # No game that has ended is valued.
        )
        seed = derive_seed(seed, "training tables")
        self._env.reset(seed=seed)  # Bots that are loaded from now on get their seeds from this.
        self._tables_by_label = self._seat_opponents(snapshot)
        # At each table since the last ``take_means``: the games, and their wins or, alone, turns.
        self._games = np.zeros(settings.num_envs)
        self._totals = np.zeros(settings.num_envs)
        self._observe(*self._env.reset(seed=seed))

    def step(self, actions: Actions) -> Feedback:
        """Make the moves. Where a game ends, the next has begun when this returns."""
        observations, rewards, terminated, truncated, info = self._env.step(actions)
        self._observe(observations, info)
        ended = terminated | truncated
        if final := info.get("final_info"):
            alone = self._settings.players == 1
            self._games += ended
            self._totals += final["turns"] if alone else final["winner"] == LEARNER
            rewards[truncated] -= self._settings.unfinished_cost
        return Feedback(rewards, ended)

    def close(self) -> None:
        self._env.close()

    def take_means(self) -> dict[str, float]:
        """Seat 0's share of wins against each opponent since the last call; alone, its turns."""
        means = {
            label: float(self._totals[tables].sum() / games)
            for label, tables in self._tables_by_label.items()
            if (games := self._games[tables].sum())
        }
        self._games[:] = self._totals[:] = 0
        return means

    def _observe(self, observations: Observations, info: dict[str, Any]) -> None:
        self.observations, self.masks = observations, info["action_mask"]
        self.seats = info["seat"].astype(np.int8)

    def _seat_opponents(self, snapshot: Agent) -> dict[str, NDArray[np.int64]]:
        """Share out the tables, and return them under their opponents' names in the logs."""
        settings = self._settings
        labels = np.resize(np.array(settings.opponent, dtype=object), settings.num_envs)
        labels[settings.num_envs - round(settings.mixed_share * settings.num_envs) :] = MIXED
        tables_by_label = {
            label: np.flatnonzero(labels == label) for label in dict.fromkeys(labels)
        }
        for label, tables in tables_by_label.items():
            self._env.set_opponents(Counter(settings.opponent) if label == MIXED else label, tables)
        own = np.flatnonzero(labels == SELF)
        if facing_snapshot := round(settings.past_share * len(own)):
            self._env.set_opponents(snapshot, own[:facing_snapshot])
        return tables_by_label
