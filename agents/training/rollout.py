"""Playing a rollout, with a trajectory for each seat that the learner has."""

from typing import NamedTuple

import numpy as np

from fourkind_env.layout import Actions, Masks, Observations

from ..networks.kernels import Floats
from ..networks.softmax import probabilities_of, sample_actions
from ..runs.settings import Settings
from . import kernels
from .league import League
from .passes import Forward


class Diverged(ArithmeticError):
    """The network's numbers have grown beyond all use."""


class Rollout(NamedTuple):
    """One row for each move."""

    observations: Observations
    masks: Masks
    actions: Actions
    probabilities: Floats  # of those actions
    advantages: Floats
    returns: Floats


class Collector:
    """It keeps its storage, so a rollout lasts until the next is collected."""

    def __init__(self, league: League, settings: Settings, rng: np.random.Generator) -> None:
        self._league, self._settings, self._rng = league, settings, rng
        shape = (settings.n_steps, settings.num_envs)
        self._observations = np.empty((*shape, league.observations.shape[1]), dtype=np.float32)
        self._masks = np.empty((*shape, league.masks.shape[1]), dtype=np.int8)

    def collect(self, forward: Forward) -> Rollout:
        league, settings = self._league, self._settings
        actors, values, moves = [], [], []
        for step in range(settings.n_steps + 1):
            outputs = forward(league.observations)
            if not np.isfinite(outputs).all():
                raise Diverged
            actors.append(league.actors)
            values.append(outputs[:, -1])
            if step < settings.n_steps:  # The position after the last move only gives a value.
                self._observations[step], self._masks[step] = league.observations, league.masks
                chances = probabilities_of(outputs, league.masks)
                chosen = sample_actions(chances, self._rng)
                moves.append(
                    (chosen, chances[np.arange(len(chosen)), chosen], *league.step(chosen))
                )

        actions, probabilities, rewards, ended = map(np.array, zip(*moves, strict=True))
        advantages = np.empty(actions.shape, dtype=np.float32)
        course = np.array(actors), np.array(values), rewards.astype(np.float32), ended
        kernels.seat_advantages(*course, settings.gamma, settings.gae_lambda, advantages)
        returns = advantages + course[1][:-1]
        columns = self._observations, self._masks, actions, probabilities, advantages, returns
        return Rollout._make(column.reshape(-1, *column.shape[2:]) for column in columns)
