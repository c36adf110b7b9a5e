"""Stable-Baselines3 on the environments, and ``RankPolicy``."""

import functools
import pickle

import gymnasium
import numpy as np
import pytest
import torch
from helpers import ENV, SIZES, assert_same, batch_of_positions, random_actions
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecMonitor

from fourkind_agents import load_agent
from fourkind_agents.training import FourKindVecEnv, RankPolicy
from fourkind_env import InputError, layout

SMALL = {"n_steps": 32, "batch_size": 32, "n_epochs": 1, "seed": 0}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("players", SIZES)
def test_sb3s_checker_passes(players):
    check_env(gymnasium.make(ENV, num_players=players).unwrapped)


@pytest.mark.parametrize("spawn", [False, True])
def test_stock_maskable_ppo_trains_with_no_wrapper(spawn):
    """A masked action would raise."""
    if spawn:
        options = {"vec_env_cls": SubprocVecEnv, "vec_env_kwargs": {"start_method": "spawn"}}
        env = make_vec_env(ENV, 2, env_kwargs={"on_illegal": "raise"}, **options)
    else:
        env = gymnasium.make(ENV, on_illegal="raise")
    model = MaskablePPO("MlpPolicy", env, **SMALL).learn(256)
    env.close()
    assert len(model.ep_success_buffer) > 0


def test_the_adapter_equals_dummy_vec_env():
    arguments = {"num_players": 3, "max_rounds": 6}
    ours = FourKindVecEnv(4, **arguments)
    theirs = VecMonitor(DummyVecEnv([functools.partial(gymnasium.make, ENV, **arguments)] * 4))
    theirs.seed(ours.seed(0)[0])
    assert_same(ours.reset(), theirs.reset())
    rng, truncations = np.random.default_rng(0), set()
    for _ in range(200):
        masks = np.stack(ours.env_method("action_masks"))
        assert_same(masks, np.stack(theirs.env_method("action_masks")))
        actions = random_actions(masks, rng)
        step, expected = ours.step(actions), theirs.step(actions)
        assert_same(step[:3], expected[:3])
        for index in np.flatnonzero(step[2]):
            info, wanted = step[3][index], expected[3][index]
            for key in ("terminal_observation", "TimeLimit.truncated", "winner", "is_success"):
                assert_same(info[key], wanted[key])
            assert info["episode"] == {key: wanted["episode"][key] for key in "rl"}
            truncations.add(info["TimeLimit.truncated"])
    assert truncations == {True, False}


def test_neighbouring_seeds_share_no_deals():
    env = FourKindVecEnv(64)
    assert not set(env.seed(0)) & set(env.seed(1))


def test_rank_policy_trains_evaluates_saves_and_loads(tmp_path):
    env = FourKindVecEnv(num_envs=8, num_players=3, opponents=["blocker", "champion"])
    model = MaskablePPO(RankPolicy, env, policy_kwargs={"width": 8, "depth": 2}, **SMALL).learn(512)
    assert -0.5 <= evaluate_policy(model, env, 8, warn=False)[0] <= 1
    model.save(tmp_path / "model.zip")
    observations, masks = batch_of_positions(3, 2)
    loaded = MaskablePPO.load(tmp_path / "model.zip")
    predictions = [
        m.predict(observations, action_masks=masks, deterministic=True) for m in (model, loaded)
    ]
    assert_same(*predictions)


@pytest.fixture
def policy():
    torch.manual_seed(0)
    env = FourKindVecEnv(1)
    policy = RankPolicy(env.observation_space, env.action_space, lambda _: 0, depth=2)
    for parameter in policy.parameters():
        torch.nn.init.normal_(parameter, std=0.1)
    return policy.requires_grad_(False)


@pytest.mark.parametrize("players", SIZES)
def test_renaming_the_ranks_renames_the_choices_alike(policy, players):
    observations, masks = batch_of_positions(players, 3)
    order = np.random.default_rng(0).permutation(13)
    actions = np.concatenate([np.arange(4), 4 + order])
    renamed = observations.copy()
    layout.rank_rows(renamed)[:] = layout.rank_rows(observations)[:, order]
    before = policy.get_distribution(torch.tensor(observations), masks).distribution.probs
    after = policy.get_distribution(torch.tensor(renamed), masks[:, actions]).distribution.probs
    np.testing.assert_allclose(after, before[:, actions], atol=1e-5)
    assert not np.allclose(after, before, atol=0.01)
    values = [policy.predict_values(torch.tensor(batch)) for batch in (observations, renamed)]
    np.testing.assert_allclose(*values, atol=1e-5)


def test_the_fast_paths_agree_with_sb3s_distribution(policy):
    observations, masks = (
        np.repeat(array[5:6], 4000, axis=0) for array in batch_of_positions(4, 1)
    )
    batch = torch.tensor(observations)
    reference = policy.get_distribution(batch, masks)
    actions, _, log_probs = policy(batch, action_masks=masks)
    _, evaluated, entropy = policy.evaluate_actions(batch, actions, torch.tensor(masks))
    for ours in (log_probs, evaluated):
        np.testing.assert_allclose(ours, reference.log_prob(actions), atol=1e-5)
    np.testing.assert_allclose(entropy, reference.entropy(), atol=1e-5)
    shares = np.bincount(actions, minlength=17) / 4000
    np.testing.assert_allclose(shares, reference.distribution.probs[0], atol=0.03)
    assert entropy[0] > 0.3


def test_playing_a_zip_leaves_global_random_state_alone(tmp_path):
    MaskablePPO("MlpPolicy", gymnasium.make(ENV), **SMALL).save(tmp_path / "mine.zip")
    np.random.random()  # noqa: NPY002

    def state():
        return pickle.dumps(np.random.get_state()), torch.get_rng_state().tolist()  # noqa: NPY002

    before = state()
    load_agent(tmp_path / "mine.zip").act(*batch_of_positions(2, 1))
    assert state() == before


def test_a_zip_from_another_env_is_refused(tmp_path):
    MaskablePPO("MlpPolicy", "CartPole-v1").save(tmp_path / "other.zip")
    with pytest.raises(InputError, match="not trained on FourKind-v0"):
        load_agent(tmp_path / "other.zip")
