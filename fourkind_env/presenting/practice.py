"""Mistakes set up again as the player saw them, to find a better move."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from ..games import words
from ..games.advice import Advice, Grade
from ..games.records import PERSON, Record
from ..model.scene import Scene
from . import narration, verdicts
from .choices import advised, choices_in
from .display import Choice, Command, Display, Mark, Tone
from .presenter import Handlers, Page


class Puzzle(NamedTuple):
    record: Record
    number: int  # of the move that was a mistake
    advice: Advice
    source: str = ""  # its game, where there are several


class PracticePage(Page):
    """Any move that a review would call good is right. A wrong one gets its cost, and a new try."""

    def __init__(self, puzzles: Sequence[Puzzle]) -> None:
        self._puzzles, self._at, self._at_first_try = puzzles, -1, 0
        self._set_up_another()

    def display(self) -> Display:
        (record, number, _, source), scene = self._puzzle, self._scene
        names = ("You", *scene.names[1:])
        seen = (move.seen_by(PERSON) for move in record.moves[: number - 1])
        played = words.action_in_words(record.moves[number - 1].action, scene.within_reach)
        where = f"Move {number}" + f" of {source}" * bool(source)
        count = f"Mistake {self._at + 1} of {len(self._puzzles)}"
        return Display(
            scene,
            count if self._is_solved else f"{count}: find a better move",
            number=number - 1,
            stamp=f"puzzle {self._at}-{self._is_solved:d}",
            choices=() if self._is_solved else self._choices,
            marks=tuple(self._marks),
            is_over=self._is_solved and self._is_last,
            log=tuple(line for move in seen for line in narration.log_lines(move, names)),
            remark=(f"{where}. The choice here was to {played}.",),
        )

    def handlers(self) -> Handlers:
        return {
            Command.CARDS: self._cards,
            Command.ANSWER: None if self._is_solved else self._give_away,
            Command.ANOTHER: None if self._is_last else self._set_up_another,
            Command.LEAVE: self.leave,
        }

    def choose(self, choice: Choice) -> None:
        advice = self._puzzle.advice
        if (grade := advice.grade(choice.action)) is Grade.GOOD:
            self._at_first_try += not self._marks
            self._marks.append(Mark(choice.card, Tone.ADVICE, "right"))
            self._solve(f"Right: {words.action_in_words(choice.action, self._scene.within_reach)}.")
            return
        cost = words.cost_in_words(advice.cost(choice.action), advice.alone)
        self._marks.append(Mark(choice.card, verdicts.tone_of(grade), "wrong"))
        self.note = [f"That costs {cost}{' of your chance' * (not advice.alone)}. Try again."]

    @property
    def _puzzle(self) -> Puzzle:
        return self._puzzles[self._at]

    @property
    def _is_last(self) -> bool:
        return self._at + 1 == len(self._puzzles)

    def _set_up_another(self) -> None:
        self._at, self._is_solved = self._at + 1, False
        self._marks: list[Mark] = []
        record = self._puzzle.record
        self._game = next(itertools.islice(record.positions(), self._puzzle.number - 1, None))
        self._scene = Scene.of(self._game, PERSON, record.names)
        self._choices = choices_in(self._game)

    def _cards(self) -> None:
        self.note = narration.what_the_table_has_seen(self._scene, self._game.observation())

    def _give_away(self) -> None:
        best = self._puzzle.advice.best
        self._marks.append(advised(best, self._choices, "best"))
        self._solve(f"Best: {words.action_in_words(best, self._scene.within_reach)}.")

    def _solve(self, answer: str) -> None:
        record, number, advice, _ = self._puzzle
        mistake = record.moves[number - 1].action
        cost = words.cost_in_words(advice.cost(mistake), advice.alone)
        played = words.action_in_words(mistake, self._scene.within_reach)
        reason = advice.lessons[mistake].reason(self._scene.names)
        score = f"You found {self._at_first_try} of {len(self._puzzles)} at the first try."
        self._is_solved = True
        self.note = [answer, f"To {played} cost {cost}. {reason}".rstrip()] + [
            score
        ] * self._is_last
