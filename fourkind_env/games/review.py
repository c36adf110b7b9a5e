"""A coach's verdict on each of the person's moves, and on the game."""

from collections.abc import Callable
from dataclasses import dataclass

from ..model.game import Game, within_reach
from . import words
from .advice import Advice, Coach, Grade
from .records import PERSON, Record

COSTLIEST = 3

Progress = Callable[[int, int], None]  # the moves judged so far, and their total


@dataclass(frozen=True)
class Verdict:
    number: int  # among all the record's moves, from 1
    action: int
    advice: Advice
    played: str  # in words
    best: str
    reason: str  # why the best is better; empty for a good move

    @property
    def outlook(self) -> float:
        """Before the move: the chance of winning, or alone the turns still needed."""
        return self.advice.outlooks[self.advice.best]

    @property
    def cost(self) -> float:
        return self.advice.cost(self.action)

    @property
    def grade(self) -> Grade:
        return self.advice.grade(self.action)

    @property
    def remark(self) -> str:
        if self.grade is Grade.GOOD:
            return ""
        before, after = self.outlook, self.advice.outlooks[self.action]
        change = f"from {words.percent(before)} to {words.percent(after)}"
        price = f"{self.cost:.1f} more turns" if self.advice.alone else f"your chance fell {change}"
        return f"{self.grade.name.title()}: {price}. Better: {self.best}. {self.reason}"

    @property
    def story(self) -> str:
        return f"Move {self.number}, {self.played}. {self.remark}"


class Review:
    def __init__(self, record: Record, coach: Coach, on_progress: Progress | None = None) -> None:
        self.alone = record.num_players == 1
        self.verdicts: list[Verdict] = []
        self._names, self._moves = record.names, len(record.moves)
        total = sum(move.seat == PERSON for move in record.moves)
        for number, game in enumerate(record.positions(), start=1):
            if number <= len(record.moves) and game.current_player == PERSON:
                self.verdicts.append(
                    self._judge(number, record.moves[number - 1].action, game, coach)
                )
                if on_progress:
                    on_progress(len(self.verdicts), total)
        self.winner, self._turns = game.winner, game.turns

    @property
    def faults(self) -> list[Verdict]:
        """The moves that were not good, in the order of play."""
        return [verdict for verdict in self.verdicts if verdict.grade is not Grade.GOOD]

    @property
    def curve(self) -> list[tuple[int, float]]:
        """The outlook after so many moves, to the game's end."""
        points = [(verdict.number - 1, verdict.outlook) for verdict in self.verdicts]
        if self.winner is not None:
            points.append((self._moves, float(self.winner == PERSON and not self.alone)))
        return points

    @property
    def given_up(self) -> float:
        """What all the moves cost together, leaving out those within the noise."""
        return sum(v.cost for v in self.verdicts if v.advice.is_sure(v.action))

    @property
    def luck(self) -> float:
        """The part of the outcome that the moves do not explain; alone, in turns saved."""
        if not self.verdicts:
            return 0.0
        start, last = self.verdicts[0].outlook, self.verdicts[-1]
        reached = (
            self.curve[-1][1] if self.winner is not None else last.advice.outlooks[last.action]
        )
        if self.alone:
            under_way = self.winner is None and last.action != 0  # Its turn is counted twice.
            return start + self.given_up - (self._turns + reached - under_way)
        return reached - 1 / len(self._names) + self.given_up

    def summary(self) -> list[str]:
        """The result, the costliest moves, and how much was luck."""
        if not self.verdicts:
            return [self._result(), "You had no move to make."]
        costliest = sorted(self.faults, key=lambda verdict: -verdict.cost)[:COSTLIEST]
        faults = [verdict.story for verdict in costliest]
        heading = "Your costliest moves:" if len(faults) > 1 else "Your costliest move:"
        middle = [heading, *faults] if faults else ["None of your moves was a clear mistake."]
        return [self._result(), *middle, self._luck_in_words()]

    def _judge(self, number: int, action: int, game: Game, coach: Coach) -> Verdict:
        observation, reach = game.observation(), within_reach(game)
        advice = coach.advise(observation, game.action_mask())
        is_good = advice.grade(action) is Grade.GOOD
        reason = "" if is_good else coach.reason(advice.best, action, observation, self._names)
        played, best = (words.action_in_words(each, reach) for each in (action, advice.best))
        return Verdict(number, action, advice, played, best, reason)

    def _result(self) -> str:
        rounds = -(-self._turns // len(self._names))
        length = f"{rounds} {'turn' if self.alone else 'round'}{'s' * (rounds != 1)}"
        if self.winner is not None and not self._turns:
            return f"{self._names[self.winner]} was dealt four of a kind."
        if self.winner is None:
            return f"The game is unfinished after {length}."
        if self.winner == PERSON:
            return f"You won in {length}."
        return f"You lost to {self._names[self.winner]} in {length}."

    def _luck_in_words(self) -> str:
        if self.alone:
            return (
                f"Best play needs {self.verdicts[0].outlook:.1f} turns from this deal on average. "
                f"Your moves cost {self.given_up:.1f} turns, and the luck of the draw "
                f"{'saved' if self.luck > 0 else 'cost'} {abs(self.luck):.1f}."
            )
        share = abs(self.luck) / ((abs(self.luck) + self.given_up) or 1)
        return (
            f"This game was {share:.0%} luck (the cards, and what the others did), which ran "
            f"{'for' if self.luck > 0 else 'against'} you. The rest was your moves: with the small "
            f"slips, they gave away {self.given_up:.0%} of a win."
        )
