"""A game as text, and ``Game.sample``."""

import math
from collections import Counter

import numpy as np
import pytest
from helpers import SIZES, assert_same, facing_a_known_triple, positions

from fourkind_env import Game, InputError, Rank, layout


def ranks(cards):
    return Counter(card.rank for card in cards)


@pytest.mark.parametrize("players", SIZES)
@pytest.mark.parametrize("bot", ["random", "blocker"])
def test_the_seat_cannot_tell_a_sample_from_its_game(players, bot):
    phases = set()
    for game in (game for seed in range(4) for game in positions(players, seed, bot, 600)):
        sample = Game.sample(game.observation(), seed=game.turns)
        assert sample.current_player == 0
        assert_same(sample.observation(0), game.observation())
        assert_same(sample.action_mask(), game.action_mask())
        cards = [*sum(sample.hands, ()), *sample.draw_pile, *sample.discard_pile]
        assert len(set(cards)) == len(cards) == 52
        assert ranks(sample.discard_pile) == ranks(game.discard_pile)
        assert all(max(ranks(hand).values()) < 4 for hand in sample.hands[1:])
        phases.add((bool(game.discards_owed), bool(game.reshuffles)))
    assert len(phases) == 4 or bot == "blocker"


def test_known_cards_stay_and_the_rest_is_dealt_uniformly():
    game, count = facing_a_known_triple(), 6000
    samples = [Game.sample(game.observation(), seed) for seed in range(count)]
    assert {ranks(sample.hands[1])[Rank.NINE] for sample in samples} == {3}
    hidden = ranks([*game.draw_pile, *(card for card in game.hands[1] if card.rank != Rank.NINE)])
    places = [
        [card for sample in samples for card in sample.hands[1] if card.rank != Rank.NINE],
        [sample.draw_pile[0] for sample in samples],
        [sample.draw_pile[-1] for sample in samples],
    ]
    for found in map(ranks, places):
        for rank in Rank:
            expected = count * hidden[rank] / hidden.total()
            assert found[rank] == pytest.approx(expected, abs=4 * math.sqrt(expected))


def test_an_unknown_hand_has_a_pair_as_often_as_the_deck_says():
    game = Game(2, 0, "2H 2D 2C 3S", first_player=0)
    hands = [Game.sample(game.observation(), seed).hands[1] for seed in range(6000)]
    ways = np.polynomial.Polynomial([1, 1]) * [1, 3] * np.polynomial.Polynomial([1, 4]) ** 11
    all_different = ways.coef[4] / (math.comb(48, 4) - 11)
    assert np.mean([len(ranks(hand)) == 4 for hand in hands]) == pytest.approx(
        all_different, abs=0.02
    )


def test_a_seed_repeats_a_sample():
    samples = [Game.sample(Game(2, 0).observation(), seed).draw_pile for seed in (1, 1, 2)]
    assert samples[0] == samples[1] != samples[2]


def test_any_changed_number_gives_a_game_that_fits_or_a_clear_error():
    rng, refused = np.random.default_rng(0), 0
    for game in positions(3, 0, "blocker"):
        for _ in range(20):
            seen = game.observation()
            seen[rng.integers(layout.OBSERVATION_SIZE)] = rng.choice([-1, 0.5, 1, 3, 99, np.nan])
            try:
                np.testing.assert_allclose(Game.sample(seen).observation(), seen, atol=1e-3)
            except InputError:
                refused += 1
    assert refused > 300
    with pytest.raises(InputError, match="still going on"):
        Game.sample(Game(2, deck="2H 2D 2C 2S").observation(0))


def test_a_game_prints_where_it_stands_and_every_card():
    game = Game(2, 0, "7H 7D 7C 2S  3H 4H 5H 6H  7S KD", first_player=0)
    assert repr(game) == "<Game of 2 after 0 turns: seat 0 is to move>"
    game.draw()
    *lines, draw_pile = str(game).splitlines()
    assert lines == [
        "Game of 2 after 0 turns: seat 0 is to discard 1",
        "  seat 0: 7H 7D 7C 2S 7S",
        "  seat 1: 3H 4H 5H 6H",
        "  discard pile, top first: empty",
    ]
    assert draw_pile.startswith("  draw pile, next first: KD ")
    game.discard("2S")
    assert "seat 0 has won" in repr(game)
