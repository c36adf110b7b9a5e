"""Ratings, with their intervals held to 95% by seeded simulation."""

import itertools

import numpy as np
import pytest

from fourkind_agents import run_tournament
from fourkind_agents.evaluation.statistics import MatchScore, fit_ratings


def simulate_match(rng, truth, first, second, games, players):
    chance = 1 / (1 + (players - 1) * 10 ** ((truth[second] - truth[first]) / 400))
    return MatchScore(first, second, games, rng.binomial(games, chance) / games)


def covers(rating, truth):
    low, high = rating.rating_interval
    assert low < rating.rating < high
    return low <= truth <= high


@pytest.mark.slow
@pytest.mark.parametrize(
    ("truth", "players"), [([-25, 25], 2), ([-700, 300, 400], 2), ([-420, -400, 400, 420], 4)]
)
def test_the_intervals_of_a_round_robin_cover(truth, players):
    rng, held = np.random.default_rng(0), []
    pairs = list(itertools.combinations(range(len(truth)), 2))
    for games in [4, 100, 2_000] * 100:
        matches = [simulate_match(rng, truth, *pair, games, players) for pair in pairs]
        # Each bot is named by its true rating.
        held += [covers(rating, rating.agent) for rating in fit_ratings(truth, matches, players)]
    assert np.mean(held) > 0.92


@pytest.mark.parametrize("players", [2, 4])
def test_the_intervals_against_anchors_cover(players):
    rng, held, anchors = np.random.default_rng(0), [], {1: -600, 2: 100, 3: 250}
    for own in rng.normal(0, 300, 150):
        truth = [own, *anchors.values()]
        matches = [simulate_match(rng, truth, 0, anchor, 100, players) for anchor in anchors]
        [rating] = fit_ratings(truth, matches, players, anchors)
        held.append(covers(rating, own))
    assert 0.91 < np.mean(held) < 0.99


def test_ten_times_the_odds_are_400_points():
    match = MatchScore(0, 1, 110_000, 10 / 11)
    better, worse = fit_ratings(["a", "b"], [match], 2)
    assert (better.rating, worse.rating) == pytest.approx((200, -200), abs=0.1)
    [anchored] = fit_ratings(["a", "b"], [match], 2, anchors={1: 50})
    assert (anchored.agent, anchored.rating) == ("a", pytest.approx(450, abs=0.1))


@pytest.mark.slow
def test_the_intervals_cover_in_real_tournaments_whose_matches_share_their_deals():
    bots = ["random", "greedy", "counter", "blocker"]
    truth = {r.agent: r.rating for r in run_tournament(bots, games=20_000, seed=0).ranking}
    rankings = [run_tournament(bots, games=40, seed=seed).ranking for seed in range(1, 101)]
    assert np.mean([covers(r, truth[r.agent]) for ranking in rankings for r in ranking]) > 0.92
