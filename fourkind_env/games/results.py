"""How games ended for the first seat, and the one sentence that sums up several."""

from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from statistics import mean
from typing import NamedTuple

from ..model.game import Game
from ..support.text import join_words, pluralize
from .records import PERSON, Record


class Outcome(StrEnum):
    """A game's end for the first seat."""

    WON = "won"
    LOST = "lost"
    TIED = "tied"
    UNFINISHED = "unfinished"


class GameResult(NamedTuple):
    """One game in brief."""

    outcome: Outcome
    turns: int  # of all seats together
    rounds: int  # that were begun
    had_help: bool


def outcome_of(winner: int | None, tie: bool) -> Outcome:
    if winner is None:
        return Outcome.TIED if tie else Outcome.UNFINISHED
    return Outcome.WON if winner == PERSON else Outcome.LOST


def result_of(record: Record, end: Game | None = None) -> GameResult:
    """A record's result. A caller who has its last position saves replaying it."""
    end = end or record.last_position()
    rounds = -(-end.turns // record.num_players)
    return GameResult(outcome_of(end.winner, record.tie), end.turns, rounds, record.had_help)


def describe_results(results: Sequence[GameResult], alone: bool) -> str:
    """A person's running score. Games with help are counted apart, and unfinished ones not."""
    finished = [result for result in results if result.outcome is not Outcome.UNFINISHED]
    helped = [result for result in finished if result.had_help]
    unaided = [result for result in finished if not result.had_help]
    count = _count_lone_wins if alone else _count_outcomes
    if not helped:
        return f"So far you have {count(unaided)}."
    with_help = f"With hints or undo you have {count(helped)}."
    return f"Without help you have {count(unaided)}. {with_help}" if unaided else with_help


def _count_outcomes(results: Sequence[GameResult]) -> str:
    counts = Counter(result.outcome for result in results)
    shown = [Outcome.WON, Outcome.LOST]
    if counts[Outcome.TIED]:
        shown.append(Outcome.TIED)
    return join_words([f"{outcome} {counts[outcome]}" for outcome in shown])


def _count_lone_wins(results: Sequence[GameResult]) -> str:
    turns = [result.turns for result in results if result.outcome is Outcome.WON]
    won = f"won {pluralize(len(turns), 'game')}"
    if len(turns) > 1:
        return f"{won}, in {mean(turns):.1f} turns on average"
    return f"{won}, in {pluralize(turns[0], 'turn')}" if turns else won
