"""Every interval that we print, held to its 95% by seeded simulation."""

import functools
import itertools
from math import comb

import numpy as np
import pytest

from fourkind_agents import run_tournament
from fourkind_agents.evaluation.arena import Arena
from fourkind_agents.evaluation.intervals import (
    difference_interval,
    mean_interval,
    runs_interval,
    share_interval,
    t_quantile,
)
from fourkind_agents.evaluation.ranking import Match, rated


def coverage(intervals, truth):
    low, high = np.array(list(intervals)).T
    assert (low < high).all()
    return ((low <= truth) & (truth <= high)).mean()


@functools.cache
def real_deals(first, second, players):
    """Shares won, lost and unfinished, and rounds. Samples are drawn from these, as the truth."""
    arena = Arena(players, 10_000 * players, seed=1)
    return np.concatenate(list(arena.play(arena.enter(first, 0), arena.enter(second, 1))), axis=1)[
        :4
    ]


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
    *shares, rounds = real_deals(*match)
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


@pytest.mark.parametrize("games", [4, 100, 2_000])
@pytest.mark.parametrize(
    ("truth", "players"), [([-25, 25], 2), ([-700, 300, 400], 2), ([-420, -400, 400, 420], 4)]
)
def test_ratings(truth, players, games):
    rng, held = np.random.default_rng(0), []
    for _ in range(60):
        matches = []
        for first, second in itertools.combinations(range(len(truth)), 2):
            chance = 1 / (1 + (players - 1) * 10 ** ((truth[second] - truth[first]) / 400))
            matches.append(Match(first, second, games, rng.binomial(games, chance) / games))
        for entry in rated(truth, matches, players):  # Each is named by its true rating.
            assert entry.rating_interval[0] < entry.rating < entry.rating_interval[1]
            held.append(coverage([entry.rating_interval], entry.agent))
    assert np.mean(held) > 0.89


def test_ratings_of_a_crowd_that_met_only_three_yardsticks():
    rng = np.random.default_rng(0)
    truth = np.array([-1_000, 0, 150, *rng.normal(0, 200, 297)])
    truth -= truth.mean()
    matches = [
        Match(
            entry, stick, 100, rng.binomial(100, 1 / (1 + 10 ** ((truth[stick] - own) / 400))) / 100
        )
        for entry, own in enumerate(truth[3:], 3)
        for stick in range(3)
    ]
    ranking = rated(truth.tolist(), matches, 2)
    assert 0.9 < np.mean([coverage([e.rating_interval], e.agent) for e in ranking]) < 0.99


def test_ratings_of_real_tournaments_whose_matches_share_their_deals():
    bots = ["random", "greedy", "counter", "blocker"]
    truth = {e.agent: e.rating for e in run_tournament(bots, games=20_000, seed=0).ranking}
    rankings = [run_tournament(bots, games=40, seed=seed).ranking for seed in range(1, 41)]
    for bot in bots:
        intervals = (e.rating_interval for each in rankings for e in each if e.agent == bot)
        assert coverage(intervals, truth[bot]) >= 0.85
