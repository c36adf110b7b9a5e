"""Mistakes set up again as the player saw them, to find a better move."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from ..games import phrases
from ..games.advice import Advice, Grade
from ..games.controller import ThinkingTime
from ..games.records import PERSON, Record
from ..model.scene import Scene
from . import narration, review_text
from .choices import advice_mark, choices_in
from .commands import Command
from .display import Choice, Display, Mark, Tone
from .presenter import Handlers, Page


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
        seen = (move.seen_by(PERSON) for move in record.moves[: number - 1])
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
        self._scene = Scene.of(self._game, PERSON, record.names)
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
