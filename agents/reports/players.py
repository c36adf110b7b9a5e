"""How each player has done in many games."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from fourkind_env.games.advice import Grade
from fourkind_env.games.results import Outcome

from ..evaluation.statistics import Interval, mean_interval, share_interval
from .findings import Findings
from .folders import JudgedGame
from .identities import distinct_labels, identities_in
from .trends import means_by_half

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
