"""Each seat's advantages, and who sits at the trainer's tables."""

import numpy as np
import pytest
import torch
from helpers import FirstLegal

from fourkind_agents.bots.specs import Bots
from fourkind_agents.training.environment import TrainingEnv
from fourkind_agents.training.settings import Settings
from fourkind_env import InputError
from fourkind_env.selfplay import seat_advantages


def advantages(steps, last_actor, last_value, gamma=0.5, gae_lambda=1.0):
    """For one table of two. A step is (actor, value, rewards, ending)."""
    seats, values, rewards, endings = zip(*steps, strict=True)
    trajectories = (
        np.int8([*seats, last_actor])[:, None],
        np.float32([*values, last_value])[:, None],
        np.float32(rewards).reshape(-1, 1, 2),
        np.array(endings)[:, None] == "won",
    )
    return seat_advantages(*trajectories, gamma, gae_lambda)[:, 0].tolist()


def test_the_loser_sees_its_loss_though_the_winner_moved_last():
    steps = [(0, 0, (0, 0), ""), (0, 0, (0, 0), ""), (1, 0, (0, 0), ""), (1, 0, (-1, 1), "won")]
    assert advantages(steps, 0, 9) == [-0.5, -1, 0.5, 1]


def test_nothing_flows_back_into_the_game_before():
    steps = [(0, 0.25, (1, -1), "won"), (1, 0, (0, 0), ""), (0, 0, (1, -1), "won")]
    assert advantages(steps, 1, 9) == [0.75, -1, 1]


def test_a_waiting_seat_bootstraps_from_its_own_last_move():
    steps = [(0, 1, (0, 0), ""), (0, 4, (0, 0), ""), (1, 3, (0, 0), "")]
    assert advantages(steps, 1, 8) == [0.5 * 4 - 1, 0, 0.5 * 8 - 3]


def test_with_one_learning_seat_it_is_plain_gae():
    steps = [(0, 1, (2, 0), ""), (0, 3, (0, 0), "")]
    last_error = 0.5 * 8 - 3
    expected = [2 + 0.5 * 3 - 1 + 0.5 * 0.8 * last_error, last_error]
    assert advantages(steps, 0, 8, gae_lambda=0.8) == pytest.approx(expected)


@pytest.mark.parametrize("players", [1, 2, 4])
def test_it_is_each_seats_own_gae_in_numpy_and_in_torch_on_any_device(players):
    rng = np.random.default_rng(0)
    seats, ended = rng.integers(players, size=(13, 50)), rng.random((12, 50)) < 0.1
    values, rewards = (rng.random(shape, np.float32) for shape in ((13, 50), (12, 50, players)))
    expected = np.zeros((13, 50))
    for step, table in reversed(list(np.ndindex(12, 50))):
        seat, target = seats[step, table], 0
        for later in range(step, 12):
            target += rewards[later, table, seat]
            if ended[later, table] or seats[later + 1, table] == seat:
                sequel = values[later + 1, table] + 0.8 * expected[later + 1, table]
                expected[step, table] = (
                    target + 0.9 * sequel * ~ended[later, table] - values[step, table]
                )
                break
    arrays = seats, values, rewards, ended
    tensors = list(map(torch.from_numpy, arrays))
    for given in arrays, tensors:
        found = seat_advantages(*given, gamma=0.9, gae_lambda=0.8)
        assert (type(found), found.dtype) == (type(given[1]), given[1].dtype)
        np.testing.assert_allclose(found, expected[:-1], atol=1e-5)
    assert seat_advantages(*(tensor.to("meta") for tensor in tensors)).shape == (12, 50)
    with pytest.raises(InputError, match=r"not \(12, 50\), \(13, 50\)"):
        seat_advantages(seats[1:], *arrays[1:])


def play(settings, steps, past=None):
    """Who was to move, and each step's feedback."""
    env, seats, feedbacks = TrainingEnv(settings, Bots(), past or FirstLegal(), seed=0), [], []
    for _ in range(steps):
        seats.append(env.seats.numpy())
        feedbacks.append(env.step(env.masks.byte().argmax(1)))
    return np.array(seats), feedbacks


def test_the_learner_has_every_seat_at_self_tables_and_seat_0_elsewhere():
    settings = Settings(players=3, opponent=("self", "greedy"), num_envs=8, past_share=0.5)
    seats, feedbacks = play(settings, 60, past := FirstLegal())
    assert [len(set(column)) for column in seats.T] == [1, 1, 1, 1, 3, 1, 3, 1]
    assert max(past.batches) == 2
    assert all(feedback.rewards.numpy().sum(axis=1) == pytest.approx(0) for feedback in feedbacks)


def test_at_mixed_tables_different_rivals_sit_side_by_side():
    seats, _ = play(
        Settings(players=3, opponent=("self", "greedy"), num_envs=64, mixed_share=1), 20
    )
    assert {tuple(sorted(set(column))) for column in seats.T.tolist()} == {
        (0,),
        (0, 1),
        (0, 2),
        (0, 1, 2),
    }


def test_too_few_tables_for_each_opponent_are_all_mixed():
    env = TrainingEnv(Settings(recipe="strong", num_envs=8), Bots(), FirstLegal(), seed=0)
    assert list(env.tables_by_label) == ["mixed tables"]
