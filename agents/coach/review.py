"""A review: the coach's judgement of a game's moves, and what a bot makes of them."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fourkind_env.batch.agent import Agent
from fourkind_env.batch.seats import Seat
from fourkind_env.cards import Card
from fourkind_env.game import Game, Kind, Move, within_reach
from fourkind_env.layout import NUM_ACTIONS, OWN_SEAT, Masks, Observations
from fourkind_env.records import Record
from fourkind_env.support.errors import AgentError, catch_user_errors
from fourkind_env.support.text import escape_controls

from ..progress import Progress, ignore_progress
from .advice import Advice, Explanation, Grade, Opinion
from .judging import Coach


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
        return 1.0 if self.winner == OWN_SEAT and not self.alone else 0.0


def review_record(
    record: Record, on_progress: Progress = ignore_progress, coach: Coach | None = None
) -> Review:
    """Grade the first seat's moves. ``on_progress`` may raise, to give up."""
    graded, coach = list[GradedMove](), coach or Coach(record.opponents)
    total, positions = sum(move.seat == OWN_SEAT for move in record.moves), record.positions()
    for number, (move, game) in enumerate(zip(record.moves, positions, strict=False), start=1):
        if move.seat == OWN_SEAT:
            graded.append(GradedMove(number, move, _advise(game, move, coach), within_reach(game)))
            on_progress(len(graded), total)
    end = next(positions)
    return Review(record, tuple(graded), end.winner, end.turns)


def _advise(game: Game, move: Move, coach: Coach) -> Advice:
    mask = game.action_mask()
    if move.skipped:  # It was not the person's choice, so no other move is set against it.
        mask *= np.arange(len(mask)) == move.action
    return coach.advise(game.observation(), mask)


# What a bot makes of the positions of a game.


Numbers = NDArray[np.float64]

_POLLS = 100  # A bot that tells no probabilities is asked so many times.


def bot_opinions(record: Record, seat: int, bot: Agent, name: str) -> dict[int, Opinion]:
    """A bot's opinion before each of a seat's moves, by the move's number.

    Its ``probabilities`` and ``values`` are optional, and a bot may use those names for something
    else. So where they give nothing that fits, there is a warning and the opinions do without.
    """
    steps = enumerate(zip(record.moves, record.positions(), strict=False), start=1)
    games = {number: game for number, (move, game) in steps if move.seat == seat}
    if not games:
        return {}
    observations = np.array([game.observation() for game in games.values()])
    masks = np.array([game.action_mask() for game in games.values()])
    values = _told_values(bot, name, observations)
    chances = _told_probabilities(bot, name, observations, masks)
    if chances is None:
        chances = _poll(Seat(bot, name), observations, masks)
    return {
        number: Opinion(
            name,
            {action: float(chances[row, action]) for action in np.flatnonzero(masks[row]).tolist()},
            None if values is None else float(values[row]),
        )
        for row, number in enumerate(games)
    }


def _told_values(bot: Agent, name: str, observations: Observations) -> Numbers | None:
    """The bot's value for each position, if it tells them."""
    values = _call_optional(bot, name, "values", observations)
    if values is None:
        return None
    if values.shape in ((len(observations),), (len(observations), 1)) and np.isfinite(values).all():
        return values.ravel()
    _warn_unused(name, "values", "it must give one finite number for each position")
    return None


def _told_probabilities(
    bot: Agent, name: str, observations: Observations, masks: Masks
) -> Numbers | None:
    """The bot's probabilities among the legal actions, if it tells them."""
    told = _call_optional(bot, name, "probabilities", observations, masks)
    if told is None:
        return None
    if told.shape == masks.shape:
        legal = np.where(masks, told, 0)
        totals = legal.sum(axis=1, keepdims=True)
        if np.isfinite(totals).all() and (totals > 0).all() and (legal >= 0).all():
            return np.asarray(legal / totals)
    _warn_unused(name, "probabilities", "it must give a probability for each legal action")
    return None


def _call_optional(
    bot: Agent, name: str, method: str, *arrays: NDArray[np.generic]
) -> Numbers | None:
    """The numbers that a method returns. None if the bot has no such method, or it fails."""
    try:
        with catch_user_errors(AgentError):
            if callable(function := getattr(bot, method, None)):
                return np.asarray(function(*(array.copy() for array in arrays)), dtype=np.float64)
    except AgentError as error:
        _warn_unused(name, method, f"it led to {error}")
    return None


def _warn_unused(name: str, method: str, cause: str) -> None:
    warnings.warn(
        escape_controls(f"'{method}' of the bot '{name}' is not used: {cause}"), stacklevel=1
    )


def _poll(bot: Seat, observations: Observations, masks: Masks) -> Numbers:
    """How often the bot chooses each action.

    The positions come in the order of play, as so many games side by side, for bots that remember.
    """
    places, counts = range(_POLLS), []
    for position in zip(observations, masks, strict=True):
        seen, legal = (np.tile(row, (_POLLS, 1)) for row in position)
        counts.append(np.bincount(bot.ask(seen, legal, places), minlength=NUM_ACTIONS))
    bot.dismiss()
    return np.array(counts) / _POLLS
