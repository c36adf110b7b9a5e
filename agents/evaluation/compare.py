"""Runs side by side: what differs, which are seeds of one setting, and which setting is better.

It writes nothing, and runs no code that they name. Their opponents are told apart by identity.
"""

import warnings
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from fourkind_env.support.errors import InputError

from ..bots.specs import Bot, Bots, PolicyFile, spec_name
from ..training.history import Curve, Point, curves_in, plot_curves, read_progress
from ..training.run import Run, evaluate
from ..training.settings import GREEDY, SPEC_SETTINGS, Settings
from .arena import ArenaResult
from .seeds import (
    INCIDENTAL,
    Member,
    Method,
    differing_settings,
    read_method,
    seeds_among,
    setting_of,
)
from .statistics import Difference, Interval, Measurements, differences_among

_MOST_SETTINGS_IN_A_NAME = 3


@dataclass
class Summary:
    """How well a run or a policy file plays."""

    member: Member
    group: Method | None  # the folder of seeds through which it was named
    players: int
    specs: dict[str, str] = field(default_factory=dict)  # by identity, of the bots that it met
    results: dict[str, ArenaResult] = field(default_factory=dict)  # by the opponent's identity
    history: Sequence[Point] = ()

    @property
    def name(self) -> str:
        return self.member.name

    @property
    def run(self) -> Run | None:
        return self.member.run


class RunSet(NamedTuple):
    """The runs of one setting."""

    name: str
    runs: list[Summary]
    seeds: list[Summary]  # those of them that count
    notes: list[str]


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
    notes: list[str]  # on whatever is left out or doubtful


class Comparison:
    """All that ``fourkind compare`` shows of some runs, groups and policy files.

    Attributes:
        differing: The names of the settings that are not the same in all the runs.
        bot_names: By identity, a name for each bot that they met, which no other bot has.
        differences: By opponent, or None when alone: in the share of wins, or alone in turns.
    """

    def __init__(self, paths: Sequence[Path]) -> None:
        self.summaries = summaries = _read_summaries(paths)
        self.differing = differing_settings([summary.run for summary in summaries if summary.run])
        self.bot_names = _name_bots(summaries)
        self.run_sets = self._sort_into_sets()
        self.means: list[Mean] = []
        self.differences: dict[str | None, list[Difference]] = {}
        self._judge()

    def describe_settings(self, summary: Summary, names: Sequence[str]) -> dict[str, str]:
        """These settings of a run as text, by their flags' names. A policy file has none."""
        if (run := summary.run) is None:
            return {}
        return {name.replace("_", "-"): self._describe_setting(run, name) for name in names}

    def plot(self, axes: Any) -> None:
        """Draw a line for each setting and opponent, with its seeds as a band."""
        alone = {run_set.runs[0].players == 1 for run_set in self.run_sets if run_set.runs[0].run}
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
        if name in ("opponent", "eval_against") and run.settings.players == 1:
            return "none"
        identities: Any = setting_of(run, name)
        return "+".join(self.bot_names[bot] for bot in identities) or "none"

    def _sort_into_sets(self) -> list[RunSet]:
        """The runs by setting, and the policy files of each folder of seeds."""
        telling = [name for name in self.differing if name not in INCIDENTAL]
        by_setting: dict[Hashable, list[Summary]] = {}
        for summary in self.summaries:
            if run := summary.run:
                setting = tuple(setting_of(run, name) for name in telling)
                by_setting.setdefault(setting, []).append(summary)
            elif summary.group:
                by_setting.setdefault(f"{summary.group.name} {summary.players}", []).append(summary)
        names = [self._name_set(runs, telling) for runs in by_setting.values()]
        uses, sets = Counter(names), []
        for name, runs in zip(names, by_setting.values(), strict=True):
            members = [run.member for run in runs]
            counted, notes = seeds_among(members) if len(runs) > 1 else (members, [])
            seeds = [run for run in runs if run.member in counted and not run.member.shortfall]
            left_out = dict.fromkeys(note for run in runs if run.group for note in run.group.notes)
            name = name if uses[name] == 1 else _name_after_first(runs)
            sets.append(RunSet(name, runs, seeds, [*left_out, *notes]))
        return sets

    def _name_set(self, runs: list[Summary], telling: list[str]) -> str:
        """A name from its groups' folders, or else from the few settings that set it apart."""
        groups = dict.fromkeys(run.group.name if run.group else "" for run in runs)
        if all(groups):
            return " + ".join(groups)
        if 0 < len(telling) <= _MOST_SETTINGS_IN_A_NAME:
            return ", ".join(map(" ".join, self.describe_settings(runs[0], telling).items()))
        return _name_after_first(runs)

    def _judge(self) -> None:
        """Find each setting's means, and the differences of all that met one bot at one table."""
        comparable: dict[tuple[int, str | None], dict[str, Measurements]] = {}
        for run_set in self.run_sets:
            players, by_identity = run_set.runs[0].players, dict[str, list[ArenaResult]]()
            for seed in run_set.seeds:
                for identity, result in seed.results.items():
                    by_identity.setdefault(identity, []).append(result)
            for identity, results in by_identity.items():
                opponent = self.bot_names[identity] if players > 1 else None
                wins, rounds = _measurements(results)
                self.means.append(_mean(run_set, players, opponent, wins, rounds))
                if len(results) > 1:
                    by_name = comparable.setdefault((players, opponent), {})
                    by_name[run_set.name] = wins if players > 1 else rounds
        for (players, opponent), by_name in comparable.items():
            found = differences_among(by_name, lower_is_better=players == 1)
            self.differences.setdefault(opponent, []).extend(found)


