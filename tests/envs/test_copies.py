"""Copies of games, environments and bots go on as the original would, and share nothing with it."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from helpers import COMPACT, ENV, ROOT, SAMPLES, assert_same, batch_of_positions

import fourkind_env.aec
from fourkind_agents import load_agent
from fourkind_agents.training import FourKindVecEnv
from fourkind_env import Game
from fourkind_env.selfplay import SelfPlayEnv


def through_frozen_memory(thing):
    """As Ray and joblib hand things over. Every use checks that the pickle is still unchanged."""
    buffers = []
    data = pickle.dumps(thing, 5, buffer_callback=buffers.append)
    frozen = [bytes(buffer.raw()) for buffer in buffers]
    spare = [bytearray(block) for block in frozen]
    return pickle.loads(data, buffers=frozen), lambda: frozen == spare


def assert_copies_go_on_alike(thing, go_on):
    buffers = []
    shared = pickle.loads(pickle.dumps(thing, 5, buffer_callback=buffers.append), buffers=buffers)
    frozen, is_unchanged = through_frozen_memory(thing)
    copies = [copy.deepcopy(thing), pickle.loads(pickle.dumps(thing)), shared, frozen]
    futures = [go_on(each) for each in copies]
    expected = go_on(thing)
    for future in futures:
        assert_same(future, expected)
    assert is_unchanged()


@pytest.fixture(scope="module")
def live_model():
    from sb3_contrib import MaskablePPO

    env = FourKindVecEnv(4, compact=True)
    return MaskablePPO("MlpPolicy", env, n_steps=4, batch_size=16, verbose=1).learn(16)


@pytest.fixture(params=["blocker", "master", "champion", "level2", "file", "memory", "live", "mix"])
def opponents(request, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    if request.param in ("live", "mix"):
        model = request.getfixturevalue("live_model")
        return model if request.param == "live" else [model]
    others = {"file": SAMPLES / "run-v1", "memory": "examples.memory_bot:Impatient"}
    return others.get(request.param, request.param)


def test_a_game():
    def go_on(game):
        while game.reshuffles < 2:
            game.apply(game.action_mask().argmax())
        return str(game), game.observation()

    game = Game(3, seed=0)
    twins = game.copy(), copy.copy(game)
    assert_copies_go_on_alike(game, go_on)
    for twin in twins:
        assert twin.turns == 0
        assert_same(go_on(twin), go_on(game))


def test_a_single_env_with_its_wrappers_spec_and_live_game(opponents):
    env = gymnasium.make(COMPACT, opponents=opponents)
    env.reset(seed=0)
    assert env.spec.id == "FourKindCompact-v0"

    def go_on(pair):
        env, game = pair
        env.step(0)
        assert game.discards_owed == 1
        for _ in range(20):
            if any(env.step(env.unwrapped.action_masks().argmax())[2:4]):
                env.reset()
        return env.reset(), game.observation()

    assert_copies_go_on_alike((env, env.unwrapped.game), go_on)
    assert env.unwrapped.opponents is opponents


def test_a_vector_env(opponents):
    envs = gymnasium.make_vec(ENV, 5, opponents=opponents, num_threads=2, max_episode_steps=7)
    envs.reset(seed=0)

    def go_on(envs):
        steps = [envs.step(np.argmax(envs.call("action_masks"), axis=1)) for _ in range(12)]
        envs.set_attr("opponents", envs.get_attr("opponents"))
        return *steps, envs.reset(seed=1)

    assert_copies_go_on_alike(envs, go_on)


def test_sb3s_vector_env():
    envs = FourKindVecEnv(5, opponents="master", max_rounds=3)
    envs.reset()
    assert_copies_go_on_alike(
        envs, lambda envs: tuple(envs.step(envs.action_masks().argmax(1))[:3] for _ in range(9))
    )


def test_pettingzoos_env():
    table = fourkind_env.aec.env(3)
    table.reset(seed=0)

    def go_on(table):
        for _ in range(9):
            table.step(table.last()[0]["action_mask"].argmax())
        return table.state()

    assert_copies_go_on_alike(table, go_on)


@pytest.mark.parametrize(
    "name", ["random", "master", "champion", "level1", "optimal", SAMPLES / "run-v1"]
)
def test_a_bot(name):
    positions = batch_of_positions(1 if name == "optimal" else 2, 2)
    assert_copies_go_on_alike(load_agent(name, 0), lambda bot: bot.act(*positions))


def test_the_self_play_env():
    tables = SelfPlayEnv(4, 3, compact=True)
    tables.reset(seed=0)
    assert_copies_go_on_alike(tables, lambda it: (it.step([0] * 4), it.step([3] * 4), it.reset()))
