"""Many games summed up: by player, and by kind of mistake."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fourkind_env.records import Outcome, load_record
from fourkind_env.support.errors import InputError
from fourkind_env.support.text import escape_controls, pluralize

from ..coach.advice import Grade, MistakeKind
from ..coach.judging import Coach
from ..coach.phrases import cost_in_words
from ..evaluation.statistics import Interval, mean_interval, share_interval
from ..playing.review_pages import Puzzle
from .findings import Findings, JudgedGame, Mistake, distinct_labels, identities_in

# Whether a player is getting better: the earlier half of their games against the later.


MIN_GAMES = 6  # Fewer are not split into halves.


def means_by_half(values: Sequence[float]) -> tuple[float, float] | None:
    """The earlier and the later half's mean, if there are enough values. They come in order."""
    if len(values) < MIN_GAMES:
        return None
    half = len(values) // 2
    return fmean(values[:half]), fmean(values[half:])


def describe_trend(given_up: Sequence[float], alone: bool) -> str:
    """A sentence on what was given up in a person's reviewed games, the earliest first."""
    if not (means := means_by_half(given_up)):
        missing = pluralize(MIN_GAMES - len(given_up), "more game" if given_up else "game")
        return f"Review {missing} to see whether you give up less than you did."
    earlier, later = (cost_in_words(mean, alone) for mean in means)
    return f"In reviewed games, you gave up {earlier} a game at first, and {later} lately."


# How each player has done in many games.


FATAL_BLUNDER = 0.5  # what it costs to hand over an even game


@dataclass(frozen=True)
class PlayerGames:
    """One player's games against the same opponents, either all with help or all without."""

    player: str
    opponents: tuple[str, ...]
    had_help: bool
    games: list[JudgedGame]  # the earliest first

    @property
    def results(self) -> list[Findings]:
        """The games that count. One that a person left is no result."""
        return [game.findings for game in self.games if not game.findings.was_left]

    @property
    def timeline(self) -> list[Findings]:
        """The results that can show a trend: a person's, with the times at which they began."""
        return [found for found in self.results if found.started and not found.bot]


@dataclass(frozen=True)
class HalfSummary:
    """The means of the earlier or the later half of a player's games."""

    win: float
    given_up: float


@dataclass(frozen=True)
class PlayerSummary:
    """A row of the report, with the keys of its JSON. A figure is None if it has too few games."""

    name: str
    opponents: tuple[str, ...]
    help: bool  # whether these games had a hint or an undo
    games: int  # that have a result
    left: int
    study_length: int | None  # the games that each person is to play, in a study
    win: float | None = None
    loss: float | None = None
    win_interval: Interval | None = None
    given_up: float | None = None  # in a game: winning chance, or alone turns
    given_up_interval: Interval | None = None
    earlier: HalfSummary | None = None
    later: HalfSummary | None = None


def games_by_player(games: Sequence[JudgedGame]) -> list[PlayerGames]:
    """The games of each row of the report, in the order of the players' names."""
    seats = [identities_in(game.findings, game.path) for game in games]
    labels = distinct_labels(identity for identities in seats for identity in identities)
    by_row = defaultdict(list)
    for game, identities in zip(games, seats, strict=True):
        player, *opponents = (labels[identity.key] for identity in identities)
        by_row[player, tuple(opponents), game.findings.had_help].append(game)
    rows = [PlayerGames(*key, own) for key, own in by_row.items()]
    return sorted(rows, key=lambda row: (row.player.casefold(), row.opponents, row.had_help))


def summarize_player(row: PlayerGames) -> PlayerSummary:
    results = row.results
    left = len(row.games) - len(results)
    length = row.games[0].study_length
    summary = PlayerSummary(row.player, row.opponents, row.had_help, len(results), left, length)
    if not results:
        return summary
    won, given_up = np.array(wins_in(results)), np.array(costs_in(results))
    wins, costs = means_by_half(wins_in(row.timeline)), means_by_half(costs_in(row.timeline))
    earlier, later = map(HalfSummary, wins, costs) if wins and costs else (None, None)
    return replace(
        summary,
        win=fmean(won),
        loss=fmean(found.outcome is Outcome.LOST for found in results),
        win_interval=share_interval(won),
        given_up=fmean(given_up),
        given_up_interval=cost_interval(given_up, not row.opponents) if len(won) > 1 else None,
        earlier=earlier,
        later=later,
    )


def wins_in(games: Sequence[Findings]) -> list[float]:
    """1 for each game that was won, and 0 for each other."""
    return [float(found.outcome is Outcome.WON) for found in games]


def costs_in(games: Sequence[Findings]) -> list[float]:
    """What was given up in each game."""
    return [found.given_up for found in games]


def cost_interval(by_game: NDArray[np.float64], alone: bool) -> Interval:
    """A 95% interval for the mean of what is given up in a game.

    Most of the cost is in rare blunders, so a few games without one must not look certain.
    """
    blunder = Grade.BLUNDER.turns if alone else FATAL_BLUNDER
    low, high = mean_interval(by_game / blunder)
    return max(0.0, low * blunder), high * blunder


# The mistakes in many games: which kinds cost most, and which moves to practise.


MAX_PUZZLES = 10


@dataclass(frozen=True)
class MistakeKindTotal:
    """The mistakes and slips of one kind."""

    kind: MistakeKind
    count: int
    cost: float  # in winning chance, all together
    file: str  # with the costliest
    example: str  # that move in words


class _MistakeInFile(NamedTuple):
    mistake: Mistake
    path: Path


def totals_by_kind(games: Iterable[JudgedGame], alone: bool = False) -> list[MistakeKindTotal]:
    """The costliest kind first, and "other" last. ``alone`` takes the lone games, in turns."""
    by_kind = defaultdict(list)
    for found in _costliest_first(games, alone):
        by_kind[found.mistake.kind].append(found)
    totals = (
        MistakeKindTotal(
            kind=kind,
            count=len(of_kind),
            cost=sum(found.mistake.cost for found in of_kind),
            file=str(of_kind[0].path),
            example=of_kind[0].mistake.description,
        )
        for kind, of_kind in by_kind.items()
    )
    return sorted(totals, key=lambda total: (total.kind is MistakeKind.OTHER, -total.cost))


def puzzles_from(games: Sequence[JudgedGame]) -> list[Puzzle]:
    """The costliest mistakes. Those of lone games, which are in turns, come after the others."""
    ordered = _costliest_first(games, alone=False) + _costliest_first(games, alone=True)
    puzzles = []
    for mistake, path in [found for found in ordered if not found.mistake.is_slip][:MAX_PUZZLES]:
        record = load_record(path)
        game = list(record.positions())[mistake.number - 1]
        advice = Coach(record.opponents).advise(game.observation(), game.action_mask())
        puzzle = Puzzle(record, mistake.number, advice, escape_controls(path.name))
        # The findings may be from another processor, which rounds otherwise.
        if puzzle.played in advice.clearly_worse:
            puzzles.append(puzzle)
    if not puzzles:
        raise InputError("these games have no mistake to practise")
    return puzzles


def _costliest_first(games: Iterable[JudgedGame], alone: bool) -> list[_MistakeInFile]:
    mistakes = (
        _MistakeInFile(mistake, game.path)
        for game in games
        if game.findings.alone == alone
        for mistake in game.findings.mistakes
    )
    return sorted(mistakes, key=lambda found: -found.mistake.cost)
