"""``train_seeds``: one setting with many seeds, on all the cores."""

from concurrent.futures import wait
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from fourkind_env.support.errors import InputError
from fourkind_env.support.interrupts import sigterm_as_interrupt
from fourkind_env.support.workers import Workers, usable_cores

from ..runs.groups import Group, Seeds, opened_group
from ..runs.metrics import Progress
from ..runs.opening import Out, located, steps_made
from ..runs.results import TrainResult, finished_result
from .run import train

_REFRESH_SECONDS = 0.1

Outcomes = dict[int, TrainResult | Exception]  # by seed


def train_seeds(
    seeds: Seeds,
    *,
    out: Out = None,
    resume: bool = False,
    on_progress: Progress | None = None,
    auto_resume: bool = False,
    **flags: Any,
) -> list[TrainResult]:
    """Train a group of runs in ``out/seed-S``. Each is the run that ``train`` makes of its seed.

    ``seeds`` is their number, from the flag ``seed`` up, or a list of them. ``None`` resumes all
    that a group has. The rest is as for ``train``, and ``on_progress`` gets the steps of all the
    runs together and their mean scores. If some fail, the others finish before that is raised.
    """
    folder, resume = located(out, resume, auto_resume)
    with sigterm_as_interrupt(), opened_group(folder, resume, seeds, flags) as group:
        return require_all(finish_all(group, on_progress))


def finish_all(group: Group, on_progress: Progress | None) -> Outcomes:
    runs = {run.settings.seed: run for run in group.runs}
    finished = {seed: finished_result(run.folder, run.settings) for seed, run in runs.items()}
    steps = {seed: steps_made(run.folder) for seed, run in runs.items()}
    scores: dict[int, dict[str, float]] = {seed: {} for seed in runs}

    def note(seed: int, made: int, _: int, latest: dict[str, float]) -> None:
        steps[seed], scores[seed] = made, latest

    threads = group.runs[0].settings.threads or 4
    with Workers(max(1, usable_cores() // threads)) as workers:
        calls = {
            seed: workers.submit(_resume, run.folder.path, on_progress=partial(note, seed))
            for seed, run in runs.items()
            if not finished[seed]
        }
        waiting = set(calls.values())
        while waiting:
            waiting = wait(waiting, _REFRESH_SECONDS).not_done
            if on_progress:
                total = sum(run.settings.steps for run in group.runs)
                made = sum(min(steps[seed], run.settings.steps) for seed, run in runs.items())
                on_progress(made, total, _means(list(scores.values())))
    ends: dict[int, Any] = {seed: call.exception() or call.result() for seed, call in calls.items()}
    return {seed: finished[seed] or ends[seed] for seed in runs}


def require_all(outcomes: Outcomes) -> list[TrainResult]:
    """The results, or an error that names each seed that failed, and why."""
    seeds_by_cause: dict[str, list[str]] = {}
    errors = {seed: end for seed, end in outcomes.items() if isinstance(end, Exception)}
    for seed, error in errors.items():
        seeds_by_cause.setdefault(str(error) or repr(error), []).append(str(seed))
    if errors:
        causes = (f"seed {', '.join(seeds)}: {cause}" for cause, seeds in seeds_by_cause.items())
        message = f"{len(errors)} of {len(outcomes)} runs failed; {'; '.join(causes)}"
        raise InputError(message) from next(iter(errors.values()))
    return [end for end in outcomes.values() if isinstance(end, TrainResult)]


def _resume(folder: Path, on_progress: Progress) -> TrainResult:
    return train(out=folder, resume=True, on_progress=on_progress)


def _means(scores: list[dict[str, float]]) -> dict[str, float]:
    names = {name: None for each in scores for name in each}
    return {name: fmean(each[name] for each in scores if name in each) for name in names}
