import numpy as np
import pytest
import torch

from fourkind_agents.runs.settings import Settings
from fourkind_agents.training.buffer import seat_advantages
from fourkind_agents.training.league import League, Outcome


def advantages(steps, last_actor, last_value, gamma=0.5, gae_lambda=1.0):
    """For one table of two. A step is (actor, value, rewards, ending)."""
    outcomes = [
        Outcome(*(np.array([x]) for x in (actor, rewards, ending == "won")))
        for actor, _, rewards, ending in steps
    ]
    values = np.float32([[step[1]] for step in steps])
    last = np.array([last_actor]), np.float32([last_value])
    return seat_advantages(outcomes, values, *last, gamma, gae_lambda)[:, 0].tolist()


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
    last_surprise = 0.5 * 8 - 3
    expected = [2 + 0.5 * 3 - 1 + 0.5 * 0.8 * last_surprise, last_surprise]
    assert advantages(steps, 0, 8, gae_lambda=0.8) == pytest.approx(expected)


def test_the_learner_has_every_seat_at_self_tables_and_seat_0_elsewhere():
    settings = Settings(players=3, opponent=("self", "greedy"), num_envs=8, past_share=0.5)
    league = League(settings, torch.device("cpu"), seed=0)
    shapes = settings.architecture.shapes()
    weights = {f"{name}.weight": np.zeros(shape, np.float32) for name, shape in shapes.items()}
    league.past.play(
        weights | {f"{name}.bias": np.zeros(s[0], np.float32) for name, s in shapes.items()}
    )
    league.seed(0)
    league.reset()
    for _ in range(60):
        observations, *_ = league.step(league.action_masks().argmax(axis=1))
        for index in range(8):
            assert (observations[index] == league._tables.game(index).observation()).all()
    actors = np.array([outcome.actors for outcome in league.outcomes])
    assert [len(set(column)) for column in actors.T] == [1, 1, 1, 1, 3, 1, 3, 1]
    assert all(outcome.rewards.sum(axis=1) == pytest.approx(0) for outcome in league.outcomes)
