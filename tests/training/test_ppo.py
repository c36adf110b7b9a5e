"""Our rollout and update, held to what Stable-Baselines3 makes of the same batch."""

import copy

import numpy as np
import pytest
import torch
from helpers import FirstLegal, batch_of_positions
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import configure

from fourkind_agents.bots.specs import Bots
from fourkind_agents.runs.settings import Settings
from fourkind_agents.training import CompactPolicy, FourKindVecEnv, RankPolicy, ppo
from fourkind_agents.training.environment import TrainingEnv
from fourkind_agents.training.muon import Muon
from fourkind_agents.training.passes import CompactPasses, TorchPasses
from fourkind_agents.training.rollout import RolloutCollector
from fourkind_env import compact

STEPS, TABLES = 96, 8
SHARED = {"n_steps": STEPS, "batch_size": STEPS * TABLES, "n_epochs": 6, "gamma": 0.97}
SHARED |= {"gae_lambda": 0.8, "clip_range": 0.02, "ent_coef": 0.05, "learning_rate": 0.01}
SHARED |= {"vf_coef": 2.0}


@pytest.mark.parametrize(
    ("name", "barrier", "by", "optimizer"),
    [
        ("compact", 0.6, CompactPasses, Muon),
        ("compact", 0.6, CompactPasses, torch.optim.Adam),
        ("compact", 0.6, TorchPasses, Muon),
        ("rank", 0.0, TorchPasses, torch.optim.Adam),
    ],
)
def test_the_advantages_the_losses_and_the_new_weights_are_sb3s(name, barrier, by, optimizer):
    kind = CompactPolicy if name == "compact" else RankPolicy
    options = {"barrier": barrier, "optimizer_class": optimizer}
    options |= {"players": 2} if kind is CompactPolicy else {}
    theirs = MaskablePPO(kind, FourKindVecEnv(TABLES), policy_kwargs=options, seed=0, **SHARED)
    ours, start = copy.deepcopy(theirs.policy), theirs.policy.parameters_to_vector()
    passes = by(ours)

    # A twin env in FourKind-v0's view plays along, and fills SB3's buffer.
    settings = Settings(policy=name, num_envs=TABLES, barrier=barrier, **SHARED)
    twin = TrainingEnv(Settings(policy="rank", num_envs=TABLES), Bots(), FirstLegal(), seed=0)
    rng = np.random.default_rng(0)
    collector = RolloutCollector(TrainingEnv(settings, Bots(), FirstLegal(), seed=0), settings, rng)
    rollout = collector.collect(passes.for_play())
    buffer, ended = theirs.rollout_buffer, np.ones(TABLES)
    with torch.no_grad():
        for actions in rollout.actions[collector.rows]:
            seen, masks = twin.observations, twin.masks
            if kind is CompactPolicy:
                actions = compact.encode(seen, masks)[2][range(TABLES), actions]
            batch = map(torch.tensor, (seen, actions, masks))
            values, logs, _ = theirs.policy.evaluate_actions(*batch)
            feedback = twin.step(actions)
            buffer.add(
                seen, actions, feedback.rewards[:, 0], ended, values, logs, action_masks=masks
            )
            ended = feedback.ended
        last = theirs.policy.predict_values(torch.tensor(twin.observations))
    buffer.compute_returns_and_advantage(last, ended)
    assert buffer.rewards.any()
    np.testing.assert_allclose(rollout.advantages[collector.rows], buffer.advantages, atol=1e-5)

    theirs.set_logger(configure(None, []))
    theirs.train()
    losses = ppo.update(passes, [ours.optimizer], rollout, settings, SHARED["ent_coef"], rng)
    assert losses["clip_fraction"] > 0.1
    for loss in ("policy_gradient_loss", "value_loss", "entropy_loss"):
        assert losses[loss] == pytest.approx(theirs.logger.name_to_value[f"train/{loss}"], abs=1e-4)
    expected = theirs.policy.parameters_to_vector()
    assert (
        np.abs(ours.parameters_to_vector() - expected).sum() < np.abs(expected - start).sum() / 200
    )


@pytest.mark.parametrize("facts", [0, 29])
@pytest.mark.parametrize(("width", "depth", "players"), [(5, 1, 1), (64, 2, 2), (130, 3, 4)])
def test_the_compiled_gradient_is_autograds(width, depth, players, facts):
    torch.manual_seed(0)
    env, size = FourKindVecEnv(1), {"width": width, "depth": depth, "players": players}
    ours = CompactPolicy(env.observation_space, env.action_space, lambda _: 0, **size)
    for parameter in ours.parameters():
        torch.nn.init.normal_(parameter, std=0.2)
    ours = torch.nn.ModuleList([ours, *([torch.nn.Linear(width, facts)] if facts else [])])
    theirs = copy.deepcopy(ours)
    inputs = compact.encode(*batch_of_positions(players, 4))[0][:150]
    for passes in CompactPasses(*ours), TorchPasses(*theirs):
        outputs = passes.forward(inputs)
        passes.backward(np.random.default_rng(0).standard_normal(outputs.shape, np.float32))
    for one, other in zip(ours.parameters(), theirs.parameters(), strict=True):
        assert other.grad.any()
        np.testing.assert_allclose(one.grad, other.grad, atol=1e-6)
