"""A user's own network and loss, and starting from a network that is not ours."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import COMPACT, TINY, TINY_FLAGS, batch_of_positions, python
from sb3_contrib import MaskablePPO
from torch import nn

from fourkind_agents import compact_agent, load_agent, score
from fourkind_agents.training import FourKindVecEnv, ppo_loss, train, train_seeds
from fourkind_agents.training.muon import parameter_groups
from fourkind_env import InputError

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("fourkind")]

METHOD = """
from torch import nn
from fourkind_agents.training import ppo_loss

class Residual(nn.Module):
    def __init__(self, features, outputs):
        super().__init__()
        self.first, self.mix = nn.Linear(features, 16), nn.Linear(16, 16, bias=False)
        self.last = nn.Linear(16, outputs)

    def forward(self, features):
        hidden = self.first(features).relu()
        return self.last(hidden + self.mix(hidden))

def loss(batch, logits, values):
    return ppo_loss(batch, logits, values) + 1e-4 * logits.square().mean()
"""


def network(features, outputs):
    layers = nn.Linear(features, 64), nn.LayerNorm(64), nn.GELU(), nn.Dropout(0.01)
    return nn.Sequential(*layers, nn.Linear(64, outputs))


def probabilities(spec):
    return load_agent(spec).probabilities(*batch_of_positions(2, 2))


def test_it_learns_and_its_folder_is_a_spec_and_its_model_trains_on():
    run = train(network=network, recipe="quick", critic="central", steps=400_000, eval_games=1000)
    assert run.results[0].win > 0.5
    model = MaskablePPO.load(run.folder / "model.zip", FourKindVecEnv(8), device="cpu")
    assert probabilities(run.folder) == pytest.approx(probabilities(model), abs=1e-6)
    model.learn(1)


@pytest.mark.parametrize("optimizer", ["muon", "adam"])
def test_a_seed_repeats_it_and_it_resumes_without_its_functions(optimizer):
    def loss(batch, logits, values):
        assert logits.shape == batch.masks.shape == (128, 7)
        assert batch.observations.shape == (128, 185)
        assert batch.masks[range(128), batch.actions].all()
        with Path("bonuses").open("a") as file:
            print(float(batch.ent_coef), file=file)
        return ppo_loss(batch, logits, values)

    flags = {"network": network, "loss": loss, "opponent": "self", "optimizer": optimizer, **TINY}
    first, second = (train(steps=512, **flags).folder for _ in range(2))
    assert (probabilities(first) == probabilities(second)).all()
    assert train(out=first, resume=True, steps=1024).steps == 1024
    assert len(Path("bonuses").read_text().split()) == 12
    assert len(list((first / "pool").iterdir())) == 4
    with pytest.raises(InputError, match="--loss cannot change"):
        train(out=first, resume=True, loss=ppo_loss)


def test_the_command_trains_a_group_that_compare_and_score_tell_from_another(fourkind):
    Path("my_method.py").write_text(METHOD)
    own = ["--network", "my_method:Residual", "--loss", "my_method:loss", "--keep", 2]
    command = ["-m", "fourkind_agents", "train", "--steps", 1024, *TINY_FLAGS]
    python(*command, *own, "--seeds", 2, "--out", "mine")
    train_seeds(2, out="other", network=lambda *sizes: nn.Linear(*sizes), steps=1024, **TINY)
    report = json.loads(fourkind("compare", "mine", "other", "--json").out)
    assert [(group["name"], group["runs"]) for group in report["groups"]] == [
        ("mine", 2),
        ("other", 2),
    ]
    assert {"network", "loss"} <= set(report["differing"])
    assert sorted(path.name for path in Path("mine/seed-0/checkpoints").iterdir()) == [
        "1024",
        "512",
    ]
    with pytest.warns(UserWarning, match="later checkpoint"):
        assert score(["mine/seed-0/checkpoints"], games=2).bots[0].runs == 1
    assert train(out="mine/seed-0", resume=True, steps=1280).steps == 1280


@pytest.mark.parametrize("critic", ["plain", "central"])
def test_any_network_that_fits_is_a_start(critic):
    stock = MaskablePPO("MlpPolicy", COMPACT, seed=0)
    nn.init.normal_(stock.policy.action_net.weight)
    stock.save("stock")
    own = train(network=network, steps=256, critic="central", **TINY).folder
    starts = [{"init": start} for start in ("stock.zip", compact_agent(network(185, 7)), own)]
    for flags in (*starts, {"init": own, "network": network}, {"init": load_agent("grandmaster")}):
        run = train(steps=256, learning_rate=0, critic=critic, **flags, **TINY)
        start = flags["init"]
        if getattr(start, "name", "") == "grandmaster":
            start = train(steps=256, learning_rate=0, init="grandmaster", **TINY).folder
        assert probabilities(run.folder) == pytest.approx(probabilities(start), abs=1e-5)
        assert train(out=run.folder, resume=True, steps=512).steps == 512


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"network": lambda features, _: nn.Linear(features, 7)}, "must give 8 outputs"),
        ({"network": lambda *_: 1 / 0}, "ZeroDivisionError.*test_own_methods.py"),
        ({"network": network, "width": 9}, "has its own size"),
        ({"network": "nowhere:network"}, "No module named 'nowhere'"),
        ({"network": "my_method.py"}, "write it as module:function"),
        ({"loss": lambda _, logits, values: values}, "must be one number"),
        ({"init": "greedy"}, "no network to start from"),
        ({"init": "master", "network": network}, "has other layers"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_run(flags, cause):
    with pytest.raises(InputError, match=cause):
        train(out="run", steps=256, **flags, **TINY)
    assert not Path("run/config.json").exists()


def test_muon_leaves_all_but_the_hidden_linear_layers_to_adam():
    class TwoTowers(nn.Module):
        def __init__(self):
            super().__init__()
            self.actor, self.critic = network(4, 3), network(4, 1)

        def forward(self, features):
            return torch.cat([self.actor(features), self.critic(features)], dim=1)

    hidden, rest = parameter_groups(TwoTowers(), torch.zeros(2, 4))
    assert [tuple(it.shape) for it in hidden["params"]] == [(64, 4), (64,)] * 2
    assert np.array_equal([len(rest["params"]), rest["heads"], hidden["heads"]], [8, 8, 0])
