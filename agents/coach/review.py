"""A review: a coach's judgement of each of the first seat's moves, and of the game."""

from dataclasses import dataclass

import numpy as np

from fourkind_env.model.cards import Card
from fourkind_env.model.game import Game, within_reach
from fourkind_env.model.move import Kind, Move
from fourkind_env.records import PERSON, Record
from fourkind_env.support.progress import Progress, ignore_progress

from .advice import Advice, Coach, Explanation, Grade


@dataclass(frozen=True)
class GradedMove:
    """A move, with the advice on the position in which it was made."""

    number: int  # among all the record's moves, from 1
    move: Move
    advice: Advice
    reach: tuple[Card, ...]  # what could be picked up

    @property
    def outlook_before(self) -> float:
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
    def explanation(self) -> Explanation:
        return self.advice.explanations.get(self.move.action, Explanation())


@dataclass(frozen=True)
class Review:
    """A record, with each of the first seat's moves graded."""

    record: Record
    moves: tuple[GradedMove, ...]
    winner: int | None
    turns: int

    @property
    def alone(self) -> bool:
        return self.record.num_players == 1

    @property
    def mistakes(self) -> list[GradedMove]:
        """The moves that are not graded as good, in the order of play."""
        return [move for move in self.moves if move.grade is not Grade.GOOD]

    @property
    def costliest(self) -> list[GradedMove]:
        """The mistakes, the costliest first."""
        return sorted(self.mistakes, key=lambda move: -move.cost)

    @property
    def mistakes_and_slips(self) -> list[GradedMove]:
        """The moves whose cost is beyond the noise. A slip costs too little to lower its grade."""
        return [graded for graded in self.moves if graded.advice.is_sure(graded.move.action)]

    @property
    def given_up(self) -> float:
        """What the mistakes and slips cost together."""
        return sum(move.cost for move in self.mistakes_and_slips)

    @property
    def curve(self) -> dict[int, float]:
        """The outlook, by the number of moves that had been made, in that order.

        Between two moves of one turn there are two estimates. A mistake's own then come first, so
        that the curve agrees with what is said of it.
        """
        outlooks: dict[int, float] = {}
        for moves in (self.moves, self.mistakes):
            if not self.alone:  # Alone, the outlook after a move still counts the move's own turn.
                outlooks |= {move.number: move.outlook_after for move in moves}
            outlooks |= {move.number - 1: move.outlook_before for move in moves}
        if self.winner is not None:
            outlooks[len(self.record.moves)] = self._last_outlook
        return dict(sorted(outlooks.items()))

    @property
    def luck(self) -> float:
        """The part of the outcome that the moves do not explain; alone, in turns saved."""
        if not self.moves:
            return 0.0
        if self.alone:
            turns = self.turns + self._last_outlook
            if self.winner is None and self.moves[-1].move.kind is Kind.DISCARD:
                turns -= 1  # That discard's turn is among those played, and in its outlook too.
            return self.moves[0].outlook_before + self.given_up - turns
        above_even = 0 if self.record.tie else self._last_outlook - 1 / self.record.num_players
        return above_even + self.given_up

    @property
    def _last_outlook(self) -> float:
        if self.winner is None:
            return self.moves[-1].outlook_after
        return 1.0 if self.winner == PERSON and not self.alone else 0.0


def review_record(record: Record, coach: Coach, on_progress: Progress = ignore_progress) -> Review:
    """Grade the first seat's moves. ``on_progress`` may raise, to give up."""
    graded: list[GradedMove] = []
    total, positions = sum(move.seat == PERSON for move in record.moves), record.positions()
    for number, (move, game) in enumerate(zip(record.moves, positions, strict=False), start=1):
        if move.seat == PERSON:
            graded.append(GradedMove(number, move, _advise(game, move, coach), within_reach(game)))
            on_progress(len(graded), total)
    end = next(positions)
    return Review(record, tuple(graded), end.winner, end.turns)


def _advise(game: Game, move: Move, coach: Coach) -> Advice:
    mask = game.action_mask()
    if move.skipped:  # It was not the person's choice, so no other move is set against it.
        mask *= np.arange(len(mask)) == move.action
    return coach.advise(game.observation(), mask)
