"""The environment in which ``fourkind train`` learns: a mix of opponents, and self-play."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fourkind_env.batch.agent import Agent
from fourkind_env.batch.tables import LEARNER, Indices
from fourkind_env.layout import Actions, Observations
from fourkind_env.selfplay import SelfPlayEnv
from fourkind_env.support.seeds import derive_seed

from ..bots.specs import parse_spec
from ..networks.architecture import COMPACT
from ..runs.recipes import SELF
from ..runs.settings import Settings

MIXED = "mixed tables"  # their name in the logs


class Feedback(NamedTuple):
    rewards: NDArray[np.float64]  # by table and seat
    ended: NDArray[np.bool_]


class _WithBots(SelfPlayEnv):
    def seat(self, bot: Agent, seat: int, where: Indices, name: str = "") -> None:
        """Before the first reset, give a seat at these tables to a bot. It plays within steps."""
        self._tables.seat(bot, seat, where, name)

    def _last_views(self, ended: Indices) -> dict[str, Any]:
        return {}  # No game that has ended is valued, and these would take a sixth of a step.


class TrainingEnv:
    """A ``SelfPlayEnv`` whose tables are shared equally among the run's opponents.

    The learner plays, and learns from, every ``self`` seat: a step is the move of whichever of its
    seats is next. Some ``self`` tables face ``snapshot`` instead. At a mixed table, each rival seat
    draws its own opponent. A game that is cut off counts as over: nearly all are deadlocks.

    Attributes:
        observations, masks, seats: What the seat to move sees at each table, and which seat it is.
    """

    def __init__(self, settings: Settings, snapshot: Agent, seed: int) -> None:
        self._settings = settings
        self._env = _WithBots(
            settings.num_envs,
            settings.players,
            settings.max_rounds,
            compact=settings.policy == COMPACT,
        )
        self._seat_opponents(snapshot, seed)
        # At each table since the last ``take_means``: the games, and their wins or, alone, turns.
        self._games = np.zeros(settings.num_envs)
        self._totals = np.zeros(settings.num_envs)
        self._observe(*self._env.reset(seed=derive_seed(seed, "training tables")))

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

    def _seat_opponents(self, snapshot: Agent, seed: int) -> None:
        settings, rng = self._settings, np.random.default_rng(seed)
        labels = np.resize(np.array(settings.opponent, dtype=object), settings.num_envs)
        seats = np.repeat(labels[:, None], settings.players, axis=1)
        mixed = slice(settings.num_envs - round(settings.mixed_share * settings.num_envs), None)
        seats[mixed] = rng.choice(settings.opponent, seats[mixed].shape)
        labels[mixed] = MIXED
        self._tables_by_label = {
            label: np.flatnonzero(labels == label) for label in dict.fromkeys(labels.tolist())
        }
        for spec in settings.rivals:
            bot = parse_spec(spec).load(seed, players=settings.players)
            for seat in range(1, settings.players):
                self._env.seat(bot, seat, np.flatnonzero(seats[:, seat] == spec), spec)
        own = np.flatnonzero(labels == SELF)
        if facing_snapshot := round(settings.past_share * len(own)):
            for seat in range(1, settings.players):
                self._env.seat(snapshot, seat, own[:facing_snapshot])
