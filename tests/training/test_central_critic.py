"""The critic that knows the rivals' hands: what it knows, and that the bot is none the wiser."""

import io
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import TINY, FirstLegal, batch_of_positions
from sb3_contrib import MaskablePPO

from fourkind_agents import load_agent
from fourkind_agents.bots.specs import Bots
from fourkind_agents.training import train
from fourkind_agents.training.environment import TrainingEnv
from fourkind_agents.training.folder import RunFolder
from fourkind_agents.training.history import read_progress
from fourkind_agents.training.settings import Settings
from fourkind_env import InputError


def test_the_facts_tell_free_groups_from_blocked_ones():
    # The mover's triple lacks a card that the last seat holds. Of the next seat's pairs, the mover
    # holds a copy of one, and the other is free.
    deck = "2H 2D 2C 3H  3D 3C 4H 4D  2S 5H 5D 5C"
    settings = Settings(critic="central", players=3, opponent=("self",), num_envs=1, past_share=0)
    env = TrainingEnv(settings, Bots(), FirstLegal(), seed=0)
    env._observe(*env._env.reset(options={"deck": deck, "first_player": 0}))
    [facts] = env.facts
    # For each seat, pairs and then triples: free, held up by the mover, or by somebody else.
    assert facts[:18].reshape(3, 6).tolist() == [
        [0, 0, 0, 0, 0, 1],
        [1, 1, 0, 0, 0, 0],
        [0, 0, 0, 1, 0, 0],
    ]
    assert facts[18:].tolist() == [0, 1]


def test_it_knows_each_tables_opponent_and_how_long_its_game_has_lasted():
    settings = Settings(critic="central", opponent=("self", "random"), num_envs=4, max_rounds=5)
    env, longest = TrainingEnv(settings, Bots(), FirstLegal(), seed=0), np.zeros(4)
    assert env.facts[:, -2:].tolist() == [[1, 0], [0, 1], [1, 0], [0, 1]]
    for _ in range(60):
        ended = env.step(env.masks.byte().argmax(1)).truncated
        assert (env.facts[ended, -3] < 0.21).all()
        longest = np.maximum(longest, env.facts[:, -3].numpy())
    assert longest == pytest.approx(0.9, abs=0.11)


def test_hundreds_of_opponents_keep_the_facts_few():
    opponents = tuple(f"style:{member}" for member in range(200))
    settings = Settings(critic="central", opponent=opponents, num_envs=256, mixed_share=0.1)
    assert TrainingEnv(settings, Bots(), FirstLegal(), seed=0).facts.shape == (256, 29)


def test_it_needs_a_compact_network():
    with pytest.raises(InputError, match="--critic central needs --policy compact"):
        Settings(critic="central", policy="rank")


@pytest.mark.slow
@pytest.mark.parametrize("players", [1, 4])
def test_its_run_is_an_ordinary_bot_and_an_ordinary_model(fourkind, players):
    train(out="run", critic="central", players=players, steps=512, **TINY)
    batch = batch_of_positions(players, 1)
    np.testing.assert_allclose(
        load_agent("run").probabilities(*batch),
        load_agent(MaskablePPO.load("run/model.zip", device="cpu")).probabilities(*batch),
        atol=1e-5,
    )


@pytest.mark.slow
def test_a_resumed_run_goes_on_with_the_critic_that_it_had(fourkind):
    def head(name):
        content = zipfile.ZipFile(f"{name}/model.zip").read("critic.pt")
        weights, optimiser = torch.load(io.BytesIO(content), weights_only=True)
        return weights["weight"], optimiser["state"][0]["step"]

    train(out="first", critic="central", steps=20_480, **TINY)
    shutil.copytree("first", "longer")
    train(out="longer", resume=True, steps=20_736)
    (first, updates), (longer, all_updates) = head("first"), head("longer")
    assert 0 < abs(longer - first).mean() < abs(first).mean() / 10
    assert (updates, all_updates) == (160, 162)


@pytest.mark.slow
def test_from_a_trained_bot_it_starts_out_as_that_bots_own_critic(fourkind):
    def first_metrics(critic):
        train(out=critic, critic=critic, recipe="quick", init="grandmaster", steps=1, eval_games=2)
        return read_progress(RunFolder(Path(critic))).history[0]["metrics"]

    central, plain = (first_metrics(each)["explained_variance"] for each in ("central", "plain"))
    assert central == pytest.approx(plain, abs=1e-4)


@pytest.mark.slow
def test_it_learns_and_so_does_the_bots_own_value(fourkind):
    result = train(
        out="run", recipe="quick", critic="central", gae_lambda=0.6, steps=500_000, eval_games=1000
    )
    assert result.results[0].win > 0.6
    values = load_agent("run").values(batch_of_positions(2, 8)[0])
    assert 0 < values.mean() < 1
