"""Playing a rollout, with a trajectory for each seat that the learner has."""

from typing import NamedTuple

import numpy as np

from fourkind_env.layout import Actions, Masks, Observations

from ..networks.kernels import Floats, probabilities_of, sample_actions
from ..runs.settings import Settings
from . import kernels
from .central_critic import critic_values
from .environment import TrainingEnv
from .passes import Forward


class DivergenceError(ArithmeticError):
    """The network's numbers have grown beyond all use."""


class Rollout(NamedTuple):
    """What PPO learns from, with a row for each move, in random order."""

    observations: Observations
    facts: Floats  # for a central critic
    masks: Masks
    actions: Actions
    probabilities: Floats  # of those actions
    advantages: Floats
    returns: Floats


class RolloutCollector:
    """Plays rollouts. It reuses its arrays, so a rollout lasts until the next is collected.

    Attributes:
        rows: By step and table, the row of the last rollout that has that move.
    """

    def __init__(self, env: TrainingEnv, settings: Settings, rng: np.random.Generator) -> None:
        self._env, self._settings, self._rng = env, settings, rng
        shape = (settings.n_steps, settings.num_envs)
        features = env.observations.shape[1]
        self._observations = np.empty((settings.rollout_size, features), dtype=np.float32)
        self._facts = np.empty((*shape, env.facts.shape[1]), dtype=np.float32)
        self._masks = np.empty((*shape, env.masks.shape[1]), dtype=np.int8)
        self._actions = np.empty(shape, dtype=np.int64)
        self._probabilities = np.empty(shape, dtype=np.float32)
        self._rewards = np.empty((*shape, settings.players), dtype=np.float32)
        self._ended = np.empty(shape, dtype=np.bool_)
        # These two have a row more, for the position after the last move.
        self._seats = np.empty((settings.n_steps + 1, settings.num_envs), dtype=np.int8)
        self._values = np.empty(self._seats.shape, dtype=np.float32)

    def collect(self, forward: Forward) -> Rollout:
        """Play ``n_steps`` moves at each table."""
        env, settings = self._env, self._settings
        tables = np.arange(settings.num_envs)
        # Observations go straight to their rows, since they are the bulk of all the copying.
        order = self._rng.permutation(settings.rollout_size)
        self.rows = np.empty(self._actions.shape, dtype=np.int64)
        self.rows.put(order, np.arange(len(order)))
        for step in range(settings.n_steps):
            outputs = self._evaluate(forward, step)
            self._observations[self.rows[step]], self._masks[step] = env.observations, env.masks
            self._facts[step] = env.facts
            probabilities = probabilities_of(outputs, env.masks)
            self._actions[step] = actions = sample_actions(probabilities, self._rng)
            self._probabilities[step] = probabilities[tables, actions]
            self._rewards[step], self._ended[step] = env.step(actions)
        self._evaluate(forward, settings.n_steps)

        advantages = np.empty(self._actions.shape, dtype=np.float32)
        trajectories = self._seats, self._values, self._rewards, self._ended
        kernels.seat_advantages(*trajectories, settings.gamma, settings.gae_lambda, advantages)
        return Rollout(
            observations=self._observations,
            facts=np.concatenate(self._facts).take(order, axis=0),
            masks=np.concatenate(self._masks).take(order, axis=0),
            actions=self._actions.take(order),
            probabilities=self._probabilities.take(order),
            advantages=advantages.take(order),
            returns=(advantages + self._values[:-1]).take(order),
        )

    def _evaluate(self, forward: Forward, step: int) -> Floats:
        """The network's outputs for the current positions, whose seats and values it notes."""
        outputs = forward(self._env.observations)
        if not np.isfinite(outputs).all():
            raise DivergenceError
        self._seats[step] = self._env.seats
        self._values[step] = critic_values(outputs, self._env.facts)
        return outputs
