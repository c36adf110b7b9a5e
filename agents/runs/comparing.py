"""Runs side by side: what differs between them, and which are seeds of one setting."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from fourkind_env.support.errors import InputError

from .curves import Curve, curves_in, plot_curves
from .settings import Settings, as_typed
from .summaries import Summary

# Runs that differ only in these are runs of one setting.
_INCIDENTAL = ("seed", "eval_against", "eval_games", "device", "threads")
_MOST_IN_A_NAME = 3


@dataclass(frozen=True)
class Setting:
    name: str
    runs: list[Summary]  # one for each seed


def differing(runs: Sequence[Summary]) -> list[str]:
    """The names of the settings that are not the same in all."""
    settings = [run.settings for run in runs if run.settings]
    names = (setting.name for setting in fields(Settings))
    return [name for name in names if len({getattr(each, name) for each in settings}) > 1]


def shown(run: Summary, names: Sequence[str]) -> dict[str, str]:
    def text(name: str, value: Any) -> str:
        if name in ("opponent", "eval_against", "init"):
            specs = [value] if isinstance(value, str) else value * (run.players > 1)
            return "+".join(map(as_typed, filter(None, specs))) or "none"
        return value if isinstance(value, str) else f"{value:,}"

    values = vars(run.settings) if run.settings else {}
    return {name.replace("_", "-"): text(name, values[name]) for name in names if values}


def settings_of(runs: Sequence[Summary]) -> list[Setting]:
    """The runs by setting. Of two with one seed, the one that got further counts."""
    telling = [name for name in differing(runs) if name not in _INCIDENTAL]
    by_setting: dict[object, dict[int, Summary]] = {}
    for run in runs:
        if run.settings is None:
            continue
        seed, values = run.settings.seed, [getattr(run.settings, name) for name in telling]
        by_seed = by_setting.setdefault((*values, run.rivals), {})
        if twin := by_seed.get(seed):
            message = f"{twin.name} and {run.name} have the same settings and seed, so count once"
            warnings.warn(message, stacklevel=1)
        by_seed[seed] = twin if twin and twin.steps >= run.steps else run
    groups = [list(by_seed.values()) for by_seed in by_setting.values()]
    names = [_name_for(group, telling) for group in groups]
    uses = Counter(names)
    return [
        Setting(name if uses[name] == 1 else _name_for(group, telling=[], by_folder=False), group)
        for name, group in zip(names, groups, strict=True)
    ]


def _name_for(runs: list[Summary], telling: list[str], by_folder: bool = True) -> str:
    folders = dict.fromkeys(run.group for run in runs)
    if by_folder and all(folders):
        return " + ".join(folders)
    if 0 < len(telling) <= _MOST_IN_A_NAME:
        return ", ".join(map(" ".join, shown(runs[0], telling).items()))
    return runs[0].name + f" and {len(runs) - 1} more" * (len(runs) > 1)


def plot_settings(axes: Any, settings: Sequence[Setting]) -> None:
    """A line for each setting and opponent, with its seeds as a band."""
    alone = {setting.runs[0].players == 1 for setting in settings}
    if not alone:
        raise InputError("a policy file has no learning curve, so there is nothing to plot")
    if len(alone) > 1:
        raise InputError(
            "runs of the lone game count turns, so they cannot share a plot with others"
        )
    lines: dict[tuple[str, str], list[Curve]] = {}
    for setting in settings:
        for run in setting.runs:
            for opponent, curve in curves_in(run.history).items():
                lines.setdefault((setting.name, opponent), []).append(curve)
    several = len({opponent for _, opponent in lines}) > 1
    labelled = {
        name + f" against {opponent}" * several + f" ({len(c)} seeds)" * (len(c) > 1): c
        for (name, opponent), c in lines.items()
    }
    plot_curves(axes, labelled, alone.pop())
