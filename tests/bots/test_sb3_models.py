"""Any Stable-Baselines3 model as a bot."""

import json
import pickle
import zipfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import wrappers
from helpers import COMPACT, ENV, TINY, batch_of_positions, python
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import VecNormalize

from fourkind_agents import load_agent, run_arena
from fourkind_agents.training import FourKindVecEnv, train
from fourkind_env import InputError, compact

pytestmark = pytest.mark.usefixtures("fourkind")  # for its empty folder


def trained(env, **options):
    return MaskablePPO("MlpPolicy", env, n_steps=64, batch_size=64, seed=0, **options).learn(256)


def assert_plays_as(bot, model, is_compact=False, normalised=lambda seen: seen):
    observations, masks = seen, legal = batch_of_positions(2, 2)
    meanings = np.indices(masks.shape)[1]
    if is_compact:
        seen, legal, meanings = compact.encode(observations, masks)
    expected = model.policy.get_distribution(
        torch.tensor(normalised(seen)), legal
    ).distribution.probs
    played = np.take_along_axis(bot.probabilities(observations, masks), meanings, axis=1)
    np.testing.assert_allclose(played, expected.detach(), atol=1e-5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("is_compact", [False, True])
def test_a_model_plays_live_and_under_any_name_that_sb3_saves(is_compact):
    model = trained(FourKindVecEnv(4, compact=is_compact))
    for name in ("plain", "lr0.001"):
        model.save(name)
    for spec in (model, "plain", "plain.zip", "lr0.001"):
        assert_plays_as(load_agent(spec), model, is_compact)
    assert gymnasium.make(COMPACT, opponents=model).reset(seed=0)[0].any()


def test_a_live_model_is_copied_as_it_is_now():
    model, batch = trained(FourKindVecEnv(4)), batch_of_positions(2, 1)
    bot = load_agent(model)
    before = bot.probabilities(*batch)
    model.learn(256)
    assert (bot.probabilities(*batch) == before).all()
    assert (load_agent(model).probabilities(*batch) != before).any()


@pytest.mark.parametrize("is_compact", [False, True])
def test_vec_normalize_is_applied_or_asked_for(is_compact):
    model = trained(env := VecNormalize(FourKindVecEnv(4, compact=is_compact)))
    model.save("model")
    env.save("elsewhere.pkl")
    with pytest.raises(InputError, match=r"VecNormalize.*statistics="):
        load_agent("model")
    bots = [load_agent(model), load_agent("model", statistics="elsewhere.pkl")]
    env.save("vecnormalize.pkl")
    for bot in (*bots, load_agent("model")):
        assert_plays_as(bot, model, is_compact, env.normalize_obs)


def test_normalised_rewards_need_no_statistics():
    model = trained(VecNormalize(FourKindVecEnv(4), norm_obs=False))
    model.save("model")
    assert_plays_as(load_agent("model"), model)


@pytest.mark.parametrize(
    ("wrap", "cause"),
    [
        (wrappers.NormalizeObservation, "a wrapper that changed the numbers.*act="),
        (lambda env: wrappers.FrameStackObservation(env, 2), r"shape \(2, 321\).*act="),
    ],
)
def test_another_wrapper_is_named_with_the_way_to_seat_the_model(wrap, cause):
    trained(wrap(gymnasium.make(ENV))).save("model")
    with pytest.raises(InputError, match=cause):
        load_agent("model")


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_models_that_know_no_masks_make_legal_moves(algorithm):
    algorithm(
        "MlpPolicy", gymnasium.make(COMPACT), **({"buffer_size": 9} if algorithm is DQN else {})
    ).save("model")
    assert run_arena(["model", "greedy"], games=20, seed=0)[0].loss > 0.5


def test_a_class_in_the_current_folder_is_found_and_schedules_stay_unread():
    Path("mine.py").write_text("import torch\nclass Swish(torch.nn.SiLU): pass", "utf-8")
    code = f"""import gymnasium, mine, sb3_contrib
options = dict(policy_kwargs=dict(activation_fn=mine.Swish), learning_rate=lambda left: left)
sb3_contrib.MaskablePPO("MlpPolicy", gymnasium.make("{ENV}"), **options).save("model")"""
    python("-c", code)
    with zipfile.ZipFile("model.zip") as old, zipfile.ZipFile("foreign.zip", "w") as new:
        data = json.loads(old.read("data"))
        for name in ("learning_rate", "lr_schedule", "clip_range"):
            data[name][":serialized:"] = "AAAA"
        new.writestr("data", json.dumps(data))
        new.writestr("policy.pth", old.read("policy.pth"))
    assert load_agent("foreign.zip").act(*batch_of_positions(2, 1)).any()


def test_it_warns_only_at_a_table_that_the_model_has_not_seen(recwarn):
    bot = load_agent(trained(FourKindVecEnv(4, num_players=3)))
    bot.act(*batch_of_positions(3, 1))
    assert not recwarn
    with pytest.warns(UserWarning, match="tables of 3, not 2"):
        bot.act(*batch_of_positions(2, 1))


def test_training_starts_from_a_zip():
    model = trained(FourKindVecEnv(4))
    model.save("model")
    assert_plays_as(
        load_agent(train(init="model.zip", learning_rate=0, steps=256, **TINY).folder), model
    )


def test_playing_a_zip_leaves_global_random_state_alone():
    trained(FourKindVecEnv(4)).save("model")
    np.random.random()  # noqa: NPY002

    def state():
        return pickle.dumps(np.random.get_state()), torch.get_rng_state().tolist()  # noqa: NPY002

    before = state()
    load_agent("model").act(*batch_of_positions(2, 1))
    assert state() == before


def test_a_zip_from_another_env_is_refused():
    MaskablePPO("MlpPolicy", "CartPole-v1").save("other")
    with pytest.raises(InputError, match="not trained on FourKind-v0"):
        load_agent("other.zip")
