"""The pages of a saved game: its replay, its review, and practice of its mistakes."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from fourkind_env.game import Game, Kind, Scene
from fourkind_env.layout import OWN_SEAT
from fourkind_env.records import Record

from ..coach import phrases
from ..coach.advice import Advice, Grade, Opinion
from ..coach.review import GradedMove, Review
from . import narration, review_text
from .controller import ThinkingTime
from .display import (
    Choice,
    Command,
    Display,
    Insight,
    Line,
    Mark,
    Tone,
    advice_mark,
    choice_for,
    choices_in,
)
from .presenter import Handlers, Page
from .review_text import insight_of, summarize, transcribe

InsightAt = Callable[[int, Game], Insight | None]  # from the moves made, and the position then


class ReplayPage(Page):
    """The game as the first seat saw it, or with all hands open."""

    _grades: Mapping[int, GradedMove] = {}  # by the move's number

    def __init__(
        self, record: Record, open_hands: bool = False, insight_at: InsightAt | None = None
    ) -> None:
        self.record, self._positions = record, list(record.positions())
        self._is_nameless = not (record.name or record.bot)  # a person, whom the game called "You"
        self._open_hands, self._insight_at = open_hands, insight_at
        self._moves = [move.seen_by(move.seat if open_hands else OWN_SEAT) for move in record.moves]
        self._log = [self._log_lines(number) for number in range(1, len(self._moves) + 1)]
        self._made, self._is_running = 0, False  # the moves made in the position on show

    def display(self) -> Display:
        made, total, scene = self._made, len(self._moves), self._scene_after(self._made)
        at_end = made == total
        return Display(
            scene,
            narration.ending(scene, self.record.tie, as_you=self._is_nameless)
            if at_end
            else f"Before move {made + 1} of {total}",
            number=made,
            length=total,
            is_waiting=self._is_running and not at_end,
            is_over=at_end,
            log=tuple(line for lines in self._log[:made] for line in lines),
            insight=self._insight_after(made),
        )

    def handlers(self) -> Handlers:
        has_more = self._made < len(self._moves)
        toggle = Command.PAUSE if self._is_running and has_more else Command.PLAY
        return {
            Command.BACK: (lambda: self.go_to(self._made - 1)) if self._made else None,
            toggle: self._toggle_running if has_more else None,
            Command.NEXT: (lambda: self.go_to(self._made + 1)) if has_more else None,
        }

    def primary(self) -> Command | None:
        return Command.PLAY

    def advance(self) -> None:
        self.go_to(self._made + 1)
        self._is_running = True

    def go_to(self, number: int) -> None:
        number = max(0, min(number, len(self._moves)))
        self.news = [self._moves[self._made]] if number == self._made + 1 else ()
        self._made, self._is_running = number, False

    def transcript(self) -> list[Line]:
        """All of it at once, for a view that cannot step through it."""
        scenes = [self._scene_after(made) for made in range(len(self._positions))]
        ending = Line(narration.ending(scenes[-1], self.record.tie), Tone.HEADING)
        return [*transcribe(self._moves, scenes, self._grades, self._insight_after), ending]

    def _scene_after(self, made: int) -> Scene:
        return Scene.of(self._positions[made], OWN_SEAT, self.record.names, self._open_hands)

    def _log_lines(self, number: int) -> list[Line]:
        first, *others = self.record.names
        names = "You" if self._is_nameless else first, *others
        return narration.log_lines(self._moves[number - 1], names)

    def _insight_after(self, made: int) -> Insight | None:
        """The insight into the move that comes after so many."""
        if self._insight_at is None or made == len(self._moves):
            return None
        return self._insight_at(made, self._positions[made])

    def _toggle_running(self) -> None:
        self._is_running = not self._is_running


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


class Puzzle(NamedTuple):
    """The position before a mistake, with the advice on it."""

    record: Record
    number: int  # of the move that was a mistake
    advice: Advice
    source: str = ""  # its game, where there are several

    @property
    def played(self) -> int:
        """The action that was the mistake."""
        return self.record.moves[self.number - 1].action


class PracticePage(Page):
    """Puzzles, one after another. Any move that a review would call good is right."""

    def __init__(self, puzzles: Sequence[Puzzle]) -> None:
        self._puzzles, self._index, self._found_at_once = puzzles, -1, 0
        self._set_up_next()

    def display(self) -> Display:
        record, number, scene = self._puzzle.record, self._puzzle.number, self._scene
        names = ("You", *scene.names[1:])
        seen = (move.seen_by(OWN_SEAT) for move in record.moves[: number - 1])
        played = phrases.action_in_words(self._puzzle.played, scene.within_reach)
        where = (
            f"Move {number} of {self._puzzle.source}" if self._puzzle.source else f"Move {number}"
        )
        count = f"Mistake {self._index + 1} of {len(self._puzzles)}"
        return Display(
            scene,
            count if self._is_solved else f"{count}: find a better move",
            number=number - 1,
            stamp=f"puzzle {self._index}-{self._is_solved:d}",
            choices=() if self._is_solved else self._choices,
            marks=tuple(self._marks),
            is_over=self._is_solved and self._is_last,
            log=tuple(line for move in seen for line in narration.log_lines(move, names)),
            remark=(f"{where}. The choice here was to {played}.",),
        )

    def handlers(self) -> Handlers:
        return {
            Command.CARDS: self._tell_cards,
            Command.ANSWER: None if self._is_solved else self._show_answer,
            Command.ANOTHER: None if self._is_last else self._set_up_next,
            Command.LEAVE: self.leave,
        }

    def primary(self) -> Command | None:
        if not self._is_solved:
            return None  # What is wanted is a move.
        return Command.LEAVE if self._is_last else Command.ANOTHER

    def choose(self, choice: Choice, seconds: ThinkingTime) -> None:
        advice = self._puzzle.advice
        if (grade := advice.grade(choice.action)) is Grade.GOOD:
            if not self._marks:
                self._found_at_once += 1
            self._marks.append(Mark(choice.card, Tone.ADVICE, "right"))
            self._solve(
                f"Right: {phrases.action_in_words(choice.action, self._scene.within_reach)}."
            )
            return
        self._marks.append(Mark(choice.card, review_text.tone_of(grade), "wrong"))
        self.note = [f"That {phrases.cost_of_move(advice, choice.action)}. Try again."]

    @property
    def _puzzle(self) -> Puzzle:
        return self._puzzles[self._index]

    @property
    def _is_last(self) -> bool:
        return self._index + 1 == len(self._puzzles)

    def _set_up_next(self) -> None:
        self._index, self._is_solved = self._index + 1, False
        self._marks: list[Mark] = []
        record = self._puzzle.record
        self._game = next(itertools.islice(record.positions(), self._puzzle.number - 1, None))
        self._scene = Scene.of(self._game, OWN_SEAT, record.names)
        self._choices = choices_in(self._game)

    def _tell_cards(self) -> None:
        self.note = narration.known_cards(self._scene, self._game.observation())

    def _show_answer(self) -> None:
        best = self._puzzle.advice.best
        self._marks.append(advice_mark(best, self._choices, "best"))
        self._solve(f"Best: {phrases.action_in_words(best, self._scene.within_reach)}.")

    def _solve(self, answer: str) -> None:
        advice, mistake = self._puzzle.advice, self._puzzle.played
        cost = phrases.cost_of_move(advice, mistake)
        played = phrases.action_in_words(mistake, self._scene.within_reach)
        reason = advice.explanations[mistake].reason(self._scene.names)
        score = f"You found {self._found_at_once} of {len(self._puzzles)} at the first try."
        self._is_solved = True
        self.note = [answer, f"To {played} {cost}. {reason}".rstrip()]
        if self._is_last:
            self.note.append(score)
