"""``hand_chances``, held to counting, to the coach's sampled games and to real hands."""

import numpy as np
import pytest
from helpers import batch_of_positions, move_of, positions

from fourkind_agents import hand_chances, load_agent
from fourkind_agents.coach.reading import hand_log_odds
from fourkind_env import Game, InputError
from fourkind_env.game import game_at
from fourkind_env.layout import (
    AMONG_RIVALS,
    HELD,
    RESHUFFLED,
    SHOWN,
    UNACCOUNTED,
    rank_rows,
    table_features,
)
from fourkind_env.observations import hand_probabilities, hands_at, sample_tables


def frequencies(observation, log_odds, games):
    tables = sample_tables(observation[None], np.zeros(games, dtype=np.int64), 0, log_odds)
    rivals = np.pad(hands_at(tables), [(0, 0), (0, 3), (0, 0)])[:, 1:4]
    return (rivals[..., None] == np.arange(4)).mean(axis=0), tables


def some_positions(players):
    """Early ones, and two just after a reshuffle has told who holds what."""
    walks = ([it.observation() for it in positions(players, n, "blocker", 200)] for n in range(99))
    seen = next(walk for walk in walks if table_features(walk[-10:][0])[RESHUFFLED])
    later = [it for it in seen if table_features(it)[RESHUFFLED]]
    return [*seen[5:70:30], later[0], later[9]]


@pytest.mark.parametrize("players", [2, 3, 4])
def test_with_even_odds_the_chances_are_those_of_uniform_deals(players):
    seen = some_positions(players)
    assert players == 2 or rank_rows(np.array(seen))[..., AMONG_RIVALS].any()
    for observation in seen:
        exact = hand_probabilities(observation[None], np.zeros((1, 3, 13, 4)))[0]
        np.testing.assert_allclose(frequencies(observation, None, 4000)[0], exact, atol=0.035)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_coachs_games_follow_the_chances_and_fit_what_the_seat_knows(players):
    for observation in some_positions(players):
        dealt, tables = frequencies(observation, hand_log_odds(observation[None], "greedy"), 4000)
        np.testing.assert_allclose(dealt, hand_chances([observation], "greedy")[0], atol=0.035)
        worlds = [game_at(tables[index : index + 1]) for index in range(300)]
        for world in worlds[:20]:
            assert (world.observation() == observation).all()
            assert len({*sum(world.hands, ()), *world.draw_pile, *world.discard_pile}) == 52
        # The next card is any of the draw pile's, whatever the rivals were given.
        places = [sorted(w.draw_pile).index(w.draw_pile[0]) / len(w.draw_pile) for w in worlds]
        assert np.mean(places) == pytest.approx(0.5 - 0.5 / len(worlds[0].draw_pile), abs=0.06)


@pytest.mark.parametrize("players", [1, 2, 3, 4])
def test_a_hand_that_the_known_cards_rule_out_has_no_chance(players):
    observations, _ = batch_of_positions(players, 6)
    chances, rows = hand_chances(observations, "master"), rank_rows(observations)
    shown = rows[..., list(SHOWN[1:])].swapaxes(1, 2)[..., None]
    hidden = (rows[..., UNACCOUNTED] + rows[..., AMONG_RIVALS])[:, None, :, None]
    assert not chances[(np.arange(4) < shown) | (np.arange(4) > shown + hidden)].any()
    np.testing.assert_allclose(chances.sum(axis=3), 1)
    cards = (chances @ np.arange(4)).sum(axis=2)
    np.testing.assert_allclose(
        cards, np.broadcast_to(4 * (np.arange(3) < players - 1), cards.shape)
    )


@pytest.mark.slow
@pytest.mark.parametrize("rival", ["greedy", "level1"])
def test_its_forecasts_of_three_of_a_kind_come_true(rival):
    bots, seen, truths = [load_agent("blocker", 0), load_agent(rival, 0)], [], []
    for seed in range(250):
        game = Game(2, seed)
        while game.winner is None and not game.reshuffles:
            if game.current_player == 0:
                seen.append(game.observation())
                truths.append(np.bincount([card.rank for card in game.hands[1]], minlength=13) == 3)
            game.apply(move_of(bots[game.current_player], game))
    rows = rank_rows(np.array(seen))
    asked = (rows[..., HELD] == 1) & (rows[..., SHOWN[1]] == 1)
    forecasts, truth = hand_chances(seen, rival)[:, 0, :, 3][asked], np.array(truths)[asked]
    assert forecasts.mean() == pytest.approx(truth.mean(), abs=0.08)
    assert np.mean((forecasts - truth) ** 2) < 0.75 * truth.var()


def test_opponents_are_named_once_or_one_each_and_other_specs_are_unknown():
    observations, _ = batch_of_positions(3, 1)
    master, unknown = hand_chances(observations, "master"), hand_chances(observations)
    assert (master != unknown).any()
    assert (hand_chances(observations, ["level5", " Master"]) == master).all()
    assert (hand_chances(observations, ["runs/1", load_agent("greedy")]) == unknown).all()
    assert hand_chances(np.zeros((0, 321))).shape == (0, 3, 13, 4)
    with pytest.raises(InputError, match="2 rivals, but 1"):
        hand_chances(observations, ["master"])
    with pytest.raises(InputError, match="no game gives"):
        hand_chances(np.full((1, 321), np.nan))
