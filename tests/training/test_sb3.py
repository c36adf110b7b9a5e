"""Stable-Baselines3 on the environments, and our policies."""

import functools

import gymnasium
import numpy as np
import pytest
import torch
from helpers import COMPACT, ENV, SIZES, FirstLegal, assert_same, batch_of_positions, random_actions
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecMonitor

from fourkind_agents.bots.networks import Network
from fourkind_agents.bots.sampling_agents import NetworkAgent
from fourkind_agents.bots.specs import read_bot
from fourkind_agents.training import CompactPolicy, FourKindVecEnv, RankPolicy
from fourkind_env import InputError, layout

pytestmark = pytest.mark.slow

SMALL = {"n_steps": 32, "batch_size": 32, "n_epochs": 1, "seed": 0}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("players", SIZES)
@pytest.mark.parametrize("name", [ENV, COMPACT])
def test_sb3s_checker_passes(name, players):
    check_env(gymnasium.make(name, num_players=players).unwrapped)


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


@pytest.mark.parametrize("name", [ENV, COMPACT])
def test_the_adapter_equals_dummy_vec_env(name):
    arguments = {"num_players": 3, "max_rounds": 6}
    ours = FourKindVecEnv(4, compact=name == COMPACT, **arguments)
    theirs = VecMonitor(DummyVecEnv([functools.partial(gymnasium.make, name, **arguments)] * 4))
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


@pytest.mark.parametrize("kind", [RankPolicy, CompactPolicy])
def test_our_policies_train_save_and_load(kind, tmp_path):
    env = FourKindVecEnv(num_envs=8, num_players=3, opponents=["blocker", "champion"])
    model = MaskablePPO(kind, env, policy_kwargs={"width": 8, "depth": 2}, **SMALL)
    before = model.policy.parameters_to_vector()
    assert (model.learn(512).policy.parameters_to_vector() != before).mean() > 0.3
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


@pytest.mark.parametrize(
    ("kind", "size"),
    [
        (CompactPolicy, {"width": 70, "depth": 3}),
        (RankPolicy, {"width": 5, "depth": 1}),
        (RankPolicy, {"width": 45, "depth": 3}),
        ("MlpPolicy", {"net_arch": [70, 70]}),
    ],
)
def test_a_policy_file_plays_as_its_torch_network_does(kind, size):
    model = MaskablePPO(kind, FourKindVecEnv(1, 4), policy_kwargs=size, **SMALL)
    for parameter in model.policy.requires_grad_(False).parameters():
        parameter += 0.1 * torch.randn_like(parameter)
    observations, masks = batch_of_positions(4, 3)
    batch, bot = torch.tensor(observations), NetworkAgent(Network(read_bot(model).policy(4)), "")
    expected = model.policy.get_distribution(batch, masks).distribution.probs
    np.testing.assert_allclose(bot.probabilities(observations, masks), expected, atol=1e-4)
    if kind != "MlpPolicy":
        expected = model.policy.predict_values(batch)[:, 0]
        np.testing.assert_allclose(bot.values(observations), expected, atol=1e-4)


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


def test_the_barrier_is_the_mean_log_probability_of_the_legal_moves(policy):
    observations, masks = map(torch.tensor, batch_of_positions(3, 1))
    reference = policy.get_distribution(observations, masks.numpy())
    logs = [
        row[mask == 1].mean()
        for row, mask in zip(reference.distribution.logits, masks, strict=True)
    ]
    policy.barrier = 0.7
    bonus = policy.evaluate_actions(observations, masks.argmax(dim=1), masks)[2]
    np.testing.assert_allclose(bonus, reference.entropy() + 0.7 * torch.stack(logs), atol=1e-5)


@pytest.mark.parametrize("kind", [RankPolicy, CompactPolicy])
def test_a_net_arch_that_would_be_ignored_is_refused(kind):
    with pytest.raises(InputError, match="would ignore net_arch"):
        MaskablePPO(kind, FourKindVecEnv(1), policy_kwargs={"net_arch": [256, 256]})


@pytest.mark.parametrize("native", [True, False])
def test_a_callback_swaps_the_opponents_at_some_tables(native):
    bot = FirstLegal()

    class Swap(BaseCallback):
        def _on_step(self):
            if self.n_calls == 10:
                assert not bot.batches
                self.training_env.env_method("set_opponents", bot, indices=[1])
            return True

    env = FourKindVecEnv(3) if native else make_vec_env(ENV, 3)
    MaskablePPO("MlpPolicy", env, **SMALL).learn(96, Swap())
    assert set(bot.batches) == {1}
    assert env.get_attr("opponents") == ["greedy", bot, "greedy"]


def test_the_adapter_draws_each_rival_from_a_pool_at_each_deal():
    env = FourKindVecEnv(256, num_players=3, opponents={"greedy": 3, "style:any": 1})
    env.seed(0)
    env.reset()
    first = env.rivals()
    assert first.shape == (256, 2)
    assert (first == "greedy").mean() == pytest.approx(0.75, abs=0.06)
    ended = np.zeros(256, dtype=bool)
    for _ in range(15):
        ended |= env.step(env.action_masks().argmax(axis=1))[2]
    changed = (env.rivals() != first).any(axis=1)
    assert changed[ended].any()
    assert not changed[~ended].any()


def test_an_evaluation_that_ignores_the_masks_gets_one_warning():
    env = make_vec_env(ENV)
    with pytest.warns(UserWarning, match="ignore masks") as warned:
        evaluate_policy(MaskablePPO("MlpPolicy", env, **SMALL), env)
    assert len(warned) == 1


@pytest.mark.parametrize("players", [1, 2, 3, 4])
@pytest.mark.parametrize("kind", [CompactPolicy, RankPolicy])
def test_our_policies_need_no_masks(kind, players):
    observations, masks = batch_of_positions(players, 4, "random")
    policy = MaskablePPO(kind, FourKindVecEnv(1), **SMALL).policy
    told, untold = (
        policy.get_distribution(torch.from_numpy(observations), given).distribution.probs
        for given in (masks, None)
    )
    assert torch.equal(told, untold)
    assert masks[range(len(masks)), policy(torch.from_numpy(observations))[0]].all()


@pytest.mark.filterwarnings("ignore:.*jit")
def test_a_traced_rank_policy_takes_any_batch():
    policy = MaskablePPO(RankPolicy, FourKindVecEnv(1), **SMALL).policy.requires_grad_(False)
    observations = torch.from_numpy(batch_of_positions(2, 1)[0])
    traced = torch.jit.trace(lambda seen: policy.outputs(seen), observations[:1])
    assert torch.equal(traced(observations), policy.outputs(observations))
