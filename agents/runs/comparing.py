"""Runs side by side. Reading a run needs no torch, and runs no code that it names."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from fourkind_env.support.errors import InputError

from ..bots.loading import is_data
from ..bots.specs import brief
from ..evaluation.arena import ArenaResult
from ..networks.policy_file import load_policy
from .curves import Curve, curves_in, plot_curves
from .folder import RunFolder
from .history import Point, read_progress
from .results import evaluate, read_result
from .settings import SELF, Settings

_INCIDENTAL = ("seed", "eval_games", "device", "threads")  # Runs that differ in these share a band.


@dataclass(frozen=True)
class RunSummary:
    name: str
    settings: Settings
    steps: int  # made so far
    history: list[Point]
    results: list[ArenaResult]


def summary_of(path: Path) -> RunSummary:
    """A run that has no current ``result.json`` is measured now. Nothing is written."""
    folder = RunFolder(path)
    settings, _ = folder.read_config()
    if not folder.policy.exists():
        return RunSummary(str(path), settings, 0, [], [])
    policy = load_policy(folder.policy)
    history: list[Point] = []
    try:  # People save metrics.csv again from spreadsheets, so the checkpoint is the source.
        _, history = read_progress(folder)
    except InputError as error:
        warnings.warn(f"{error}, so that run has no curve", stacklevel=1)
    if folder.result.exists() and (stored := read_result(folder)).steps == policy.steps:
        return RunSummary(str(path), settings, policy.steps, history, stored.results)
    safe = [spec for spec in settings.rivals if is_data(spec)]
    for spec in sorted(set(settings.rivals) - set(safe)):
        warnings.warn(
            f"{path} has no result against {spec}, which is code or is gone", stacklevel=1
        )
    results = evaluate(policy, str(path), replace(settings, opponent=(SELF, *safe)))
    return RunSummary(str(path), settings, policy.steps, history, results)


def differing(runs: Sequence[RunSummary]) -> list[str]:
    """The names of the settings that are not the same in all."""
    names = (setting.name for setting in fields(Settings))
    return [name for name in names if len({getattr(run.settings, name) for run in runs}) > 1]


def shown(run: RunSummary, names: Sequence[str]) -> dict[str, str]:
    def text(value: Any) -> str:
        if isinstance(value, tuple):
            return "+".join(map(brief, value))
        return brief(value) if isinstance(value, str) else f"{value:,}"

    values = vars(run.settings) | ({"opponent": ()} if run.settings.players == 1 else {})
    return {name.replace("_", "-"): text(values[name]) for name in names}


def plot_runs(axes: Any, runs: Sequence[RunSummary]) -> None:
    """A line for each setting and opponent, with the seeds of a setting as a band."""
    alone = {run.settings.players == 1 for run in runs}
    if len(alone) > 1:
        raise InputError(
            "runs of the lone game count turns, so they cannot share a plot with others"
        )
    telling = [name for name in differing(runs) if name not in _INCIDENTAL]
    opponents = {name for run in runs for name in curves_in(run.history)}
    first_of: dict[tuple[str, ...], str] = {}
    groups: dict[str, list[Curve]] = {}
    for run in runs:
        values = shown(run, telling)
        first = first_of.setdefault(tuple(values.values()), run.name)
        label = ", ".join(map(" ".join, values.items())) if 0 < len(telling) <= 3 else first
        for opponent, curve in curves_in(run.history).items():
            against = f" against {brief(opponent)}" * (len(opponents) > 1)
            groups.setdefault(label + against, []).append(curve)
    counted = {label + f" ({len(c)} seeds)" * (len(c) > 1): c for label, c in groups.items()}
    plot_curves(axes, counted, alone.pop())
