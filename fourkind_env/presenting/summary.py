"""A review's summary: the result, the costliest moves, and what was luck."""

import itertools

from ..games import phrases
from ..games.advice import Grade
from ..games.records import PERSON
from ..games.results import result_of
from ..games.review import GradedMove, Review
from ..layout import AMONG_RIVALS, SHOWN, rank_rows
from ..model.cards import rank_name
from ..model.move import Kind
from ..support.text import pluralize
from .display import Line, Tone
from .review_text import describe_mistake, tone_of

MISTAKES_LISTED = 3
_LUCK = "luck (the cards, and the others' moves)"


def summarize(review: Review) -> tuple[Line, ...]:
    """The summary's lines. The first is a heading, and those about one move lead to it."""
    lines = [Line(_describe_result(review), Tone.HEADING)]
    if not review.moves:
        return *lines, Line("You had not made a move.")
    listed, names = review.costliest[:MISTAKES_LISTED], review.record.names
    if not listed:
        lines.append(Line("None of your moves was a clear mistake."))
    else:
        lines.append(Line("Your costliest moves:" if len(listed) > 1 else "Your costliest move:"))
    for move in listed:
        lines.append(Line(describe_mistake(move, names), tone_of(move.grade), move.number - 1))
    if fatal := _fatal_discard(review):
        lines.append(Line(_describe_fatal_discard(review, fatal), go_to=fatal.number - 1))
    return *lines, Line(_describe_lone_luck(review) if review.alone else _describe_luck(review))


def _describe_result(review: Review) -> str:
    names, winner = review.record.names, review.winner
    length = pluralize(result_of(review.record).rounds, "turn" if review.alone else "round")
    if winner is None:
        return f"The game is {'a tie' if review.record.tie else 'unfinished'} after {length}."
    is_person = review.record.bot is None
    if not review.turns:
        who = "You were" if is_person and winner == PERSON else f"{names[winner]} was"
        return f"{who} dealt four of a kind."
    subject = "You" if is_person else names[PERSON]
    return f"{subject} {'won' if winner == PERSON else f'lost to {names[winner]}'} in {length}."


def _fatal_discard(review: Review) -> GradedMove | None:
    """The first seat's discard that the winner picked up in its last turn, and kept."""
    if review.winner in (None, PERSON):
        return None
    moves = review.record.moves
    last_take = next(move for move in reversed(moves) if move.kind is not Kind.DISCARD)
    if last_take.kind is not Kind.PICK_UP:
        return None
    winning_cards = set(last_take.cards) & set(review.record.last_position().hands[last_take.seat])
    grades = {graded.number: graded for graded in review.moves}
    for number, move in reversed(list(enumerate(moves, start=1))):
        if move.kind is Kind.DISCARD and move.cards[0] in winning_cards:
            if move.seat == PERSON:
                return grades[number]
            winning_cards.remove(move.cards[0])  # A rival was the last to hold it.
    return None


def _describe_fatal_discard(review: Review, discard: GradedMove) -> str:
    assert review.winner is not None
    [card], winner = discard.move.cards, review.record.names[review.winner]
    game = next(itertools.islice(review.record.positions(), discard.number - 1, None))
    had_shown = rank_rows(game.observation())[card.rank, [SHOWN[review.winner], AMONG_RIVALS]].any()
    who = "Skip threw back" if discard.move.skipped else "you discarded"
    fact = f"{winner} won with the {card}, which {who} at move {discard.number}."
    if not had_shown:
        known = "known" if discard.grade is Grade.GOOD else "known for sure"
        return (
            f"{fact} You could not have {known}: that player had shown no {rank_name(card.rank)}."
        )
    if discard.grade is Grade.GOOD and not discard.move.skipped:
        return f"{fact} No other discard was clearly better."
    return fact


def _describe_luck(review: Review) -> str:
    """What the moves gave up and, if somebody won, what part luck had in that."""
    is_next_to_nothing = review.given_up < 0.005
    total = phrases.cost_in_words(review.given_up, alone=False)
    if is_next_to_nothing:
        costs = "You gave up next to nothing."
    elif not review.mistakes:
        costs = f"In small slips you gave up about {total} of winning chance."
    else:
        costs = f"In all you gave up about {total} of winning chance."
    if review.given_up > 1:
        costs += " That can pass 100, because your chance came back in between."
    if review.winner is None:
        return costs
    if review.winner == PERSON:
        luck = f"{_LUCK} {'did the rest' if is_next_to_nothing else 'made up for it'}"
    elif is_next_to_nothing:
        luck = f"you lost by bad {_LUCK}"
    elif -review.luck > review.given_up:
        luck = f"bad {_LUCK} cost you more"
    elif review.luck < 0:
        luck = f"that counted for more than bad {_LUCK}"
    else:
        luck = f"that is more than a seat's even chance, so you did not lose by bad {_LUCK}"
    return f"{costs} {phrases.sentence(luck)}"


def _describe_lone_luck(review: Review) -> str:
    needed = phrases.outlook_in_words(review.moves[0].outlook_before, alone=True)
    given_up = (
        phrases.cost_in_words(review.given_up, alone=True) if review.given_up >= 0.05 else "nothing"
    )
    luck = phrases.cost_in_words(abs(review.luck), alone=True)
    return (
        f"From this deal, best play needs {needed} on average. You gave up {given_up}, and the "
        f"luck of the draw {'saved' if review.luck > 0 else 'cost'} you {luck}."
    )
