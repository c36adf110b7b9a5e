import json
import random
from collections import Counter

import numpy as np
import pytest
from helpers import positions

from fourkind_agents import load_agent, run_arena
from fourkind_agents.bots.solver import solve, turns_after_discard
from fourkind_env import Game, InputError
from fourkind_env.game import order_draw_pile


def test_the_command_gives_the_known_optimum(fourkind):
    solution = json.loads(fourkind("solve", "--json").out)
    assert solution["expected_turns"] == pytest.approx(31.38, abs=0.005)
    assert list(solution["by_shape"]) == ["1111", "211", "22", "31"]
    # With three of a kind, the fourth card is anywhere among 48.
    assert solution["by_shape"]["31"] == pytest.approx(49 / 2)
    # With two pairs, the first of four cards decides, and its twin is anywhere behind it.
    assert solution["by_shape"]["22"] == pytest.approx(49 * 3 / 5)
    assert "31.38" in fourkind("solve").out


def with_next_card(game, card):
    twin = game.copy()
    order_draw_pile(twin, (card, *(other for other in game.draw_pile if other != card)))
    return twin


def test_the_values_satisfy_bellmans_equation_in_the_real_engine():
    """Each value is one turn plus the mean, over all draws, of the best value that follows."""
    rng, checked = random.Random(0), Counter()
    for game in (game for seed in range(4) for game in positions(1, seed, moves=200)):
        if not game.discards_owed or (len(game.draw_pile) > 1 and rng.random() > 0.15):
            continue
        rank = rng.choice(game.hands[0]).rank
        claimed = turns_after_discard(game.observation()[None])[0, rank]
        after = game.copy()
        after.apply(4 + rank)
        futures = [with_next_card(after, card) for card in after.draw_pile]
        for future in futures:
            future.draw()
        best = turns_after_discard(np.array([future.observation() for future in futures])).min(1)
        assert claimed == pytest.approx(1 + best.mean(), abs=1e-9)
        checked[len(game.draw_pile) == 0] += 1
    assert checked[True] >= 4
    assert checked[False] >= 40


def test_optimal_has_no_regret_and_greedy_has():
    optimal, greedy = run_arena(["optimal", "greedy"], players=1, games=20_000, seed=0)
    standard_error = (optimal.regret_interval[1] - optimal.regret) / 1.96
    assert abs(optimal.regret) < 3.3 * standard_error  # A 95% interval would fail one seed in 20.
    assert greedy.regret == pytest.approx(greedy.mean_rounds - solve().expected_turns)
    assert greedy.regret_interval[0] > 2


def test_optimal_only_plays_alone(fourkind):
    fourkind("arena", "optimal", "greedy").assert_mistake("only plays alone")
    fourkind("play", "--opponent", "optimal").assert_mistake("only plays alone")
    with pytest.raises(InputError, match="only plays alone"):
        load_agent("optimal").act(Game(2).observation()[None], Game(2).action_mask()[None])
