import numpy as np
import pytest
from helpers import FirstLegal

from fourkind_agents.bots.specs import Bots
from fourkind_agents.runs.settings import Settings
from fourkind_agents.training.environment import TrainingEnv
from fourkind_agents.training.kernels import seat_advantages


def advantages(steps, last_actor, last_value, gamma=0.5, gae_lambda=1.0):
    """For one table of two. A step is (actor, value, rewards, ending)."""
    seats, values, rewards, endings = zip(*steps, strict=True)
    trajectories = (
        np.int8([*seats, last_actor])[:, None],
        np.float32([*values, last_value])[:, None],
        np.float32(rewards).reshape(-1, 1, 2),
        np.array(endings)[:, None] == "won",
    )
    seat_advantages(
        *map(np.ascontiguousarray, trajectories),
        gamma,
        gae_lambda,
        out := np.empty((len(steps), 1), np.float32),
    )
    return out[:, 0].tolist()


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


def play(settings, steps, past=None):
    """Who was to move, and each step's feedback."""
    env, seats, feedbacks = TrainingEnv(settings, Bots(), past or FirstLegal(), seed=0), [], []
    for _ in range(steps):
        seats.append(env.seats)
        feedbacks.append(env.step(env.masks.argmax(axis=1)))
    return np.array(seats), feedbacks


def test_the_learner_has_every_seat_at_self_tables_and_seat_0_elsewhere():
    settings = Settings(players=3, opponent=("self", "greedy"), num_envs=8, past_share=0.5)
    seats, feedbacks = play(settings, 60, past := FirstLegal())
    assert [len(set(column)) for column in seats.T] == [1, 1, 1, 1, 3, 1, 3, 1]
    assert max(past.batches) == 2
    assert all(feedback.rewards.sum(axis=1) == pytest.approx(0) for feedback in feedbacks)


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


def test_every_seat_pays_for_a_game_that_is_cut_off():
    _, feedbacks = play(
        Settings(num_envs=4, opponent=("random",), max_rounds=2, unfinished_cost=0.25), 8
    )
    assert [feedback.rewards.tolist() for feedback in feedbacks] == (
        [[[0, 0]] * 4] * 3 + [[[-0.25, -0.25]] * 4]
    ) * 2
