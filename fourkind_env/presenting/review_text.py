"""A review in words, and as a graph."""

from collections.abc import Sequence

from ..games import phrases
from ..games.advice import Grade
from ..games.records import PERSON
from ..games.results import result_of
from ..games.review import GradedMove, Review
from ..support.text import percent, pluralize
from .display import Graph, GraphPoint, Line, Tone

MISTAKES_IN_SUMMARY = 3


def tone_of(grade: Grade) -> Tone:
    return Tone.PLAIN if grade is Grade.GOOD else Tone[grade.name]


def played_in_words(graded: GradedMove) -> str:
    return phrases.action_in_words(graded.move.action, graded.reach)


def best_in_words(graded: GradedMove) -> str:
    return phrases.action_in_words(graded.advice.best, graded.reach)


def criticism(graded: GradedMove, names: Sequence[str]) -> str:
    """What a mistake or a slip cost, the better move, and the reason."""
    change = f"from {percent(graded.outlook_before)} to {percent(graded.outlook_after)}"
    price = f"{graded.cost:.1f} more turns" if graded.advice.alone else f"your chance fell {change}"
    label = "Slip" if graded.grade is Grade.GOOD else graded.grade.name.title()
    reason = graded.explanation.reason(names)
    return f"{label}: {price}. Better: {best_in_words(graded)}. {reason}".rstrip()


def describe_mistake(graded: GradedMove, names: Sequence[str]) -> str:
    """The criticism of a move, after saying which move it was."""
    return f"Move {graded.number}, {played_in_words(graded)}. {criticism(graded, names)}"


def summarize(review: Review) -> tuple[Line, ...]:
    """The result, the costliest moves, and how much was luck."""
    result = Line(_describe_result(review), Tone.HEADING)
    if not review.moves:
        return result, Line("You had no move to make.")
    mistakes = [
        Line(describe_mistake(move, review.record.names), tone_of(move.grade))
        for move in review.costliest[:MISTAKES_IN_SUMMARY]
    ]
    heading = "Your costliest moves:" if len(mistakes) > 1 else "Your costliest move:"
    lead = Line(heading if mistakes else "None of your moves was a clear mistake.")
    return result, lead, *mistakes, Line(_describe_luck(review))


def graph_of(review: Review) -> Graph:
    """The outlook through the game, with a coloured point before each mistake."""
    curve, alone = review.curve, review.alone
    top = max([1, *curve.values()])
    tones = {move.number - 1: tone_of(move.grade) for move in review.mistakes}
    points = (
        GraphPoint(
            made,
            outlook / top,
            phrases.outlook_in_words(outlook, alone),
            tones.get(made, Tone.PLAIN),
        )
        for made, outlook in curve.items()
    )
    moves = max(1, len(review.record.moves))
    return Graph(phrases.outlook_title(alone), tuple(points), moves, top, alone)


def _describe_result(review: Review) -> str:
    names, winner = review.record.names, review.winner
    length = pluralize(result_of(review.record).rounds, "turn" if review.alone else "round")
    subject = names[PERSON] if review.record.bot else "You"
    if winner is None:
        return f"The game is {'a tie' if review.record.tie else 'unfinished'} after {length}."
    if not review.turns:
        return f"{names[winner]} was dealt four of a kind."
    return f"{subject} {'won' if winner == PERSON else f'lost to {names[winner]}'} in {length}."


def _describe_luck(review: Review) -> str:
    luck, given_up = review.luck, review.given_up
    if review.alone:
        return (
            f"Best play needs {review.moves[0].outlook_before:.1f} turns from this deal "
            "on average. "
            f"Your moves cost {given_up:.1f} turns, and the luck of the draw "
            f"{'saved' if luck > 0 else 'cost'} {abs(luck):.1f}."
        )
    share = abs(luck) / ((abs(luck) + given_up) or 1)
    return (
        f"This game was {share:.0%} luck (the cards, and what the others did), which ran "
        f"{'for' if luck > 0 else 'against'} you. The rest was your moves: with the small "
        f"slips, they gave away {given_up:.0%} of a win."
    )
