"""Every interval that we print, held to its 95% by seeded simulation."""

import functools
from math import comb

import numpy as np
import pytest

from fourkind_agents.bots.specs import read_bot
from fourkind_agents.evaluation.arena import Arena
from fourkind_agents.evaluation.score import estimate_reward
from fourkind_agents.evaluation.statistics import (
    NOT_SETTLED,
    Measurements,
    difference_interval,
    differences_among,
    mean_interval,
    runs_interval,
    share_interval,
    t_quantile,
)


def coverage(intervals, truth):
    low, high = np.array(list(intervals)).T
    assert (low < high).all()
    return ((low <= truth) & (truth <= high)).mean()


@functools.cache
def real_deals(first, second, players):
    """Samples are drawn from these deals, whose means are the truth."""
    arena = Arena(players, 10_000 * players, seed=1)
    return arena.play_match(arena.enter(read_bot(first), 0), arena.enter(read_bot(second), 1))


@pytest.mark.parametrize(
    ("freedom", "point"), [(1, 12.706), (2, 4.303), (4.5, 2.659), (30, 2.042), (1e7, 1.960)]
)
def test_students_points_are_those_of_the_tables(freedom, point):
    assert t_quantile(freedom) == pytest.approx(point, abs=1e-3)


@pytest.mark.parametrize("deals", [2, 5, 20, 200])
@pytest.mark.parametrize(
    "match",
    [
        ("counter", "greedy", 2),
        ("random", "blocker", 2),
        ("blocker", "greedy", 4),
        ("greedy", "greedy", 1),
    ],
)
def test_shares_and_lengths_of_real_games(match, deals):
    """The exploiter's edge and the regret are these intervals, shifted or scaled."""
    results = real_deals(*match)
    shares, rounds = (results.won, results.lost, results.unfinished), results.rounds
    picks = np.random.default_rng(0).integers(len(rounds), size=(500, deals))
    for share in shares:
        assert coverage(map(share_interval, share[picks]), share.mean()) > 0.91
    held = coverage(map(mean_interval, rounds[picks]), rounds.mean())
    assert 0.91 < held < (0.98 if deals > 100 else 1)


@pytest.mark.parametrize("games", [10, 50, 1_000])
def test_a_share_of_rare_wins(games):
    """Exactly, by the binomial distribution. Wilson's interval alone falls to 84% here."""
    intervals = [share_interval(1.0 * (np.arange(games) < wins)) for wins in range(11)]
    for truth in np.linspace(0.02, 3, 150) / games:
        chances = [comb(games, k) * truth**k * (1 - truth) ** (games - k) for k in range(11)]
        assert np.dot(chances, [low <= truth <= high for low, high in intervals]) > 0.92


@pytest.mark.parametrize(
    ("runs", "others", "ratio"), [(2, 2, 1), (3, 3, 4), (5, 5, 1), (4, 10, 0.3)]
)
def test_means_and_differences_of_runs(runs, others, ratio):
    rng = np.random.default_rng(0)
    first, second = rng.normal(3, 1, (800, runs)), rng.normal(1, ratio, (800, others))
    assert 0.93 < coverage((runs_interval(each, 1) for each in first), 3) < 0.97
    gaps = (difference_interval(*pair, 1) for pair in zip(first, second, strict=True))
    assert 0.92 < coverage(gaps, 2) < 0.99


@pytest.mark.parametrize(("runs", "others"), [(2, 3), (2, 10), (3, 10)])
@pytest.mark.parametrize("ratio", [1, 3, 10])
def test_a_few_runs_against_many_give_no_more_false_verdicts(runs, others, ratio):
    rng = np.random.default_rng(0)
    few, many = rng.normal(0, ratio, (2_000, runs)), rng.normal(0, 1, (2_000, others))
    gaps = (difference_interval(*pair, 1) for pair in zip(few, many, strict=True))
    assert coverage(gaps, 0) > 0.94


def test_equal_results_leave_room_for_doubt():
    same = np.full(3, 0.1)
    for low, high in (mean_interval(same), runs_interval(same, 1e-4), share_interval(same)):
        assert low < 0.099 < 0.101 < high
    assert difference_interval(same, same, 1e-4)[1] > 0.01


def rewards_of_a_method(rng, runs, luck_of_deals, spread_of_runs):
    """Rewards from -1 to 1 whose true mean is 0. All the runs meet the same deals."""
    strengths = rng.uniform(-spread_of_runs, spread_of_runs, (runs, 1))
    chances = (1 + strengths + luck_of_deals) / 2
    return rng.binomial(14, chances) / 7 - 1  # two seats against seven rivals


@pytest.mark.parametrize(
    ("runs", "deals", "spread"),
    [(1, 20, 0), (1, 400, 0), (2, 400, 0.1), (5, 400, 0.1), (5, 400, 0), (20, 100, 0.01)],
)
def test_a_score_over_runs_that_share_their_deals(runs, deals, spread):
    """Where the runs hardly differ, Student's interval alone would hold far less often."""
    rng = np.random.default_rng(0)
    samples = (
        rewards_of_a_method(rng, runs, rng.uniform(-0.5, 0.5, deals), spread) for _ in range(600)
    )
    assert 0.93 < coverage((estimate_reward(each, 2)[1] for each in samples), 0) < 0.99


@pytest.mark.slow
@pytest.mark.parametrize(
    ("runs", "others", "spread"), [(1, 1, 0), (1, 5, 0), (2, 10, 0.1), (5, 5, 0.1), (5, 5, 0)]
)
def test_verdicts_on_equal_methods_that_like_different_deals(runs, others, spread):
    rng, false_verdicts = np.random.default_rng(0), 0
    for _ in range(600):
        shared = rng.uniform(-0.4, 0.4, 200)
        first, second = (
            Measurements.on_same_deals(
                rewards_of_a_method(rng, count, shared + rng.uniform(-0.3, 0.3, 200), spread)
            )
            for count in (runs, others)
        )
        false_verdicts += differences_among({"a": first, "b": second})[0].verdict != NOT_SETTLED
    assert 0.005 < false_verdicts / 600 < 0.07
