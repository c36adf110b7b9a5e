"""A coach's verdict on each of the first seat's moves, and on the game."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..model.cards import Card
from ..model.game import Game, within_reach
from ..model.move import Kind, Move
from .advice import Advice, Coach, Grade, Lesson
from .records import PERSON, Record

Progress = Callable[[int, int], None]  # the moves judged so far, and their total


@dataclass(frozen=True)
class Verdict:
    number: int  # among all the record's moves, from 1
    move: Move
    advice: Advice
    reach: tuple[Card, ...]  # what could be picked up

    @property
    def outlook(self) -> float:
        """Before the move: the chance of winning, or alone the turns still needed."""
        return self.advice.outlooks[self.advice.best]

    @property
    def outlook_after(self) -> float:
        return self.advice.outlooks[self.move.action]

    @property
    def cost(self) -> float:
        return self.advice.cost(self.move.action)

    @property
    def grade(self) -> Grade:
        return self.advice.grade(self.move.action)

    @property
    def lesson(self) -> Lesson:
        return self.advice.lessons.get(self.move.action, Lesson())


@dataclass(frozen=True)
class Review:
    record: Record
    verdicts: tuple[Verdict, ...]
    winner: int | None
    turns: int

    @property
    def alone(self) -> bool:
        return self.record.num_players == 1

    @property
    def faults(self) -> list[Verdict]:
        """The moves that were not good, in the order of play."""
        return [verdict for verdict in self.verdicts if verdict.grade is not Grade.GOOD]

    @property
    def costliest(self) -> list[Verdict]:
        return sorted(self.faults, key=lambda verdict: -verdict.cost)

    @property
    def curve(self) -> list[tuple[int, float]]:
        """The outlook after so many moves, to the game's end."""
        points = [(verdict.number - 1, verdict.outlook) for verdict in self.verdicts]
        if self.winner is not None:
            points.append((len(self.record.moves), float(self.winner == PERSON and not self.alone)))
        return points

    @property
    def losses(self) -> list[Verdict]:
        """The moves whose cost is beyond the noise: the faults, and slips too small for a mark."""
        return [verdict for verdict in self.verdicts if verdict.advice.is_sure(verdict.move.action)]

    @property
    def given_up(self) -> float:
        return sum(verdict.cost for verdict in self.losses)

    @property
    def luck(self) -> float:
        """The part of the outcome that the moves do not explain; alone, in turns saved."""
        if not self.verdicts:
            return 0.0
        start, last, even = self.verdicts[0].outlook, self.verdicts[-1], 1 / self.record.num_players
        reached = last.outlook_after if self.winner is None else self.curve[-1][1]
        if self.alone:
            under_way = self.winner is None and last.move.kind is Kind.DISCARD  # counted twice
            return start + self.given_up - (self.turns + reached - under_way)
        return (even if self.record.tie else reached) - even + self.given_up


def review_record(record: Record, coach: Coach, on_progress: Progress | None = None) -> Review:
    verdicts: list[Verdict] = []
    total, positions = sum(move.seat == PERSON for move in record.moves), record.positions()
    for number, (move, game) in enumerate(zip(record.moves, positions, strict=False), start=1):
        if move.seat == PERSON:
            verdicts.append(Verdict(number, move, _advice(game, move, coach), within_reach(game)))
            if on_progress:
                on_progress(len(verdicts), total)
    end = next(positions)
    return Review(record, tuple(verdicts), end.winner, end.turns)


def _advice(game: Game, move: Move, coach: Coach) -> Advice:
    """A move that ``skip`` made was not the person's choice, so nothing is set against it."""
    mask = game.action_mask()
    if move.skipped:
        mask *= np.arange(len(mask)) == move.action
    return coach.advise(game.observation(), mask)
