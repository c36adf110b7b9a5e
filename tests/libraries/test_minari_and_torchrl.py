"""Runs under ``make libraries``, whose environment has both."""

import gymnasium
import numpy as np
import pytest
from helpers import COMPACT, ENV, random_actions

from fourkind_env.wrappers import FixedInfo


@pytest.mark.parametrize("name", [ENV, COMPACT])
@pytest.mark.parametrize("opponents", ["champion", {"style:any": 2, "greedy": 1, "champion": 1}])
def test_minari_stores_games_and_recovers_the_env(name, opponents, monkeypatch, tmp_path):
    minari = pytest.importorskip("minari", reason="needs Minari: make libraries")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    table, rng = gymnasium.make(name, opponents=opponents), np.random.default_rng(0)
    env = minari.DataCollector(FixedInfo(table) if name == ENV else table, record_infos=True)
    for seed in range(3):
        (_, info), over = env.reset(seed=seed), [False]
        while not any(over):
            _, _, *over, info = env.step(random_actions(info["action_mask"], rng))
    env.create_dataset("fourkind/random-v0")

    dataset = minari.load_dataset("fourkind/random-v0")
    episode, again = dataset[2], dataset.recover_environment()
    assert episode.infos["winner"][-1] == info["winner"]
    seen = [again.reset(seed=2)[0], *(again.step(action)[0] for action in episode.actions)]
    np.testing.assert_array_equal(seen, episode.observations)


@pytest.mark.parametrize("name", [ENV, COMPACT])
def test_torchrl_plays_whole_games_on_the_vector_env(name):
    envs = pytest.importorskip("torchrl.envs", reason="needs TorchRL: make libraries")
    import torch

    tables = gymnasium.make_vec(name, 8, autoreset_mode="SameStep")
    env, rng = envs.GymWrapper(tables, categorical_action_encoding=True), np.random.default_rng(0)
    env.set_seed(0)

    def policy(tensordict):
        masks = tensordict["action_mask"].numpy()
        assert (masks == tables.call("action_masks")).all()
        return tensordict.set("action", torch.as_tensor(random_actions(masks, rng)))

    rollout = env.rollout(300, policy, break_when_any_done=False)
    ended, rewards = rollout["next", "terminated"], rollout["next", "reward"]
    assert ended.sum() > 8
    assert ((rewards != 0) == ended).all()
