"""Whether one setting beats another. The run is the unit of evidence, however many games it has."""

import itertools
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..evaluation.arena import ArenaResult
from ..evaluation.intervals import (
    Interval,
    Sample,
    difference_interval,
    runs_interval,
    variance_behind,
)
from .comparing import Setting
from .settings import as_typed
from .summaries import Opponent


@dataclass(frozen=True)
class Mean:
    """A setting's finished runs against one opponent. A single run gives no interval."""

    name: str
    players: int
    runs: int
    opponent: str | None  # None when alone
    win: float
    win_interval: Interval | None
    mean_rounds: float
    mean_rounds_interval: Interval | None


@dataclass(frozen=True)
class Difference:
    """The first less the second: in the share of wins, or alone in turns."""

    first: str
    second: str
    opponent: str | None
    difference: float
    difference_interval: Interval
    verdict: str  # on the first: "better", "worse" or "not settled"

    @property
    def sentence(self) -> str:
        lead = f"Against {self.opponent}" if self.opponent else "Alone"
        if self.verdict == "not settled":
            question = f"whether {self.first} or {self.second} is better"
            return f"{lead}, {question} is not settled by so few seeds."
        return f"{lead}, {self.first} is {self.verdict} than {self.second}."


def judged(settings: Sequence[Setting]) -> tuple[list[Mean], list[Difference]]:
    """Each setting's means, and the differences between all that met one opponent at one table."""
    means: list[Mean] = []
    contests: dict[tuple[int, Opponent], list[tuple[Mean, list[ArenaResult]]]] = {}
    for setting in settings:
        players = setting.runs[0].players
        for opponent, results in _finished_results(setting).items():
            name = None if players == 1 else as_typed(opponent.spec)
            means.append(_mean(setting.name, players, name, results))
            if len(results) > 1:
                contests.setdefault((players, opponent), []).append((means[-1], results))
    pairs = (pair for each in contests.values() for pair in itertools.combinations(each, 2))
    return means, [_difference(*first, *second) for first, second in pairs]


def _finished_results(setting: Setting) -> dict[Opponent, list[ArenaResult]]:
    results: dict[Opponent, list[ArenaResult]] = {}
    for run in setting.runs:
        if run.settings and run.steps >= run.settings.steps:
            for opponent, result in run.results.items():
                results.setdefault(opponent, []).append(result)
        elif len(setting.runs) > 1:
            warnings.warn(f"{run.name} has not finished, so no mean counts it", stacklevel=1)
    return results


def _sample(results: list[ArenaResult], figure: str) -> tuple[Sample, float]:
    """A figure of each run, and the variance with which it was measured."""
    noise = max(variance_behind(getattr(result, f"{figure}_interval")) for result in results)
    return np.array([getattr(result, figure) for result in results]), noise


def _mean(name: str, players: int, opponent: str | None, results: list[ArenaResult]) -> Mean:
    def estimate(figure: str, most: float) -> tuple[float, Interval | None]:
        by_run, noise = _sample(results, figure)
        if len(by_run) == 1:
            return float(by_run[0]), None
        low, high = runs_interval(by_run, noise)
        return float(by_run.mean()), (max(low, 0.0), min(high, most))

    figures = *estimate("win", 1.0), *estimate("mean_rounds", np.inf)
    return Mean(name, players, len(results), opponent, *figures)


def _difference(
    first: Mean, firsts: list[ArenaResult], second: Mean, seconds: list[ArenaResult]
) -> Difference:
    alone = first.players == 1
    figure = "mean_rounds" if alone else "win"
    (ours, noise), (theirs, their_noise) = _sample(firsts, figure), _sample(seconds, figure)
    low, high = difference_interval(ours, theirs, max(noise, their_noise))
    verdict = "not settled" if low <= 0 <= high else "better" if (low > 0) != alone else "worse"
    gap = float(ours.mean() - theirs.mean())
    return Difference(first.name, second.name, first.opponent, gap, (low, high), verdict)
