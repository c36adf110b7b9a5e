"""A whole replay or review as lines, for a view that cannot step through one."""

from collections.abc import Iterator

from ..games import words
from ..games.review import Verdict
from ..model.move import Kind
from . import narration, verdicts
from .display import Line, Tone
from .replay import ReplayPage
from .review import ReviewPage

_INDENT = " " * 6


def transcript(page: ReplayPage) -> Iterator[Line]:
    names = page.record.names
    judged, faults = (page.verdicts, page.faults) if isinstance(page, ReviewPage) else ({}, {})

    def open_hand(moves: int, seat: int) -> Iterator[Line]:
        if None not in (hand := page.scene_after(moves).hands[seat]):
            yield Line(f"{_INDENT}{names[seat]} holds {', '.join(map(str, hand))}")

    yield Line("The deal:")
    for seat in range(len(names)):
        yield from open_hand(0, seat)
    for number, move in enumerate(page.moves, start=1):
        graded = _graded(judged[number]) if number in judged else ""
        yield Line(f"{number:4}. {narration.what_happened(move, names[move.seat])}{graded}")
        if fault := faults.get(number):
            remark = verdicts.remark(fault, names)
            yield Line(f"  {fault.grade.mark:>2}  {remark}", verdicts.tone_of(fault.grade))
        if insight := page.insight(number - 1):
            yield Line(_INDENT + insight.in_one_line, Tone.ADVICE)
        if move.kind is Kind.DISCARD and not page.positions[number].discards_owed:
            yield from open_hand(number, move.seat)
        if move.reshuffled:
            yield Line(_INDENT + narration.RESHUFFLE)
    yield Line(narration.ending(page.scene_after(-1), page.record.tie), Tone.HEADING)


def _graded(verdict: Verdict) -> str:
    forced = len(verdict.advice.outlooks) == 1 and not verdict.move.skipped
    outlook = words.outlook_in_words(verdict.outlook_after, verdict.advice.alone)
    return f"  [{'forced' if forced else verdicts.grade_name(verdict)}, {outlook}]"
