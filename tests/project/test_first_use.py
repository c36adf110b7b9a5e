"""A game and every env, with no torch. `make first-use` runs these on the newest Python."""

import json

import gymnasium
import pytest
from helpers import COMPACT, ENV

from fourkind_env import aec
from fourkind_env.selfplay import SelfPlayEnv


def test_a_game_is_played_with_a_hint_and_reviewed(fourkind):
    ran = fourkind("play", "--seed", 1, "--record", "game.json", answers=["hint", *"2" * 900])
    assert "Best: " in ran.out
    assert "I win!" in ran.lines
    assert json.loads(fourkind("replay", "game.json", "--review", "--json").out)["moves"]


@pytest.mark.parametrize("name", [ENV, COMPACT])
def test_one_table_plays_to_the_end(name):
    env = gymnasium.make(name, num_players=3, opponents=["level2", "style:hider"])
    (_, info), ended = env.reset(seed=0), []
    while not any(ended):
        _, _, *ended, info = env.step(info["action_mask"].argmax())
    assert info["winner"] in (1, 2)


@pytest.mark.parametrize(
    "make",
    [
        lambda: gymnasium.make_vec(ENV, 8, opponents={"style:any": 1, "champion": 1}),
        lambda: gymnasium.make_vec(COMPACT, 8, opponents="grandmaster"),
        lambda: SelfPlayEnv(8, max_rounds=20),
    ],
)
def test_many_tables_play_to_the_end(make):
    envs, games = make(), 0
    _, info = envs.reset(seed=0)
    for _ in range(200):
        _, _, terminated, truncated, info = envs.step(info["action_mask"].argmax(axis=1))
        games += (terminated | truncated).sum()
    assert games >= 8


def test_the_pettingzoo_table_plays_to_the_end():
    env = aec.env(max_rounds=20, compact=True)
    env.reset(seed=0)
    for _ in env.agent_iter(100):
        seen, _, *ended, _ = env.last()
        env.step(None if any(ended) else seen["action_mask"].argmax())
    assert not env.agents
