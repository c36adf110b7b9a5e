"""Runs side by side: what differs, which are seeds of one setting, and which setting is better."""

import itertools
import warnings
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from fourkind_env.support.errors import InputError

from ..evaluation.arena import ArenaResult
from ..evaluation.intervals import Interval
from ..evaluation.run_statistics import Measurements, contrast
from .curves import Curve, curves_in, plot_curves
from .run import Run
from .settings import SPEC_SETTINGS, Settings, spec_name
from .summaries import Summary, identity_in

# Runs that differ only in these are runs of one setting. A recipe is stored with all that it set.
_INCIDENTAL = ("seed", "recipe", "eval_against", "eval_games", "device", "threads")
_MOST_SETTINGS_IN_A_NAME = 3


class RunSet(NamedTuple):
    """The runs of one setting, one for each seed."""

    name: str
    runs: list[Summary]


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
    """The first setting less the second: in the share of wins, or alone in turns."""

    first: str
    second: str
    opponent: str | None
    difference: float
    difference_interval: Interval
    verdict: str  # on the first: "better", "worse" or "not settled"


class Comparison:
    """All that ``fourkind compare`` shows of some summaries.

    Attributes:
        differing: The names of the settings that are not the same in all the runs.
        bot_names: By identity, a name for each bot that they met, which no other bot has.
    """

    def __init__(self, summaries: Sequence[Summary]) -> None:
        self.summaries = summaries
        self.differing = _differing([summary.run for summary in summaries if summary.run])
        self.bot_names = _name_bots(summaries)
        self.run_sets = self._sort_into_sets()
        self.means: list[Mean] = []
        self.differences: list[Difference] = []
        self._judge()

    def describe_settings(self, summary: Summary, names: Sequence[str]) -> dict[str, str]:
        """These settings of a run as text, by their flags' names. A policy file has none."""
        if (run := summary.run) is None:
            return {}
        return {name.replace("_", "-"): self._describe_setting(run, name) for name in names}

    def plot(self, axes: Any) -> None:
        """Draw a line for each setting and opponent, with its seeds as a band."""
        alone = {run_set.runs[0].players == 1 for run_set in self.run_sets}
        if not alone:
            raise InputError("a policy file has no learning curve, so there is nothing to plot")
        if len(alone) > 1:
            raise InputError(
                "runs of the lone game count turns, so they cannot share a plot with others"
            )
        lines: dict[tuple[str, str], list[Curve]] = {}
        for run_set in self.run_sets:
            for run in run_set.runs:
                for opponent, curve in curves_in(run.history).items():
                    lines.setdefault((run_set.name, opponent), []).append(curve)
        opponents, labelled = {opponent for _, opponent in lines}, {}
        for (name, opponent), curves in lines.items():
            label = f"{name} against {opponent}" if len(opponents) > 1 else name
            labelled[f"{label} ({len(curves)} seeds)" if len(curves) > 1 else label] = curves
        plot_curves(axes, labelled, alone.pop())

    def _describe_setting(self, run: Run, name: str) -> str:
        if name not in SPEC_SETTINGS:
            value = getattr(run.settings, name)
            return value if isinstance(value, str) else f"{value:,}"
        if name != "init" and run.settings.players == 1:
            return "none"
        return "+".join(self.bot_names[bot] for bot in _identities(run, name)) or "none"

    def _sort_into_sets(self) -> list[RunSet]:
        """The runs by setting. Of two with one seed, the one that got further counts."""
        telling = [name for name in self.differing if name not in _INCIDENTAL]
        by_setting: dict[Hashable, dict[int, Summary]] = {}
        for summary in self.summaries:
            if (run := summary.run) is None:
                continue
            by_seed = by_setting.setdefault(tuple(_value(run, name) for name in telling), {})
            twin = by_seed.setdefault(run.settings.seed, summary)
            if twin is not summary:
                both = f"{twin.name} and {summary.name}"
                warnings.warn(
                    f"{both} have the same settings and seed, so count once", stacklevel=1
                )
                by_seed[run.settings.seed] = max(twin, summary, key=lambda each: each.steps)
        sets = [list(by_seed.values()) for by_seed in by_setting.values()]
        names = [self._name_set(runs, telling) for runs in sets]
        uses = Counter(names)
        return [
            RunSet(name if uses[name] == 1 else _name_after_first(runs), runs)
            for name, runs in zip(names, sets, strict=True)
        ]

    def _name_set(self, runs: list[Summary], telling: list[str]) -> str:
        """A name from its groups' folders, or else from the few settings that set it apart."""
        groups = dict.fromkeys(run.group for run in runs)
        if all(groups):
            return " + ".join(groups)
        if 0 < len(telling) <= _MOST_SETTINGS_IN_A_NAME:
            return ", ".join(map(" ".join, self.describe_settings(runs[0], telling).items()))
        return _name_after_first(runs)

    def _judge(self) -> None:
        """Find each setting's means, and the differences of all that met one bot at one table."""
        comparable: dict[tuple[int, str], dict[str, Measurements]] = {}
        for run_set in self.run_sets:
            players = run_set.runs[0].players
            for identity, results in _finished_results(run_set).items():
                opponent = self.bot_names[identity] if players > 1 else None
                wins, rounds = _measurements(results)
                self.means.append(_mean(run_set.name, players, opponent, wins, rounds))
                if len(results) > 1:
                    by_name = comparable.setdefault((players, identity), {})
                    by_name[run_set.name] = wins if players > 1 else rounds
        for (players, identity), by_name in comparable.items():
            opponent = self.bot_names[identity] if players > 1 else None
            for first, second in itertools.combinations(by_name, 2):
                found = contrast(by_name[first], by_name[second], lower_is_better=players == 1)
                self.differences.append(Difference(first, second, opponent, *found))