def _read_summaries(paths: Sequence[Path]) -> list[Summary]:
    """A summary of each, however often it is named. Policy files come last."""
    found: dict[Path, Summary] = {}
    for method in map(read_method, paths):
        for member in method.members:
            bot, run = member.bot, member.run
            if not run and not isinstance(bot, PolicyFile):
                raise InputError(
                    f"{member.name} is neither a run's folder nor a policy's .npz file: "
                    "fourkind score compares any other bots"
                )
            if run:
                place, players = run.folder.path.resolve(), run.settings.players
                member = Member(str(run.folder.path), bot, run)
            elif isinstance(bot, PolicyFile):
                place = Path(bot.spec)
                players = next(iter(bot.network.policy.players), Settings.players)
            if place not in found or method.is_folder:
                found[place] = Summary(member, method if method.is_folder else None, players)
    bots = Bots()
    runs = [_measure_run(summary, summary.run, bots) for summary in found.values() if summary.run]
    files = [summary for summary in found.values() if not summary.run]
    return runs + [_measure_file(summary, runs, bots) for summary in files]


def _measure_run(summary: Summary, run: Run, bots: Bots) -> Summary:
    """Add the run's stored results, and those that it lacks measured now."""
    settings = run.settings
    met = [
        *settings.opponent,
        *settings.closing_opponents,
        settings.init,
        settings.network,
        settings.loss,
    ]
    summary.specs = {run.identity_of(spec): spec for spec in met if spec}
    if not (bot := summary.member.bot):
        return summary
    try:  # People save metrics.csv again from spreadsheets, so the checkpoint is the source.
        summary.history = read_progress(run.folder).history
    except InputError as error:
        warnings.warn(f"{error}, so that run has no curve", stacklevel=1)
    stored = run.stored_results(bot)
    for spec in settings.closing_opponents:
        identity = run.identity_of(spec)
        if spec in stored:
            summary.results[identity] = stored[spec]
        elif not bot.runs_user_code and (opponent := _playable(spec, identity, bots)):
            summary.results[identity] = evaluate(
                bot, opponent, summary.players, settings.eval_games, settings.seed
            )
        else:
            cause = "since one of them is code, is gone or has changed"
            warnings.warn(f"{summary.name} has no result against {spec}, {cause}", stacklevel=1)
    return summary


def _measure_file(summary: Summary, runs: Sequence[Summary], bots: Bots) -> Summary:
    """Add a policy file's results against the runs' opponents at its table, or else greedy."""
    summary.specs = {
        identity: run.specs[identity]
        for run in runs
        for identity in run.results
        if run.players == summary.players and _playable(run.specs[identity], identity, bots)
    } or {GREEDY: GREEDY}
    bot = summary.member.bot
    assert bot
    seed = int(bot.fingerprint, 16)  # As runs do, each plays deals of its own.
    for identity, spec in summary.specs.items():
        result = evaluate(bot, bots[spec], summary.players, Settings.eval_games, seed)
        summary.results[identity] = result
    return summary


def _playable(spec: str, identity: str, bots: Bots) -> Bot | None:
    """The bot, if the spec still names it and loading it runs no code but ours."""
    bot = bots[spec] if bots.has(spec) else None
    return bot if bot and not bot.runs_user_code and identity in (spec, bot.fingerprint) else None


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


def _measurements(results: list[ArenaResult]) -> tuple[Measurements, Measurements]:
    """The runs' shares of wins, and their games' lengths."""
    wins = [(result.win, result.win_interval) for result in results]
    rounds = [(result.mean_rounds, result.mean_rounds_interval) for result in results]
    return Measurements.on_own_deals(wins), Measurements.on_own_deals(rounds)


def _mean(
    run_set: RunSet, players: int, opponent: str | None, wins: Measurements, rounds: Measurements
) -> Mean:
    runs = len(wins.by_run)
    return Mean(
        name=run_set.name,
        players=players,
        runs=runs,
        opponent=opponent,
        win=wins.mean,
        win_interval=wins.interval(lowest=0.0, highest=1.0) if runs > 1 else None,
        mean_rounds=rounds.mean,
        mean_rounds_interval=rounds.interval(lowest=0.0) if runs > 1 else None,
        notes=run_set.notes,
    )
