"""Games with explicit chance, and sampling others that a seat cannot tell from them."""

import random
from collections import Counter

import pytest
from helpers import SIZES

from fourkind_env import Card, IllegalMove
from fourkind_env.cards import card_number
from fourkind_env.layout import DISCARD, DRAW
from fourkind_env.openspiel import SHOW, ChanceGame, max_lengths, resample


def card(code):
    return card_number(Card.parse(code))


def game_after(players, first, script, max_rounds=100):
    """``+`` draws a card, ``-`` discards one and a digit picks up. The rest is dealt."""
    chance_game = ChanceGame(players, max_rounds)
    chance_game.apply(first)
    for word in script.split():
        if word[0] == "+":
            chance_game.apply(DRAW)
        number = int(word) if word.isdigit() else card(word.lstrip("+-"))
        chance_game.apply(DISCARD + number if word[0] == "-" else number)
    return chance_game


@pytest.mark.parametrize("players", SIZES)
def test_a_resampled_game_gives_the_same_information_state_and_observation(players):
    rng, chance_game = random.Random(players), ChanceGame(players, 240 // players)
    while not chance_game.is_over:
        chance_game.apply(rng.choice(chance_game.legal_actions))
        if len(chance_game.events) < 20 or len(chance_game.events) % 61 == 0 or chance_game.is_over:
            seat = rng.randrange(players)
            other = resample(chance_game.information_state(seat), rng)
            assert (other.information_state(seat), other.seat_to_move) == (
                chance_game.information_state(seat),
                chance_game.seat_to_move,
            )
            if chance_game.game:
                assert (other.game.observation(seat) == chance_game.game.observation(seat)).all()
    assert chance_game.game.reshuffles >= 1
    assert len(chance_game.events) <= max_lengths(players, chance_game.max_rounds).events


def test_a_card_that_a_rival_shows_was_dealt_four_times_as_often_as_drawn():
    known = game_after(2, 1, "2H 3H 4H 5H  6H 7H 8H 9H  +KD -KD").information_state(0)
    rng = random.Random(0)
    others = [resample(known, rng) for _ in range(1000)]
    places = Counter([event.number for event in it.events].index(card("KD")) for it in others)
    assert sorted(places) == [5, 6, 7, 8, 10]
    assert all(150 < count < 250 for count in places.values())
    held = Counter(number for other in others for number in other.hand(1))
    assert len(held) == 52 - 5
    assert all(50 < count < 125 for count in held.values())


def test_no_resampled_rival_has_won_before_and_a_winner_keeps_its_hand():
    three_nines = "9S 9D 9C 4S  6H 2H 3H 5H  +KD -9S 1 -2H +KC -9D 1 -3H +QD -9C 1 -5H"
    rng, known = random.Random(0), game_after(2, 0, three_nines).information_state(0)
    assert all(card("9H") not in resample(known, rng).hand(1) for _ in range(200))
    won = game_after(2, 0, f"{three_nines} +2C -2C +9H -6H")
    assert resample(won.information_state(0), rng).returns() == won.returns() == [-1, 1]


def test_returns_are_the_environments():
    assert game_after(1, 0, "2H 2D 2C 9S +KD -KD +2S -9S").returns() == [pytest.approx(0.98)]
    assert game_after(1, 0, "2H 2D 2C 9S +KD -KD", max_rounds=1).returns() == [-0.01]
    dealt = game_after(3, 0, "2H 3H 4H 5H  9H 9D 9C 9S  6H 7H 8H JH")
    dealt.apply(SHOW)
    assert dealt.returns() == [-0.5, 1, -0.5]


@pytest.mark.parametrize("number", [-1, 1, DISCARD, 56])
def test_an_illegal_number_changes_nothing(number):
    chance_game = game_after(2, 0, "2H 3H 4H 5H  6H 7H 8H 9H")
    with pytest.raises(IllegalMove):
        chance_game.apply(number)
    assert (len(chance_game.events), chance_game.legal_actions) == (9, [DRAW])
