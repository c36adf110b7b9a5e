"""Any network on the compact view as a bot."""

import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from helpers import COMPACT, TINY, batch_of_positions
from torch import nn

from fourkind_agents import compact_agent, load_agent, run_arena, save_policy, score
from fourkind_agents.playing import open_game
from fourkind_agents.training import train
from fourkind_env import AgentError, InputError, compact


def plain(players=2, more=0):
    features, actions = compact.shape(players)
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(features, 16), nn.ReLU(), nn.Linear(16, actions + more))


@pytest.mark.parametrize("players", [1, 2, 3, 4])
@pytest.mark.parametrize("more", [0, 1])
def test_it_plays_as_the_same_network_does_from_a_policy_file(tmp_path, players, more):
    network, positions = plain(players, more), batch_of_positions(players, 2)
    save_policy(tmp_path / "net.npz", list(network.state_dict().values()), players)
    saved = load_agent(tmp_path / "net.npz")

    def in_numpy(features):
        assert features.dtype == np.float32
        return network(torch.from_numpy(features)).detach().numpy()

    for bot in (compact_agent(network), compact_agent(in_numpy)):
        assert bot.probabilities(*positions) == pytest.approx(
            saved.probabilities(*positions), abs=1e-5
        )
        values = bot.values(positions[0])
        assert (
            values == pytest.approx(saved.values(positions[0]), abs=1e-5)
            if more
            else values is None
        )
        ours, theirs = (run_arena([it, "greedy"], players, 40, seed=0)[0] for it in (bot, saved))
        assert ours.mean_rounds == theirs.mean_rounds


def test_a_module_is_copied_in_its_own_precision_and_plays_without_dropout():
    network = nn.Sequential(nn.Dropout(0.9), nn.LayerNorm(185), plain()).double()
    bot, positions = compact_agent(network, deterministic=True), batch_of_positions(2, 2)
    before = bot.probabilities(*positions)
    nn.init.normal_(network[2][2].weight)
    assert network.training
    assert (pickle.loads(pickle.dumps(bot)).probabilities(*positions) == before).all()
    assert (bot.act(*positions) == before.argmax(axis=1)).all()


@pytest.mark.slow
def test_it_works_wherever_a_spec_does(fourkind):
    bot = compact_agent(plain(), name="mine", seed=0)
    [row] = score([bot], players=3, games=3).bots
    assert (row.name, row.notes) == ("mine", ["was trained for tables of 2, not 3"])
    env = gymnasium.make(COMPACT, opponents={bot: 1})
    env.reset(seed=0)
    assert env.unwrapped.rivals().tolist() == [["mine"]]
    game = open_game(opponent=bot, first=2).controller
    assert (game.play_computer().seat, game.record.rivals) == (1, ("mine",))
    assert train(opponent=bot, steps=256, **TINY).results[0].opponent == "mine"
    Path("made.py").write_text(
        "import fourkind_agents, numpy\n"
        "def make(): return fourkind_agents.compact_agent(lambda x: x[:, :7])"
    )
    assert fourkind("arena", "made.py", "greedy", "--games", 4).status == 0


@pytest.mark.parametrize(
    ("network", "cause"),
    [
        (nn.Linear(321, 17), "185 to 7.*For 185 features it raised RuntimeError"),
        (nn.Linear(313, 3), r"For 313 features it gives the shape \(2, 3\)"),
        (nn.LSTM(185, 7), "gives a tuple, and not one tensor"),
        (nn.Linear, "a network that can be called"),
    ],
)
def test_a_network_that_does_not_fit_is_told_why(network, cause):
    with pytest.raises(InputError, match=cause):
        compact_agent(network)


def test_a_network_that_has_diverged_makes_no_move():
    bot = compact_agent(lambda features: features[:, :7] * np.nan, name="mine")
    with pytest.raises(AgentError, match="mine gives NaN"):
        run_arena([bot, "greedy"], games=2)