def differences_in_method(runs: Sequence[Run]) -> list[str]:
    """The names of the settings that keep these runs from being seeds of one setting."""
    return [name for name in _differing(runs) if name not in _INCIDENTAL]


def _differing(runs: Sequence[Run]) -> list[str]:
    names = (setting.name for setting in fields(Settings))
    return [name for name in names if len({_value(run, name) for run in runs}) > 1]


def _value(run: Run, name: str) -> Hashable:
    """A setting in a form that is equal wherever its bots lie."""
    return _identities(run, name) if name in SPEC_SETTINGS else getattr(run.settings, name)


def _identities(run: Run, name: str) -> tuple[str, ...]:
    value = getattr(run.settings, name)
    specs = [value] if isinstance(value, str) else value
    return tuple(identity_in(run, spec) for spec in specs if spec)


def _name_bots(summaries: Sequence[Summary]) -> dict[str, str]:
    """A bot is named after its first place. Those that had the same place get a mark each."""
    specs: dict[str, str] = {}
    for summary in summaries:
        specs = summary.specs | specs
    uses, names = Counter(specs.values()), {}
    for identity, spec in specs.items():
        is_marked = uses[spec] > 1 and identity != spec
        names[identity] = f"{spec_name(spec)} #{identity[:6]}" if is_marked else spec_name(spec)
    return names


def _name_after_first(runs: list[Summary]) -> str:
    return runs[0].name if len(runs) == 1 else f"{runs[0].name} and {len(runs) - 1} more"


def _finished_results(run_set: RunSet) -> dict[str, list[ArenaResult]]:
    """The results of the runs that have finished, by the opponent's identity."""
    results: dict[str, list[ArenaResult]] = {}
    for summary in run_set.runs:
        if summary.run and summary.steps >= summary.run.settings.steps:
            for identity, result in summary.results.items():
                results.setdefault(identity, []).append(result)
        elif len(run_set.runs) > 1:
            warnings.warn(f"{summary.name} has not finished, so no mean counts it", stacklevel=1)
    return results


def _measurements(results: list[ArenaResult]) -> tuple[Measurements, Measurements]:
    """The runs' shares of wins, and their games' lengths."""
    wins = [(result.win, result.win_interval) for result in results]
    rounds = [(result.mean_rounds, result.mean_rounds_interval) for result in results]
    return Measurements.on_own_deals(wins), Measurements.on_own_deals(rounds)


def _mean(
    name: str, players: int, opponent: str | None, wins: Measurements, rounds: Measurements
) -> Mean:
    runs = len(wins.by_run)
    return Mean(
        name=name,
        players=players,
        runs=runs,
        opponent=opponent,
        win=wins.mean,
        win_interval=wins.interval(lowest=0.0, highest=1.0) if runs > 1 else None,
        mean_rounds=rounds.mean,
        mean_rounds_interval=rounds.interval(lowest=0.0) if runs > 1 else None,
    )
