"""A replay with the coach's verdicts: a summary, a graph, and a stop before each mistake."""

from collections.abc import Mapping
from dataclasses import replace

from ..games.advice import Opinion
from ..games.review import Review
from ..model.game import Game
from ..model.move import Kind
from . import verdicts
from .choices import advised, choice_for, choices_in
from .display import Command, Display, Insight, Line, Mark
from .practice import PracticePage, Puzzle
from .presenter import Handlers, Page
from .replay import ReplayPage


class ReviewPage(ReplayPage):
    """``opinions`` are a bot's, on the first seat's moves, by their numbers."""

    def __init__(self, review: Review, opinions: Mapping[int, Opinion] | None = None) -> None:
        self.review, self._opinions = review, opinions or {}
        self.verdicts = {verdict.number: verdict for verdict in review.verdicts}
        self.faults = {verdict.number: verdict for verdict in review.faults}
        self.summary, self.graph = verdicts.summary(review), verdicts.graph_of(review)
        self._summary_is_open = True
        super().__init__(review.record, open_hands=True, insight_at=self._bots_insight)

    def lines_for(self, number: int) -> list[Line]:
        line, *rest = super().lines_for(number)
        if fault := self.faults.get(number):
            line = Line(f"{line.text} {fault.grade.mark}", verdicts.tone_of(fault.grade))
        return [line, *rest]

    def display(self) -> Display:
        summary = self.summary if self._summary_is_open else ()
        display = replace(super().display(), summary=summary, graph=self.graph)
        if not (fault := self.faults.get(self.shown + 1)):
            return display
        choices, move = choices_in(self.positions[self.shown]), fault.move
        card = move.cards[0] if move.kind is Kind.DISCARD else choice_for(move.action, choices).card
        marks = (
            advised(fault.advice.best, choices, "better"),
            Mark(card, verdicts.tone_of(fault.grade), "played"),
        )
        return replace(display, marks=marks, remark=(verdicts.story(fault, self.record.names),))

    def handlers(self) -> Handlers:
        return {
            Command.SUMMARY: self._toggle_summary,
            Command.MISTAKE: self._next_fault if self.faults else None,
            Command.PRACTISE: self._practise if self.faults else None,
            **super().handlers(),
        }

    def advance(self) -> None:
        super().advance()
        self.is_running = self.shown + 1 not in self.faults

    def go_to(self, number: int) -> None:
        super().go_to(number)
        self._summary_is_open = False

    def _bots_insight(self, moves: int, game: Game) -> Insight | None:
        if not (opinion := self._opinions.get(moves + 1)):
            return None
        verdict = self.verdicts[moves + 1]
        return verdicts.insight_of(game, verdict.move.action, opinion, verdict.advice)

    def _toggle_summary(self) -> None:
        self._summary_is_open, self.is_running = not self._summary_is_open, False

    def _next_fault(self) -> None:
        """After the last comes the first again."""
        stops, here = [number - 1 for number in self.faults], self.shown - self._summary_is_open
        self.go_to(next((stop for stop in stops if stop > here), stops[0]))

    def _practise(self) -> Page:
        """It begins with the mistake on show, or else with the costliest."""
        faults = sorted(self.review.costliest, key=lambda fault: fault.number != self.shown + 1)
        self.is_running = False
        return PracticePage([Puzzle(self.record, fault.number, fault.advice) for fault in faults])
