"""The tables at which ``fourkind train`` learns: a mix of opponents, and self-play."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fourkind_env.batch.agent import Agent
from fourkind_env.batch.tables import LEARNER, Indices
from fourkind_env.layout import Actions, Observations
from fourkind_env.selfplay import SelfPlayEnv
from fourkind_env.support.seeds import derive_seed

from ..bots.loading import load_for_table
from ..networks.architecture import COMPACT
from ..runs.settings import SELF, Settings

MIXED = "mixed tables"


class Outcome(NamedTuple):
    rewards: NDArray[np.float64]  # by table and seat
    ended: NDArray[np.bool_]


class _WithBots(SelfPlayEnv):
    def seat(self, bot: Agent, seat: int, where: Indices, name: str = "") -> None:
        """Before the first reset, give a seat at these tables to a bot. It plays within steps."""
        self._tables.seat(bot, seat, where, name)

    def _last_views(self, ended: Indices) -> dict[str, Any]:
        return {}  # No game that has ended is valued, and these would take a sixth of a step.


class League:
    """Shares its tables equally among the run's opponents.

    The learner plays, and learns from, every ``self`` seat: a step is the move of whichever of its
    seats is next. Some ``self`` tables face ``past`` instead. At a mixed table, each rival seat
    draws its own opponent. A game that is cut off counts as over: nearly all are deadlocks.
    """

    def __init__(self, settings: Settings, past: Agent, seed: int) -> None:
        self._settings = settings
        self._env = _WithBots(
            settings.num_envs,
            settings.players,
            settings.max_rounds,
            compact=settings.policy == COMPACT,
        )
        self._seat(past, seed)
        self._games = np.zeros(settings.num_envs)  # at each table, since the last scores
        self._points = np.zeros(settings.num_envs)
        self._show(*self._env.reset(seed=derive_seed(seed, "training tables")))

    def step(self, actions: Actions) -> Outcome:
        """Make the moves. Where a game ends, the next has begun when this returns."""
        observations, rewards, terminated, truncated, info = self._env.step(actions)
        self._show(observations, info)
        ended = terminated | truncated
        if final := info.get("final_info"):
            alone = self._settings.players == 1
            self._games += ended
            self._points += final["turns"] if alone else final["winner"] == LEARNER
            rewards[truncated] -= self._settings.unfinished_cost
        return Outcome(rewards, ended)

    def close(self) -> None:
        self._env.close()

    def take_scores(self) -> dict[str, float]:
        """Seat 0's share of wins against each opponent since the last call; alone, its turns."""
        scores = {
            label: float(self._points[self._labels == label].sum() / games)
            for label in dict.fromkeys(self._labels.tolist())
            if (games := self._games[self._labels == label].sum())
        }
        self._games[:] = self._points[:] = 0
        return scores

    def _show(self, observations: Observations, info: dict[str, Any]) -> None:
        self.observations, self.masks = observations, info["action_mask"]
        self.actors = info["seat"].astype(np.int8)  # the seat that is to move at each table

    def _seat(self, past: Agent, seed: int) -> None:
        settings, rng = self._settings, np.random.default_rng(seed)
        self._labels = np.resize(np.array(settings.opponent, dtype=object), settings.num_envs)
        seats = np.repeat(self._labels[:, None], settings.players, axis=1)
        mixed = slice(settings.num_envs - round(settings.mixed_share * settings.num_envs), None)
        seats[mixed] = rng.choice(settings.opponent, seats[mixed].shape)
        self._labels[mixed] = MIXED
        for spec in settings.rivals:
            bot = load_for_table(spec, settings.players, seed)
            for seat in range(1, settings.players):
                self._env.seat(bot, seat, np.flatnonzero(seats[:, seat] == spec), spec)
        own = np.flatnonzero(self._labels == SELF)
        if facing_past := round(settings.past_share * len(own)):
            for seat in range(1, settings.players):
                self._env.seat(past, seat, own[:facing_past])
