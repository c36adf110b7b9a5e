"""Replays, reviews and practice, once for all views."""

import re

import pytest
from helpers import SAMPLES, gave_away_the_nines, recorded, reviewed

from fourkind_agents.playing.display import Command, Tone, choice_for
from fourkind_agents.playing.presenter import Presenter
from fourkind_agents.playing.review_pages import ReplayPage, ReviewPage
from fourkind_env import load_record

NINE = 4 + 7


@pytest.fixture(scope="module")
def review():
    return reviewed(gave_away_the_nines())


def primaries(presenter):
    return [offer.command for offer in presenter.display.offers if offer.primary]


def test_a_replay_shows_what_the_first_seat_saw_and_steps_both_ways():
    record = load_record(SAMPLES / "record-v1.json")
    presenter = Presenter(ReplayPage(record))
    presenter.do(Command.PLAY)
    while presenter.display.is_waiting:
        assert None in presenter.display.scene.hands[1]
        presenter.advance()
    assert presenter.display.status == "Player 3 wins!"
    assert presenter.display.log[0].text == "Player 3 drew a card"
    presenter.do(Command.BACK)
    assert presenter.display.status == f"Before move {len(record.moves)} of {len(record.moves)}"
    presenter.go_to(-5)
    assert (presenter.display.number, presenter.display.log) == (0, ())


def test_one_command_visits_each_mistake_and_playing_stops_before_it(review):
    presenter = Presenter(ReviewPage(review))
    assert presenter.display.summary[0].text == "You lost to Player 2 in 4 rounds."
    assert len(review.mistakes) > 1
    for mistake in [*review.mistakes, review.mistakes[0]]:
        presenter.do(Command.MISTAKE)
        assert presenter.display.remark[0].startswith(f"Move {mistake.number},")
        assert presenter.display.status.startswith(f"Before move {mistake.number} of")
        assert [mark.label for mark in presenter.display.marks] == ["better", "played"]
    assert None not in presenter.display.scene.hands[1]
    presenter.do(Command.PLAY)
    while presenter.display.is_waiting:
        presenter.advance()
    assert presenter.display.number == review.mistakes[1].number - 1
    dots = [point.moves + 1 for point in presenter.display.graph.points if point.tone != Tone.PLAIN]
    assert dots == [mistake.number for mistake in review.mistakes]


def test_practice_hides_the_hands_prices_a_wrong_move_and_takes_any_good_one(review):
    worst = review.costliest[0]
    [change] = re.findall(
        r"\d+ points of your chance of \S+%", ReviewPage(review).display().summary[2].text
    )
    good = [it for it in worst.advice.outlooks if it not in worst.advice.clearly_worse]
    for action in good:
        (presenter := Presenter(ReviewPage(review))).do(Command.PRACTISE)
        assert (presenter.display.number, presenter.display.scene.hands[1]) == (13, (None,) * 4)
        presenter.choose(choice_for(NINE, presenter.display.choices))
        assert presenter.display.note[0] == f"That costs {change}. Try again."
        assert primaries(presenter) == []
        presenter.choose(choice_for(action, presenter.display.choices))
        assert (presenter.display.note[0][:6], presenter.display.choices) == ("Right:", ())
        assert primaries(presenter) == [Command.ANOTHER]
    for mistake in review.costliest[1:]:
        presenter.do(Command.ANOTHER)
        presenter.choose(choice_for(mistake.advice.best, presenter.display.choices))
    count = len(review.mistakes)
    assert presenter.display.note[-1] == f"You found {count - 1} of {count} at the first try."
    presenter.do(Command.LEAVE)
    assert (presenter.is_open, presenter.display.graph is None) == (True, False)


def test_the_graph_agrees_with_what_is_said_of_each_mistake(review):
    presenter = Presenter(ReviewPage(review))
    labels = {point.moves: point.label for point in presenter.display.graph.points}
    for line in presenter.display.summary[2:4]:
        presenter.go_to(line.go_to)
        assert presenter.display.remark == (line.text,)
        assert f"of your chance of {labels[line.go_to]}." in line.text


@pytest.mark.parametrize(("players", "even"), [(1, None), (2, 0.5), (4, 0.25)])
def test_the_line_for_even_lies_at_an_even_chance(players, even):
    assert ReviewPage(reviewed(recorded("", "0", players))).display().graph.even == even


@pytest.mark.parametrize(
    ("record", "sentence"),
    [
        (
            lambda: recorded("9H KS KD KC  9S 9D 9C 5D  2C", "0 9H 1 5D"),
            "Player 2 won with the Nine of Hearts, which you discarded at move 2. "
            "You could not have known: that player had shown no Nine.",
        ),
        (
            gave_away_the_nines,
            "Player 2 won with the Nine of Hearts, which you discarded at move 14.",
        ),
        (lambda: recorded("KH KS KD 2D  9S 9D 9C 5D  2C 9H", "0 2C 0 5D"), None),
    ],
)
def test_the_summary_names_the_discard_with_which_a_rival_won(record, sentence):
    summary = ReviewPage(reviewed(record())).display().summary
    assert next((line.text for line in summary if " won with " in line.text), None) == sentence
