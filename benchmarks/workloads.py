"""Work to be timed, and the positions and games that benchmarks share.

A step is one decision of the first seat, with its observation, its mask and the rivals' replies.
Actions are worked out beforehand and replayed under the same seed, so only the environment is
timed. In ours the learner plays as ``greedy`` does.
"""

import copy
import random
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from timing import Workload

from fourkind_agents import load_agent, move_values
from fourkind_agents.bots.lookahead import playouts
from fourkind_agents.bots.specs import Bots
from fourkind_agents.playing.controller import deal_record
from fourkind_env import compact
from fourkind_env.batch.seats import Seat
from fourkind_env.batch.tables import Tables
from fourkind_env.game import play_move
from fourkind_env.layout import OBSERVATION_SIZE, Actions, Masks, Observations
from fourkind_env.records import Record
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


def one_table(name: str = ENV, steps: int = 40_000, opponents: str = "greedy") -> Workload:
    make = partial(gymnasium.make, opponents=opponents, on_illegal="raise")
    env, learner = make(ENV), load_agent("greedy", 0)
    observation, info = env.reset(seed=0)
    actions = []
    for _ in range(steps):
        position = observation[None], info["action_mask"][None]
        action = learner.act(*position)
        actions.append(int(_translate(name, action, *position)[0]))
        observation, _, terminated, truncated, info = env.step(action[0])
        if terminated or truncated:
            observation, info = env.reset()
    return _replay(make(name), actions)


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


def sb3_tables(count: int = 1024, steps: int = 1000) -> Workload:
    """``FourKindVecEnv`` in the compact view."""
    from fourkind_agents.training import FourKindVecEnv

    raw, timed = FourKindVecEnv(count), FourKindVecEnv(count, compact=True)
    for envs in (timed, raw):
        envs.seed(0)
        observations: Any = envs.reset()
    learner, script = load_agent("greedy", 0), []
    for _ in range(_SETTLING + steps):
        actions = learner.act(observations, raw.action_masks())
        script.append(_translate(COMPACT, actions, observations, raw.action_masks()))
        observations = raw.step(actions)[0]
    for actions in script[:_SETTLING]:
        timed.step(actions)
    start = timed._envs.tables

    def run() -> int:
        timed._envs.tables = copy.deepcopy(start)
        for actions in script[_SETTLING:]:
            _ = timed.step(actions), timed.action_masks()
        return count * steps

    return run


def pettingzoo(steps: int) -> Workload:
    """Random moves, of which every seat's count."""
    from fourkind_env import aec

    env = aec.env()

    def run() -> int:
        rng = random.Random(0)
        env.reset(seed=0)
        for _ in range(steps):
            seen, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.reset()
            else:
                env.step(rng.choice(seen["action_mask"].nonzero()[0]))
        return steps

    return run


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


# Looking ahead. Its steps are any seat's moves.


MOVES_PER_TURN = 2  # with two players


def engine_alone(games: int = 4_096) -> Workload:
    """Whole games among heuristics, with nothing shown to anybody."""
    tables = Tables(games, 2, 100)
    for seat in range(2):
        tables.seat(Seat(load_agent("counter")), seat)
    tables.play(range(games))

    def run() -> int:
        tables.play_again(games)
        return MOVES_PER_TURN * int(tables.turns.sum())

    return run


def valuing_moves(samples: int = 64) -> Workload:
    """``move_values`` on some 300 positions from real games."""
    observations, masks = positions_of("counter", 2, "counter", 60)
    observations, masks = observations[::97].copy(), masks[::97].copy()
    batches = playouts(observations, masks, load_agent("counter"), samples, 100, seed=0)
    moves = MOVES_PER_TURN * sum(int(games.turns.sum()) for games in batches)

    def run() -> int:
        move_values(observations, masks, "counter", samples, seed=0)
        return moves

    return run


# Positions and games.


def positions_of(
    name: str, players: int, opponent: str, steps: int = 200
) -> tuple[Observations, Masks]:
    """What a bot meets in real games."""
    envs = gymnasium.make_vec(
        ENV,
        512,
        num_players=players,
        opponents=opponent,
        autoreset_mode="SameStep",
    )
    bot, seen = load_agent(name, 0), []
    observations, info = envs.reset(seed=0)
    for _ in range(steps):
        seen.append((observations, info["action_mask"]))
        observations, *_, info = envs.step(bot.act(*seen[-1]))
    return np.concatenate([pair[0] for pair in seen]), np.concatenate([pair[1] for pair in seen])


def long_game(players: int, rounds: int, seed: int = 0) -> Record:
    """The first rounds of the first game among masters that lasts so long."""
    bot = load_agent("master", seed)
    while True:
        record = deal_record(Bots(), ("master",) * (players - 1), seed=(seed := seed + 1))
        game = record.deal()
        while game.winner is None:
            action = bot.act(game.observation()[None], game.action_mask()[None])[0]
            record.moves.append(play_move(game, int(action)))
            if game.turns == rounds * players:
                return record
