import itertools
from collections import Counter

import numpy as np
import pytest
from helpers import HEURISTICS, SIZES, move_of, positions

from fourkind_agents import load_agent, run_arena
from fourkind_env import Game, InputError, Rank
from fourkind_env.batch.seats import Seat
from fourkind_env.batch.tables import Tables
from fourkind_env.layout import DISCARD, DRAW

DEALS = 50_000  # The figures that docs/rules.md gives are from a million games.


@pytest.mark.parametrize(
    ("bots", "players", "measure", "figure", "rounding"),
    [
        (["greedy"], 1, "mean_rounds", 34.22, 0.005),
        (["counter"], 1, "mean_rounds", 31.39, 0.005),
        (["greedy"], 2, "mean_rounds", 13.16, 0.005),
        (["greedy"], 3, "mean_rounds", 7.81, 0.005),
        (["greedy"], 4, "mean_rounds", 5.47, 0.005),
        (["greedy", "random"], 2, "win", 0.991, 0.0005),
        (["counter", "greedy"], 2, "win", 0.558, 0.0005),
        (["blocker", "greedy"], 2, "win", 0.726, 0.0005),
        (["blocker"], 2, "unfinished", 0.217, 0.0005),
    ],
)
def test_the_documented_figures_hold(bots, players, measure, figure, rounding):
    [result] = run_arena(bots, players, DEALS * players, seed=0)
    low, high = getattr(result, f"{measure}_interval")
    error_of_difference = np.sqrt(1 + result.games / 1e6) * (high - low) / (2 * 1.96)
    assert abs(getattr(result, measure) - figure) < rounding + 3 * error_of_difference


def shape(cards):
    return sorted(Counter(card.rank for card in cards).values(), reverse=True)


@pytest.mark.parametrize("players", SIZES)
def test_greedy_follows_its_description(players):
    greedy = load_agent("greedy", 0)
    for game in (game for seed in range(6) for game in positions(players, seed, moves=200)):
        hand, action = game.hands[game.current_player], move_of(greedy, game)
        if game.discards_owed:
            assert sum(card.rank == action - DISCARD for card in hand) == shape(hand)[-1]
            continue
        reach = game.discard_pile[::-1][: players - 1]
        best = [
            max(map(shape, itertools.combinations(hand + reach[:count], 4)))
            for count in range(len(reach) + 1)
        ]
        assert action == best.index(max(best))


@pytest.mark.parametrize("name", HEURISTICS)
@pytest.mark.parametrize("players", SIZES)
def test_a_heuristic_plays_alike_in_the_engine_and_from_observations(name, players):
    """So the compiled seats know nothing but what an observation holds."""
    tables = Tables(12, players, 60)
    for seat in range(players):
        tables.seat(Seat(load_agent(name)), seat)
    tables.play(range(12))
    for seed in range(12):
        game, agent = Game(players, seed), load_agent(name)
        agent._rng = game._tables["tie_rng"][0]
        while game.winner is None and game.turns < 60 * players:
            game.apply(move_of(agent, game))
        played = tables.game(seed)
        assert (game.hands, game.discard_pile) == (played.hands, played.discard_pile)


@pytest.mark.parametrize("name", HEURISTICS)
def test_ties_are_broken_at_random(name):
    game = Game(2, 0, "2H 5H 9H AH  3S 4S 6S 7S  JD", 0)
    game.draw()
    batch = np.tile(game.observation(), (5000, 1)), np.tile(game.action_mask(), (5000, 1))
    counts = Counter(load_agent(name, 0).act(*batch).tolist())
    assert len(counts) == 5
    assert all(900 < count < 1100 for count in counts.values())


def test_counter_gives_up_a_dead_pair_and_greedy_does_not():
    game = Game(1, 0, "7H 7D 2C 3C  7C 7S 4C")
    for card in ("7C", "7S"):
        game.draw()
        game.discard(card)
    game.draw()
    assert move_of(load_agent("counter"), game) == DISCARD + Rank.SEVEN
    assert move_of(load_agent("greedy"), game) != DISCARD + Rank.SEVEN


def test_blocker_keeps_back_what_a_rival_collects_and_counter_does_not():
    game = Game(2, 0, "KH KD 2C 3C  KS 4D 5D 6D  8C 9C", 0)
    game.draw()
    game.discard("KH")
    game.pick_up(1)
    game.discard("4D")
    assert move_of(load_agent("blocker"), game) == DRAW
    game.draw()
    assert move_of(load_agent("counter"), game) == DISCARD + Rank.KING
    assert move_of(load_agent("blocker"), game) != DISCARD + Rank.KING


def test_what_is_not_a_batch_of_observations_is_refused():
    game, greedy = Game(), load_agent("greedy")
    with pytest.raises(InputError, match="batches"):
        greedy.act(game.observation(), game.action_mask())
    for nonsense in (game.observation() - 0.5, np.full(321, np.nan), np.full(321, 4.0)):
        with pytest.raises(InputError, match="as they come"):
            greedy.act(nonsense[None], game.action_mask()[None])
