"""Games with explicit chance, and imagining others that a seat cannot tell from them."""

import random
from collections import Counter

import pytest
from helpers import SIZES

from fourkind_env import Card, IllegalMove
from fourkind_env.layout import DISCARD, DRAW
from fourkind_env.model.cards import card_number
from fourkind_env.model.chance_game import Course, imagined, longest


def card(code):
    return card_number(Card.parse(code))


def course_of(players, first, script, max_rounds=100):
    """``+`` draws a card, ``-`` discards one and a digit picks up. The rest is dealt."""
    course = Course(players, max_rounds)
    course.apply(first)
    for word in script.split():
        if word[0] == "+":
            course.apply(DRAW)
        number = int(word) if word.isdigit() else card(word.lstrip("+-"))
        course.apply(number + DISCARD * (word[0] == "-"))
    return course


@pytest.mark.parametrize("players", SIZES)
def test_an_imagined_course_leaves_the_same_memory_and_observation(players):
    rng, course = random.Random(players), Course(players, 240 // players)
    while not course.is_over:
        course.apply(rng.choice(course.options))
        if len(course.events) < 20 or len(course.events) % 61 == 0 or course.is_over:
            seat = rng.randrange(players)
            other = imagined(course.memory(seat), rng)
            assert (other.memory(seat), other.mover) == (course.memory(seat), course.mover)
            if course.game:
                assert (other.game.observation(seat) == course.game.observation(seat)).all()
    assert course.game.reshuffles >= 1
    assert len(course.events) <= longest(players, course.max_rounds)[2]


def test_a_card_that_a_rival_shows_was_dealt_four_times_as_often_as_drawn():
    memory = course_of(2, 1, "2H 3H 4H 5H  6H 7H 8H 9H  +KD -KD").memory(0)
    rng = random.Random(0)
    others = [imagined(memory, rng) for _ in range(1000)]
    places = Counter([event.number for event in it.events].index(card("KD")) for it in others)
    assert sorted(places) == [5, 6, 7, 8, 10]
    assert all(150 < count < 250 for count in places.values())
    held = Counter(number for other in others for number in other.hand(1))
    assert len(held) == 52 - 5
    assert all(50 < count < 125 for count in held.values())


def test_no_imagined_rival_has_won_before_and_a_winner_keeps_its_hand():
    three_nines = "9S 9D 9C 4S  6H 2H 3H 5H  +KD -9S 1 -2H +KC -9D 1 -3H +QD -9C 1 -5H"
    rng, memory = random.Random(0), course_of(2, 0, three_nines).memory(0)
    assert all(card("9H") not in imagined(memory, rng).hand(1) for _ in range(200))
    won = course_of(2, 0, f"{three_nines} +2C -2C +9H -6H")
    assert imagined(won.memory(0), rng).returns() == won.returns() == [-1, 1]


def test_returns_are_the_environments():
    assert course_of(1, 0, "2H 2D 2C 9S +KD -KD +2S -9S").returns() == [pytest.approx(0.98)]
    assert course_of(1, 0, "2H 2D 2C 9S +KD -KD", max_rounds=1).returns() == [-0.01]
    assert course_of(3, 0, "2H 3H 4H 5H  9H 9D 9C 9S  6H 7H 8H JH").returns() == [-0.5, 1, -0.5]


@pytest.mark.parametrize("number", [-1, 1, DISCARD, 56])
def test_an_illegal_number_changes_nothing(number):
    course = course_of(2, 0, "2H 3H 4H 5H  6H 7H 8H 9H")
    with pytest.raises(IllegalMove):
        course.apply(number)
    assert (len(course.events), course.options) == (9, [DRAW])
