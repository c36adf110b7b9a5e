"""A review's moves in words, and its graph."""

from collections.abc import Sequence

from ..games import phrases
from ..games.advice import Grade
from ..games.review import GradedMove, Review
from .display import Graph, GraphPoint, Tone


def tone_of(grade: Grade) -> Tone:
    return Tone.PLAIN if grade is Grade.GOOD else Tone[grade.name]


def played_in_words(graded: GradedMove) -> str:
    return phrases.action_in_words(graded.move.action, graded.reach)


def best_in_words(graded: GradedMove) -> str:
    return phrases.action_in_words(graded.advice.best, graded.reach)


def criticism(graded: GradedMove, names: Sequence[str]) -> str:
    """What a mistake or a slip cost, the better move, and the reason."""
    label = "Slip" if graded.grade is Grade.GOOD else graded.grade.name.title()
    cost = phrases.cost_of_move(graded.advice, graded.move.action)
    reason = graded.explanation.reason(names)
    return f"{label}: it {cost}. Better: {best_in_words(graded)}. {reason}".rstrip()


def describe_mistake(graded: GradedMove, names: Sequence[str]) -> str:
    """The criticism of a move, after saying which move it was."""
    return f"Move {graded.number}, {played_in_words(graded)}. {criticism(graded, names)}"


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
    even = None if alone else 1 / review.record.num_players
    moves = max(1, len(review.record.moves))
    return Graph(phrases.outlook_title(alone), tuple(points), moves, top, alone, even)
