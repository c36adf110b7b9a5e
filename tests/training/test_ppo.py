"""Our rollout and update, held to what Stable-Baselines3 makes of the same batch."""

import copy

import numpy as np
import pytest
import torch
from helpers import FirstLegal, batch_of_positions
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import configure
from torch import nn

from fourkind_agents.bots.specs import Bots
from fourkind_agents.training import FourKindVecEnv, loop, ppo_loss
from fourkind_agents.training.backprop import CompiledPasses
from fourkind_agents.training.environment import TrainingEnv
from fourkind_agents.training.folder import RunFolder
from fourkind_agents.training.learner import Learner, TorchPasses
from fourkind_agents.training.run import Run, canonical_flags, new_config
from fourkind_agents.training.settings import Settings
from fourkind_env import compact

STEPS, TABLES = 96, 8
SHARED = {"n_steps": STEPS, "batch_size": STEPS * TABLES, "n_epochs": 6, "gamma": 0.97}
SHARED |= {"gae_lambda": 0.8, "clip_range": 0.02, "ent_coef": 0.05, "vf_coef": 2.0}


def layer_norm_network(features, outputs):
    network = nn.Sequential(nn.Linear(features, 32), nn.LayerNorm(32), nn.Linear(32, outputs))
    network[-1].weight.data *= 0.1
    return network


@pytest.mark.parametrize(
    "flags",
    [{}, {"optimizer": "adam"}, {"policy": "rank", "barrier": 0}, {"network": layer_norm_network}],
)
def test_the_advantages_the_losses_and_the_new_weights_are_sb3s(tmp_path, monkeypatch, flags):
    monkeypatch.setattr(loop, "_payable", lambda _: (-9, 9))  # SB3 knows no bounds.
    flags = (
        {"recipe": "quick", "num_envs": TABLES, "barrier": 0.6, "learning_rate": 0.01}
        | SHARED
        | flags
    )
    bots = Bots()
    run = Run(RunFolder(tmp_path), new_config(canonical_flags(flags, bots), bots), bots)
    learner = Learner(run, seed=0)
    learner.set_rates(0.01, SHARED["ent_coef"])

    def as_model():
        (tmp_path / "now.zip").write_bytes(learner.serialize_checkpoint(0, []))
        return MaskablePPO.load(tmp_path / "now.zip", FourKindVecEnv(TABLES), device="cpu")

    theirs = as_model()
    start = theirs.policy.parameters_to_vector()
    rollout = loop.Rollout(TrainingEnv(run.settings, bots, FirstLegal(), 0), learner, run.settings)
    rollout.ent_coef.fill_(SHARED["ent_coef"])
    rollout.draw(torch.Generator().manual_seed(0))
    rollout.play()
    rollout.learn(ppo_loss)

    # A twin env in FourKind-v0's view plays along, and fills SB3's buffer.
    twin = TrainingEnv(
        Settings(recipe="quick", policy="rank", num_envs=TABLES), bots, FirstLegal(), 0
    )
    buffer, ended = theirs.rollout_buffer, np.ones(TABLES)
    with torch.no_grad():
        for actions in rollout._actions:
            seen, masks = twin.observations, twin.masks
            if run.settings.policy == "compact":
                actions = torch.tensor(compact.encode(seen, masks)[2])[range(TABLES), actions]
            values, logs, _ = theirs.policy.evaluate_actions(seen, actions, masks)
            rewards, terminated, truncated, _ = (part.numpy() for part in twin.step(actions))
            buffer.add(
                seen.numpy(),
                actions.numpy(),
                rewards[:, 0],
                ended,
                values,
                logs,
                action_masks=masks.numpy(),
            )
            ended = terminated | truncated
        last = theirs.policy.predict_values(twin.observations)
    buffer.compute_returns_and_advantage(last, ended)
    assert buffer.rewards.any()
    np.testing.assert_allclose(rollout._advantages, buffer.advantages, atol=1e-5)

    theirs.set_logger(configure(None, []))
    theirs.train()
    losses = rollout.metrics()
    assert losses["clip_fraction"] > 0.1
    for loss in ("policy_gradient_loss", "value_loss", "entropy_loss"):
        assert losses[loss] == pytest.approx(theirs.logger.name_to_value[f"train/{loss}"], abs=1e-4)
    ours, expected = (model.policy.parameters_to_vector() for model in (as_model(), theirs))
    assert np.abs(ours - expected).sum() < np.abs(expected - start).sum() / 200


@pytest.mark.parametrize("facts", [0, 29])
@pytest.mark.parametrize(("width", "depth", "players"), [(5, 1, 1), (64, 2, 2), (130, 3, 4)])
def test_the_compiled_gradient_is_autograds(width, depth, players, facts):
    torch.manual_seed(0)
    features, actions = compact.shape(players)
    hidden = [nn.Linear(width if layer else features, width) for layer in range(depth)]
    last = [nn.Linear(width, size) for size in (actions + 1, facts) if size]
    ours = nn.ModuleList([*hidden, *last])
    theirs = copy.deepcopy(ours)

    def forward(inputs):
        for layer in theirs[:depth]:
            inputs = layer(inputs).relu()
        return torch.cat([layer(inputs) for layer in theirs[depth:]], dim=1)

    inputs = torch.from_numpy(compact.encode(*batch_of_positions(players, 4))[0][:150])
    slopes = torch.randn(actions + 1 + facts, len(inputs))
    for passes in CompiledPasses(hidden, last), TorchPasses(forward, [theirs]):
        passes.backward((passes.forward(inputs) * slopes).sum(), max_norm=0.5)
    for one, other in zip(ours.parameters(), theirs.parameters(), strict=True):
        assert other.grad.any()
        np.testing.assert_allclose(one.grad, other.grad, atol=1e-6)
