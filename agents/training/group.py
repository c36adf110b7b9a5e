"""``train_seeds``: one setting with many seeds, on all the cores."""

from concurrent.futures import wait
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from fourkind_env.support.errors import InputError
from fourkind_env.support.workers import Workers, usable_cores

from ..bots.specs import Bots
from ..runs.folder import Config
from ..runs.group import Group, Seeds, open_group
from ..runs.lifecycle import Out, locate
from ..runs.metrics import TrainingProgress, steps_made
from ..runs.results import TrainResult, finished_result
from ..runs.run import Run
from ..runs.settings import AUTOMATIC_THREADS
from .run import finish_run

_REFRESH_SECONDS = 0.1

ResultsBySeed = dict[int, TrainResult | BaseException]  # with the error of each run that failed


def train_seeds(
    seeds: Seeds,
    *,
    out: Out = None,
    resume: bool = False,
    on_progress: TrainingProgress | None = None,
    auto_resume: bool = False,
    **flags: Any,
) -> list[TrainResult]:
    """Train a group of runs in ``out/seed-S``. Each is the run that ``train`` makes of its seed.

    ``seeds`` is their number, from the flag ``seed`` up, or a list of them. ``None`` resumes all
    that a group has. The rest is as for ``train``, and ``on_progress`` gets the steps of all the
    runs together and their mean shares. If some fail, the others finish before that is raised.
    """
    with open_group(locate(out, resume, auto_resume), seeds, flags) as group:
        return require_no_failure(finish_group(group, on_progress))


def finish_group(group: Group, on_progress: TrainingProgress | None) -> ResultsBySeed:
    """Do what is left of each run in a worker process. One that fails stops no other."""
    runs = {run.settings.seed: run for run in group.runs}
    finished = {seed: finished_result(run) for seed, run in runs.items()}
    steps = {seed: steps_made(run.folder) for seed, run in runs.items()}
    win_shares: dict[int, dict[str, float]] = {seed: {} for seed in runs}

    def note_progress(seed: int, made: int, _: int, latest: dict[str, float]) -> None:
        steps[seed], win_shares[seed] = made, latest

    threads = group.runs[0].settings.threads or AUTOMATIC_THREADS
    with Workers(max(1, usable_cores() // threads)) as workers:
        futures = {
            seed: workers.submit(
                _resume,
                run.folder.path,
                run.config,
                run.bots,
                on_progress=partial(note_progress, seed),
            )
            for seed, run in runs.items()
            if not finished[seed]
        }
        waiting = set(futures.values())
        while waiting:
            waiting = wait(waiting, _REFRESH_SECONDS).not_done
            if on_progress:
                total = sum(run.settings.steps for run in group.runs)
                made = sum(min(steps[seed], run.settings.steps) for seed, run in runs.items())
                on_progress(made, total, _means_by_name(list(win_shares.values())))
    return {
        seed: finished[seed] or futures[seed].exception() or futures[seed].result() for seed in runs
    }


def require_no_failure(results: ResultsBySeed) -> list[TrainResult]:
    """The results, or an error that names each seed that failed, and why."""
    errors = {seed: error for seed, error in results.items() if isinstance(error, BaseException)}
    if not errors:
        return [result for result in results.values() if isinstance(result, TrainResult)]
    seeds_by_cause: dict[str, list[str]] = {}
    for seed, error in errors.items():
        seeds_by_cause.setdefault(str(error) or repr(error), []).append(str(seed))
    causes = (f"seed {', '.join(seeds)}: {cause}" for cause, seeds in seeds_by_cause.items())
    message = f"{len(errors)} of {len(results)} runs failed; {'; '.join(causes)}"
    raise InputError(message) from next(iter(errors.values()))


def _resume(path: Path, config: Config, bots: Bots, on_progress: TrainingProgress) -> TrainResult:
    with locate(path, resume=True, auto_resume=False).open() as folder:
        return finish_run(Run(folder, config, bots), on_progress)


def _means_by_name(rows: list[dict[str, float]]) -> dict[str, float]:
    names = {name: None for row in rows for name in row}
    return {name: fmean(row[name] for row in rows if name in row) for name in names}
