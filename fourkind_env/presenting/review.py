"""A replay with the coach's grades: a summary, a graph, and a stop before each mistake."""

from collections.abc import Mapping
from dataclasses import replace

from ..games.advice import Opinion
from ..games.review import Review
from ..model.game import Game
from ..model.move import Kind
from . import review_text
from .choices import advice_mark, choice_for, choices_in
from .commands import Command
from .display import Display, Insight, Line, Mark
from .insight import insight_of
from .practice import PracticePage, Puzzle
from .presenter import Handlers, Page
from .replay import ReplayPage
from .summary import summarize


class ReviewPage(ReplayPage):
    """A review. ``opinions`` are a bot's, on the first seat's moves, by their numbers."""

    def __init__(self, review: Review, opinions: Mapping[int, Opinion] | None = None) -> None:
        self._review, self._opinions = review, opinions or {}
        self._grades = {move.number: move for move in review.moves}
        self._mistakes = {move.number: move for move in review.mistakes}
        self._summary, self._graph = summarize(review), review_text.graph_of(review)
        self._summary_is_open = True
        super().__init__(review.record, open_hands=True, insight_at=self._bots_insight)

    def display(self) -> Display:
        summary = self._summary if self._summary_is_open else ()
        display = replace(super().display(), summary=summary, graph=self._graph)
        if not (mistake := self._mistakes.get(self._made + 1)):
            return display
        choices, move = choices_in(self._positions[self._made]), mistake.move
        card = move.cards[0] if move.kind is Kind.DISCARD else choice_for(move.action, choices).card
        marks = (
            advice_mark(mistake.advice.best, choices, "better"),
            Mark(card, review_text.tone_of(mistake.grade), "played"),
        )
        remark = review_text.describe_mistake(mistake, self.record.names)
        return replace(display, marks=marks, remark=(remark,))

    def handlers(self) -> Handlers:
        return {
            Command.SUMMARY: self._toggle_summary,
            Command.MISTAKE: self._go_to_next_mistake if self._mistakes else None,
            Command.PRACTISE: self._practise if self._mistakes else None,
            **super().handlers(),
        }

    def primary(self) -> Command | None:
        return Command.PRACTISE if self._mistakes else Command.PLAY

    def advance(self) -> None:
        super().advance()
        self._is_running = self._made + 1 not in self._mistakes

    def go_to(self, number: int) -> None:
        super().go_to(number)
        self._summary_is_open = False

    def _log_lines(self, number: int) -> list[Line]:
        line, *rest = super()._log_lines(number)
        if mistake := self._mistakes.get(number):
            line = Line(f"{line.text} {mistake.grade.symbol}", review_text.tone_of(mistake.grade))
        return [line, *rest]

    def _bots_insight(self, made: int, game: Game) -> Insight | None:
        if not (opinion := self._opinions.get(made + 1)):
            return None
        graded = self._grades[made + 1]
        return insight_of(game, graded.move.action, opinion, graded.advice)

    def _toggle_summary(self) -> None:
        self._summary_is_open, self._is_running = not self._summary_is_open, False

    def _go_to_next_mistake(self) -> None:
        """Go to the position before the next mistake. After the last comes the first again."""
        stops = [number - 1 for number in self._mistakes]
        # The summary hides the table, so a mistake right here has not been seen yet.
        earliest = self._made if self._summary_is_open else self._made + 1
        self.go_to(next((stop for stop in stops if stop >= earliest), stops[0]))

    def _practise(self) -> Page:
        """Open practice: first the mistake on show, and then the others from the costliest."""
        mistakes = sorted(self._review.costliest, key=lambda move: move.number != self._made + 1)
        self._is_running = False
        return PracticePage([Puzzle(self.record, move.number, move.advice) for move in mistakes])
