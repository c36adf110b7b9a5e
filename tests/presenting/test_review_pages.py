"""Replays, reviews and practice, once for all views."""

import pytest
from helpers import SAMPLES, gave_away_the_nines, reviewed

from fourkind_env import load_record
from fourkind_env.presenting.choices import choice_for
from fourkind_env.presenting.commands import Command
from fourkind_env.presenting.display import Tone
from fourkind_env.presenting.presenter import Presenter
from fourkind_env.presenting.replay import ReplayPage
from fourkind_env.presenting.review import ReviewPage

NINE = 4 + 7


@pytest.fixture(scope="module")
def review():
    return reviewed(gave_away_the_nines())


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
    assert presenter.display.status == f"Move {len(record.moves) - 1} of {len(record.moves)}"
    presenter.go_to(-5)
    assert (presenter.display.number, presenter.display.log) == (0, ())


def test_one_command_visits_each_mistake_and_playing_stops_before_it(review):
    presenter = Presenter(ReviewPage(review))
    assert presenter.display.summary[0].text == "You lost to Player 2 in 4 rounds."
    assert len(review.mistakes) > 1
    for mistake in [*review.mistakes, review.mistakes[0]]:
        presenter.do(Command.MISTAKE)
        assert presenter.display.remark[0].startswith(f"Move {mistake.number},")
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
    good = [it for it in worst.advice.outlooks if it not in worst.advice.clearly_worse]
    for action in good:
        (presenter := Presenter(ReviewPage(review))).do(Command.PRACTISE)
        assert (presenter.display.number, presenter.display.scene.hands[1]) == (13, (None,) * 4)
        presenter.choose(choice_for(NINE, presenter.display.choices))
        assert presenter.display.note[0].startswith(f"That costs {100 * worst.cost:.0f} points")
        presenter.choose(choice_for(action, presenter.display.choices))
        assert (presenter.display.note[0][:6], presenter.display.choices) == ("Right:", ())
    for mistake in review.costliest[1:]:
        presenter.do(Command.ANOTHER)
        presenter.choose(choice_for(mistake.advice.best, presenter.display.choices))
    count = len(review.mistakes)
    assert presenter.display.note[-1] == f"You found {count - 1} of {count} at the first try."
    presenter.do(Command.LEAVE)
    assert (presenter.is_open, presenter.display.graph is None) == (True, False)
