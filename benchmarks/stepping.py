"""Workloads that step environments through their public interfaces.

A step is one decision of the first seat, with its observation, its mask and the rivals' replies.
Actions are worked out beforehand and replayed under the same seed, so only the environment is
timed. In ours the learner plays as ``greedy`` does.
"""

import copy
from typing import Any

import gymnasium
import numpy as np
from timing import Workload

from fourkind_agents import load_agent
from fourkind_env import compact
from fourkind_env.layout import OBSERVATION_SIZE, Actions, Masks, Observations
from fourkind_env.selfplay import SelfPlayEnv

ENV = "fourkind_env:FourKind-v0"
COMPACT = "fourkind_env:FourKindCompact-v0"
_SETTLING = 60  # steps, after which the tables no longer move in time with each other


def _translate(name: str, actions: Actions, observations: Observations, masks: Masks) -> Actions:
    """``FourKind-v0``'s actions as this environment names them."""
    if name == ENV:
        return actions
    return np.asarray((compact.encode(observations, masks)[2] == actions[:, None]).argmax(axis=1))


def _replay(env: gymnasium.Env[Any, Any], actions: list[int]) -> Workload:
    def run() -> int:
        env.reset(seed=0)
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return len(actions)

    return run


def one_table(name: str = ENV, steps: int = 40_000) -> Workload:
    env, learner = gymnasium.make(ENV, on_illegal="raise"), load_agent("greedy", 0)
    observation, info = env.reset(seed=0)
    actions = []
    for _ in range(steps):
        position = observation[None], info["action_mask"][None]
        action = learner.act(*position)
        actions.append(int(_translate(name, action, *position)[0]))
        observation, _, terminated, truncated, info = env.step(action[0])
        if terminated or truncated:
            observation, info = env.reset()
    return _replay(gymnasium.make(name, on_illegal="raise"), actions)


def one_cartpole(steps: int = 40_000) -> Workload:
    actions = np.random.default_rng(0).integers(2, size=steps).tolist()
    return _replay(gymnasium.make("CartPole-v1"), actions)


def many_tables(
    count: int = 1024, steps: int = 1000, name: str = ENV, **arguments: Any
) -> Workload:
    """The vector env. A step that only resets its table is timed, but not counted."""
    envs, learner = gymnasium.make_vec(ENV, count, **arguments), load_agent("greedy", 0)
    observations, info = envs.reset(seed=0)
    timed = gymnasium.make_vec(name, count, **arguments)
    timed.reset(seed=0)
    script: list[Any] = []
    decisions, ended = 0, np.zeros(count, dtype=bool)
    for step in range(-_SETTLING, steps):
        if step == 0:
            start, script, decisions = copy.deepcopy(timed), [], 0
        actions = learner.act(observations, info["action_mask"])
        script.append(_translate(name, actions, observations, info["action_mask"]))
        if step < 0:
            timed.step(script[-1])
        decisions += count - int(ended.sum())
        observations, _, terminated, truncated, info = envs.step(actions)
        ended = terminated | truncated
    return _replay_from(start, script, decisions)


def self_play(count: int = 1024, steps: int = 1000) -> Workload:
    """``SelfPlayEnv`` in the compact view. The second seat's moves are timed, but not counted."""
    raw, learner, script = SelfPlayEnv(count), load_agent("greedy", 0), []
    observations, info = raw.reset(seed=0)
    decisions = []
    for _ in range(_SETTLING + steps):
        decisions.append(int((info["seat"] == 0).sum()))
        actions = learner.act(observations, info["action_mask"])
        script.append(_translate(COMPACT, actions, observations, info["action_mask"]))
        observations, *_, info = raw.step(actions)
    start = SelfPlayEnv(count, compact=True)
    start.reset(seed=0)
    for actions in script[:_SETTLING]:
        start.step(actions)
    return _replay_from(start, script[_SETTLING:], sum(decisions[_SETTLING:]))


def _replay_from(start: Any, script: list[Actions], decisions: int) -> Workload:
    """Each run begins with a copy of ``start``'s tables. Copying its spaces too would be slow."""

    def run() -> int:
        again = copy.copy(start)
        again.tables = copy.deepcopy(start.tables)
        for actions in script:
            _ = again.step(actions)  # Held, as a caller would, while the next arrays are made.
        return decisions

    return run


def many_cartpoles(count: int = 1024, steps: int = 1000) -> Workload:
    envs = gymnasium.make_vec("CartPole-v1", count, vectorization_mode="vector_entry_point")
    script = np.random.default_rng(0).integers(2, size=(steps, count))
    envs.reset(seed=0)

    def run() -> int:
        for actions in script:
            _ = envs.step(actions)
        return count * steps

    return run


def writing_observations(count: int = 1024, steps: int = 2000) -> Workload:
    """The physical limit: filling fresh arrays of that size, and nothing else."""

    def run() -> int:
        for _ in range(steps):
            observations = np.empty((count, OBSERVATION_SIZE), dtype=np.float32)
            observations.view(np.uint8).fill(0)
        return count * steps

    return run
