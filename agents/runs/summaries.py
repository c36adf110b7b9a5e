"""What ``compare`` reads of runs, groups and policy files. It runs no code that they name."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from fourkind_env.support.errors import InputError

from ..bots.loading import is_data
from ..evaluation.arena import ArenaResult
from ..networks.policy_file import POLICY_NAME, load_policy
from .fingerprints import fingerprint, has_changed
from .folder import RunFolder
from .metrics import Point, read_progress
from .results import closing_games, current_result, measure
from .settings import YARDSTICK, Settings


class Opponent(NamedTuple):
    """One place may have held several bots in its time."""

    spec: str
    fingerprint: str


@dataclass(frozen=True)
class Summary:
    name: str
    players: int
    steps: int  # made so far
    results: dict[Opponent, ArenaResult]
    settings: Settings | None = None  # A policy file has none of the rest.
    rivals: tuple[Opponent, ...] = ()
    history: Sequence[Point] = ()
    group: str = ""  # the folder that it was found in


def summaries_of(paths: Sequence[Path]) -> list[Summary]:
    """Each once, however often it is named. Policy files come last. Nothing is written."""
    runs: dict[Path, Summary] = {}
    files: dict[Path, Path] = {}
    for path in paths:
        folder = RunFolder(path.parent if path.name == POLICY_NAME else path)
        if folder.is_group() and folder.path == path:
            for member in folder.members().values():
                runs[member.path.resolve()] = replace(_of_run(member), group=str(path))
        elif not folder.config.exists() and (path.is_file() or folder.policy.is_file()):
            file = path if path.is_file() else folder.policy
            files.setdefault(file.resolve(), file)
        elif folder.path.resolve() not in runs:
            runs[folder.path.resolve()] = _of_run(folder)
    beside = list(runs.values())
    return beside + [_of_file(file, beside) for file in files.values()]


def _of_run(folder: RunFolder) -> Summary:
    """A run that has no current ``result.json`` is measured now."""
    (settings, _, known), name = folder.read_config(), str(folder.path)
    rivals = tuple(Opponent(spec, known.get(spec, "")) for spec in settings.rivals)
    summary = Summary(name, settings.players, 0, {}, settings, rivals)
    if not folder.policy.exists():
        return summary
    policy = load_policy(folder.policy)
    history: list[Point] = []
    try:  # People save metrics.csv again from spreadsheets, so the checkpoint is the source.
        _, history = read_progress(folder)
    except InputError as error:
        warnings.warn(f"{error}, so that run has no curve", stacklevel=1)
    stored, results = current_result(folder, settings), {}
    for number, (spec, games) in enumerate(closing_games(settings).items()):
        opponent = Opponent(spec, known.get(spec, ""))
        if stored:
            results[opponent] = stored.results[number]
        elif is_data(spec) and not has_changed(spec, known):
            results[opponent] = measure(policy, name, spec, settings.players, games, settings.seed)
        else:
            cause = "which is code, is gone or has changed"
            warnings.warn(f"{name} has no result against {spec}, {cause}", stacklevel=1)
    return replace(summary, steps=policy.steps, results=results, history=history)


def _of_file(path: Path, runs: Sequence[Summary]) -> Summary:
    """It meets whom the runs at its table met, or else ``greedy``."""
    if path.suffix.lower() != ".npz":
        raise InputError(f"{path} is neither a run's folder nor a policy's .npz file")
    policy = load_policy(path)
    players = next(iter(policy.players), Settings.players)
    met = {opponent: None for run in runs if run.players == players for opponent in run.results}
    playable = [o for o in met if is_data(o.spec) and o.fingerprint in ("", fingerprint(o.spec))]
    results = {
        opponent: measure(policy, str(path), opponent.spec, players, Settings.eval_games, seed=0)
        for opponent in playable or [Opponent(YARDSTICK, "")]
    }
    return Summary(str(path), players, policy.steps, results)
