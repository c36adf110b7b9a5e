"""Any Stable-Baselines3 model as a bot."""

import copy
import importlib
import json
import pickle
import sys
import zipfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import wrappers
from helpers import ENV, TINY, batch_of_positions, python
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import VecNormalize

from fourkind_agents import load_agent, run_arena
from fourkind_agents.training import FourKindVecEnv, train
from fourkind_env import Game, InputError, compact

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
    results = [run_arena([spec, "greedy"], games=20, seed=0)[0] for spec in (model, "plain")]
    assert results[0].mean_rounds == results[1].mean_rounds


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


@pytest.mark.filterwarnings("ignore:game after game")
@pytest.mark.parametrize("algorithm", [PPO, A2C, DQN])
def test_models_that_know_no_masks_play_and_value_as_they_predict(algorithm):
    options = {PPO: {"n_steps": 64}, A2C: {}, DQN: {"buffer_size": 99}}[algorithm]
    model = algorithm("MlpPolicy", gymnasium.make(ENV), seed=0, **options).learn(64)
    model.save("model")
    observations, masks = batch_of_positions(2, 2)
    with torch.no_grad():
        if algorithm is DQN:
            values = np.where(masks, model.q_net(torch.tensor(observations)), -9).max(axis=1)
        else:
            values = model.policy.predict_values(torch.tensor(observations))[:, 0]
    for bot in (load_agent(spec, deterministic=True) for spec in (model, "model")):
        predicted = model.predict(observations, deterministic=True)[0]
        assert (bot.act(observations, np.ones_like(masks)) == predicted).all()
        np.testing.assert_allclose(bot.values(observations), values, atol=1e-6)
    assert run_arena(["model", "greedy"], games=20, seed=0)[0].loss > 0.5


def test_a_policy_that_was_put_into_a_live_model_is_the_one_that_plays():
    model = trained(FourKindVecEnv(4))
    spaces = model.observation_space, model.action_space
    model.policy = type(model.policy)(*spaces, lambda _: 1, [7], torch.nn.ReLU, ortho_init=False)
    model.policy.get_distribution(torch.zeros(1, 321))  # leaves a graph behind
    assert_plays_as(load_agent(model), model)


def test_a_model_whose_predict_does_more_than_its_network_is_refused():
    class Scaling(MaskablePPO):
        def predict(self, observation, **options):
            return super().predict(-observation, **options)

    with pytest.raises(InputError, match="predicts other moves"):
        load_agent(Scaling("MlpPolicy", FourKindVecEnv(1), seed=0))


def test_what_a_reloaded_model_saw_is_checked_or_said_to_be_unknown():
    model = trained(env := VecNormalize(FourKindVecEnv(4)))
    model.set_env(env)
    model.save("model")
    with pytest.raises(InputError, match="needs the statistics"):
        load_agent("model")
    env.save("vecnormalize.pkl")
    with pytest.warns(UserWarning, match=r"cannot tell.*normalised by vecnormalize\.pkl"):
        assert_plays_as(load_agent("model"), model, normalised=env.normalize_obs)
    (model := trained(FourKindVecEnv(4))).set_env(FourKindVecEnv(4))
    with pytest.warns(UserWarning, match="cannot tell.*plain observations"):
        load_agent(model)


@pytest.mark.filterwarnings("ignore:game after game")
def test_an_off_policy_models_wrapper_is_not_taken_for_vec_normalize():
    env = wrappers.NormalizeObservation(gymnasium.make(ENV))
    with pytest.raises(InputError, match="a wrapper that changed the numbers"):
        load_agent(DQN("MlpPolicy", env, buffer_size=99).learn(8))


def test_rl_zoos_best_model_gets_the_runs_later_statistics():
    model = trained(env := VecNormalize(FourKindVecEnv(4)))
    model.save("best_model")
    env.obs_rms.mean += 0.3
    Path("FourKind-v0").mkdir()
    env.save("FourKind-v0/vecnormalize.pkl")
    with pytest.warns(UserWarning, match="not the statistics"):
        assert_plays_as(load_agent("best_model.zip"), model, normalised=env.normalize_obs)


def test_code_from_another_python_is_refused_unrun():
    class Own(torch.nn.Module):
        def forward(self, inputs):
            return inputs

    MaskablePPO("MlpPolicy", FourKindVecEnv(1), policy_kwargs={"activation_fn": Own}).save("model")
    with zipfile.ZipFile("model.zip") as old, zipfile.ZipFile("foreign.zip", "w") as new:
        for name in ("data", "policy.pth"):
            new.writestr(name, old.read(name))
        new.writestr("system_info.txt", "- Python: 3.8.1")
    load_agent("model")
    with pytest.raises(InputError, match=r"only Python 3\.8 can run"):
        load_agent("foreign.zip")


def test_namesake_classes_beside_two_models_stay_apart_also_in_copies(monkeypatch):
    models = {}
    for folder, sign in [("plus", "+"), ("minus", "-")]:
        source = f"import torch\nclass Act(torch.nn.Module):\n def forward(self, x): return {sign}x"
        Path(folder).mkdir()
        Path(folder, "own_layers.py").write_text(source.replace("-x", "-x.abs()"), "utf-8")
        with monkeypatch.context() as patch:
            patch.syspath_prepend(folder)
            own = importlib.import_module("own_layers")
            env = VecNormalize(FourKindVecEnv(4))
            models[folder] = trained(env, policy_kwargs={"activation_fn": own.Act}), env
            models[folder][0].save(f"{folder}/model")
            env.save(f"{folder}/vecnormalize.pkl")
        del sys.modules["own_layers"]
    bots = {folder: load_agent(f"{folder}/model.zip") for folder in models}
    for folder, (model, env) in models.items():
        bot = bots[folder]
        for twin in (bot, copy.deepcopy(bot), pickle.loads(pickle.dumps(bot))):
            assert_plays_as(twin, model, normalised=env.normalize_obs)
        assert bot.values(Game().observation()[None]) is None


@pytest.mark.slow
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
    batch = batch_of_positions(2, 1)
    own, foreign = (load_agent(name).probabilities(*batch) for name in ("model.zip", "foreign.zip"))
    np.testing.assert_array_equal(foreign, own)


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
