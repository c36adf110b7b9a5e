"""A whole replay or review as lines, for a view that cannot step through one."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from ..games import phrases
from ..games.advice import Grade
from ..games.review import GradedMove
from ..model.move import Kind, SeenMove
from ..model.scene import Scene
from . import narration, review_text
from .display import Insight, Line, Tone

_INDENT = " " * 6


def transcribe(
    moves: Sequence[SeenMove],
    scenes: Sequence[Scene],
    grades: Mapping[int, GradedMove],
    insight_after: Callable[[int], Insight | None],
) -> Iterator[Line]:
    """The deal and each move. ``scenes`` begins before the first, and ``grades`` is by number."""
    names = scenes[0].names
    yield Line("The deal:")
    for seat in range(len(names)):
        yield from _hand_if_open(scenes[0], seat)
    for number, move in enumerate(moves, start=1):
        graded = grades.get(number)
        bracket = f"  [{_grade_and_outlook(graded)}]" if graded else ""
        yield Line(f"{number:4}. {narration.describe_move(move, names[move.seat])}{bracket}")
        if graded and graded.grade is not Grade.GOOD:
            criticism = review_text.criticism(graded, names)
            yield Line(
                f"  {graded.grade.symbol:>2}  {criticism}", review_text.tone_of(graded.grade)
            )
        if insight := insight_after(number - 1):
            yield Line(_INDENT + insight.in_one_line, Tone.ADVICE)
        if move.kind is Kind.DISCARD and not scenes[number].discards_owed:
            yield from _hand_if_open(scenes[number], move.seat)
        if move.reshuffled:
            yield Line(_INDENT + narration.RESHUFFLE)


def _hand_if_open(scene: Scene, seat: int) -> Iterator[Line]:
    if None not in (hand := scene.hands[seat]):
        yield Line(f"{_INDENT}{scene.names[seat]} holds {', '.join(map(str, hand))}")


def _grade_and_outlook(graded: GradedMove) -> str:
    if graded.move.skipped:
        grade = "skipped"
    elif len(graded.advice.outlooks) == 1:
        grade = "forced"
    else:
        grade = graded.grade.name.lower()
    return f"{grade}, {phrases.outlook_in_words(graded.outlook_after, graded.advice.alone)}"
