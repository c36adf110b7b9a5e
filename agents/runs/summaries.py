"""What ``compare`` reads of runs, groups and policy files.

It writes nothing, and runs no code that they name. Bots are told apart by their *identity*: the
fingerprint, or the spec where an early run has none.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from fourkind_env.support.errors import InputError

from ..bots.specs import parse_spec
from ..evaluation.arena import ArenaResult
from ..networks.policy_file import POLICY_NAME, load_policy
from .folder import RunFolder
from .metrics import Point, read_progress
from .results import closing_games, current_results, evaluate_policy
from .run import Run, read_run
from .settings import DEFAULT_OPPONENT, Settings


@dataclass(frozen=True)
class Summary:
    """How far a run or a policy file has got, and how well it plays."""

    name: str
    players: int
    specs: dict[str, str]  # by identity, of the bots that it met or began from
    steps: int = 0
    results: dict[str, ArenaResult] = field(default_factory=dict)  # by the opponent's identity
    run: Run | None = None  # A policy file has none of the rest.
    history: Sequence[Point] = ()
    group: str = ""  # the folder of the group through which it was named


def identity_in(run: Run, spec: str) -> str:
    """The identity of the bot that one of a run's specs meant when the run met it."""
    return run.fingerprint_of(spec) or spec


def read_summaries(paths: Sequence[Path]) -> list[Summary]:
    """A summary of each, however often it is named. Policy files come last."""
    runs: dict[Path, Summary] = {}
    files: dict[Path, Path] = {}
    for path in paths:
        folder = RunFolder(path.parent if path.name == POLICY_NAME else path)
        if folder.is_group() and folder.path == path:
            for member in folder.members().values():
                runs[member.path.resolve()] = replace(_summarize_run(member), group=str(path))
        elif not folder.is_run() and (path.is_file() or folder.policy.is_file()):
            file = path if path.is_file() else folder.policy
            files.setdefault(file.resolve(), file)
        elif folder.path.resolve() not in runs:
            runs[folder.path.resolve()] = _summarize_run(folder)
    summaries = list(runs.values())
    return summaries + [_summarize_file(file, summaries) for file in files.values()]


def _summarize_run(folder: RunFolder) -> Summary:
    """The run's stored results, and those that it lacks measured now."""
    run, name = read_run(folder), str(folder.path)
    settings, games_by_spec = run.settings, closing_games(run.settings)
    met = [*settings.opponent, *settings.eval_against, *games_by_spec, settings.init]
    specs = {identity_in(run, spec): spec for spec in met if spec}
    if not folder.policy.exists():
        return Summary(name, settings.players, specs, run=run)
    policy = load_policy(folder.policy)
    history: list[Point] = []
    try:  # People save metrics.csv again from spreadsheets, so the checkpoint is the source.
        history = read_progress(folder).history
    except InputError as error:
        warnings.warn(f"{error}, so that run has no curve", stacklevel=1)
    stored, results = current_results(run), {}
    for spec, games in games_by_spec.items():
        identity = identity_in(run, spec)
        if spec in stored:
            results[identity] = stored[spec]
        elif _can_play(spec, identity):
            result = evaluate_policy(policy, name, spec, settings.players, games, settings.seed)
            results[identity] = result
        else:
            cause = "which is code, is gone or has changed"
            warnings.warn(f"{name} has no result against {spec}, {cause}", stacklevel=1)
    return Summary(name, settings.players, specs, policy.steps, results, run, history)


def _summarize_file(path: Path, runs: Sequence[Summary]) -> Summary:
    """A policy file's results against the opponents of the runs at its table, or else greedy."""
    if path.suffix.lower() != ".npz":
        raise InputError(f"{path} is neither a run's folder nor a policy's .npz file")
    policy = load_policy(path)
    players = next(iter(policy.players), Settings.players)
    specs = {
        identity: run.specs[identity]
        for run in runs
        for identity in run.results
        if run.players == players and _can_play(run.specs[identity], identity)
    } or {DEFAULT_OPPONENT: DEFAULT_OPPONENT}
    results = {
        identity: evaluate_policy(policy, str(path), spec, players, Settings.eval_games, seed=0)
        for identity, spec in specs.items()
    }
    return Summary(str(path), players, specs, policy.steps, results)


def _can_play(spec: str, identity: str) -> bool:
    """Whether the spec still names that bot, and loading it runs no code but ours."""
    bot = parse_spec(spec)
    return bot.exists and not bot.runs_user_code and identity in (spec, bot.fingerprint())
