"""The tables at which ``fourkind train`` learns: a mix of opponents, and self-play."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fourkind_env.batch.agent import Agent
from fourkind_env.batch.episodes import Episodes
from fourkind_env.batch.tables import LEARNER
from fourkind_env.layout import Actions
from fourkind_env.support.seeds import state_for

from ..bots.loading import load_for_table
from ..networks.architecture import COMPACT
from ..runs.settings import SELF, Settings

MIXED = "mixed tables"


class Outcome(NamedTuple):
    rewards: NDArray[np.float64]  # by table and seat
    ended: NDArray[np.bool_]


class League:
    """Shares its tables equally among the run's opponents.

    The learner plays, and learns from, every ``self`` seat: a step is the move of whichever of its
    seats is next. Some ``self`` tables face ``past`` instead. At a mixed table, each rival seat
    draws its own opponent. A game that is cut off counts as over: nearly all are deadlocks.
    """

    def __init__(self, settings: Settings, past: Agent, seed: int) -> None:
        self._settings = settings
        self._tables = Episodes(
            settings.num_envs,
            settings.players,
            settings.max_rounds,
            compact=settings.policy == COMPACT,
            reward_every_seat=True,
        )
        self._seat(past, seed)
        self._games = np.zeros(settings.num_envs)  # at each table, since the last scores
        self._points = np.zeros(settings.num_envs)
        first = state_for(seed, "training tables")
        self.observations, self.masks, *_ = self._tables.reset(
            range(first, first + settings.num_envs)
        )

    @property
    def actors(self) -> NDArray[np.int8]:
        """The seat that is to move at each table."""
        return self._tables.seats_to_move

    def step(self, actions: Actions) -> Outcome:
        """Make the moves. Where a game ends, the next has begun when this returns."""
        report = self._tables.step(actions, strict=True)
        cost = self._settings.unfinished_cost * report.truncated[:, None]
        outcome, ended = Outcome(report.rewards - cost, report.done), report.ended
        alone = self._settings.players == 1
        points = self._tables.turns if alone else self._tables.winners == LEARNER
        self._games[ended] += 1
        self._points[ended] += points[ended]
        self._tables.restart(ended, report)
        self.observations, self.masks = report.observations, report.masks
        return outcome

    def close(self) -> None:
        self._tables.dismiss()

    def take_scores(self) -> dict[str, float]:
        """Seat 0's share of wins against each opponent since the last call; alone, its turns."""
        scores = {
            label: float(self._points[self._labels == label].sum() / games)
            for label in dict.fromkeys(self._labels.tolist())
            if (games := self._games[self._labels == label].sum())
        }
        self._games[:] = self._points[:] = 0
        return scores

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
                self._tables.seat(bot, seat, np.flatnonzero(seats[:, seat] == spec), spec)
        own = np.flatnonzero(self._labels == SELF)
        if facing_past := round(settings.past_share * len(own)):
            for seat in range(1, settings.players):
                self._tables.seat(past, seat, own[:facing_past])
