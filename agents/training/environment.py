"""The environment in which ``fourkind train`` learns: a mix of opponents, and self-play."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fourkind_env.batch.agent import Agent
from fourkind_env.batch.opponents import SELF
from fourkind_env.engine.episode import LEARNER
from fourkind_env.layout import DRAW, Actions, Flags, Observations
from fourkind_env.selfplay import SelfPlayEnv
from fourkind_env.support.seeds import derive_seed

from ..bots.specs import Bots
from ..networks.architecture import COMPACT
from ..networks.kernels import Floats
from ..runs.settings import Settings
from .central_critic import count_facts, facts_at

MIXED = "mixed tables"  # their name in the logs


class Feedback(NamedTuple):
    rewards: NDArray[np.float64]  # by table and seat
    ended: Flags


class TrainingEnv:
    """A ``SelfPlayEnv`` whose tables are shared equally among the run's opponents.

    The learner plays, and learns from, every ``self`` seat: a step is the move of whichever of its
    seats is next. Some ``self`` tables face ``snapshot`` instead. At a mixed table, each rival seat
    draws its own opponent at each deal. A game that is cut off counts as over: nearly all are
    deadlocks.

    Attributes:
        observations, masks, seats: What the seat to move sees at each table, and which seat it is.
        facts: What the critic knows there besides. For a plain critic, it has no columns.
    """

    def __init__(self, settings: Settings, bots: Bots, snapshot: Agent, seed: int) -> None:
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
        self._tables_by_label = self._seat_opponents(bots, snapshot)
        # At each table since the last ``take_means``: the games, and their wins or, alone, turns.
        self._games = np.zeros(settings.num_envs)
        self._totals = np.zeros(settings.num_envs)
        self._rounds = np.zeros(settings.num_envs)  # of the game in play
        self._kinds = np.empty(settings.num_envs, dtype=np.int64)
        for kind, tables in enumerate(self._tables_by_label.values()):
            self._kinds[tables] = kind
        self.facts: Floats = np.empty((settings.num_envs, count_facts(settings)), np.float32)
        self._observe(*self._env.reset(seed=seed), np.zeros(settings.num_envs, dtype=np.bool_))

    def step(self, actions: Actions) -> Feedback:
        """Make the moves. Where a game ends, the next has begun when this returns."""
        observations, rewards, terminated, truncated, info = self._env.step(actions)
        ended = terminated | truncated
        self._observe(observations, info, ended)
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

    def _observe(self, observations: Observations, info: dict[str, Any], ended: Flags) -> None:
        self.observations, self.masks = observations, info["action_mask"]
        self.seats = info["seat"].astype(np.int8)
        if count := self.facts.shape[1]:
            self._rounds[ended] = 0
            self._rounds += (self.seats == LEARNER) * self.masks[:, DRAW]
            elapsed = self._rounds / self._settings.max_rounds
            self.facts = facts_at(self._env.hands(), elapsed, self._kinds, count)

    def _seat_opponents(self, bots: Bots, snapshot: Agent) -> dict[str, NDArray[np.int64]]:
        """Share out the tables, and return them under their opponents' names in the logs."""
        settings = self._settings
        labels = np.resize(np.array(settings.opponent, dtype=object), settings.num_envs)
        labels[settings.num_envs - round(settings.mixed_share * settings.num_envs) :] = MIXED
        tables_by_label = {
            label: np.flatnonzero(labels == label) for label in dict.fromkeys(labels)
        }
        read = {spec: spec if spec == SELF else bots[spec] for spec in settings.opponent}
        opponents = [read[spec] for spec in settings.opponent]
        for label, tables in tables_by_label.items():
            self._env.set_opponents(Counter(opponents) if label == MIXED else read[label], tables)
        own = np.flatnonzero(labels == SELF)
        if facing_snapshot := round(settings.past_share * len(own)):
            self._env.set_opponents(snapshot, own[:facing_snapshot])
        return tables_by_label
