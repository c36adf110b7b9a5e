"""A group: ordinary runs in ``seed-S`` folders that differ only in their seed, on all the cores."""

import contextlib
import itertools
import shlex
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import wait
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from fourkind_env.support.errors import InputError
from fourkind_env.support.interrupts import defer_interrupts

from ..bots.specs import Bots
from ..processes.workers import Workers, usable_cores
from .folder import Config, RunFolder
from .history import TrainingProgress, steps_made
from .run import (
    Location,
    Out,
    Run,
    TrainResult,
    canonical_flags,
    locate,
    new_config,
    require_playable,
    require_same,
    resumed_config,
)
from .settings import AUTOMATIC_THREADS, checked_count

MAX_SEEDS = 1_000
_REFRESH_SECONDS = 0.1

Seeds = int | Iterable[int] | None  # how many, which ones, or all that the group has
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


@contextlib.contextmanager
def open_group(location: Location, seeds: Seeds, flags: Mapping[str, Any]) -> Iterator[list[Run]]:
    """A group's runs, which are checked, stored and locked.

    Every run is stored before any starts, so that the group resumes whole.
    """
    flags = canonical_flags(flags, bots := Bots())
    members = _members_to_resume(location.resumed) if location.resumed else {}
    if members:
        require_same(flags, {"seed": min(members)}, "the group to resume")
    wanted = _list_seeds(seeds, flags.pop("seed", None), list(members))
    resumed = {
        seed: resumed_config(members[seed], flags, bots) for seed in wanted if seed in members
    }
    for seed, config in resumed.items():
        if config.settings.seed != seed:
            raise InputError(f"{members[seed].path} holds the run of seed {config.settings.seed}")
    template = (
        resumed_config(members[min(members)], flags, bots) if members else new_config(flags, bots)
    )
    require_playable(template.settings, bots)

    with location.open() as folder:
        for seed in set(wanted) - set(members):
            folder.member(seed).require_unused()
        runs = [
            Run(folder.member(seed), resumed.get(seed) or _with_seed(template, seed), bots)
            for seed in wanted
        ]
        with defer_interrupts():
            for run in runs:
                run.store()
        yield runs


def finish_group(group: list[Run], on_progress: TrainingProgress | None) -> ResultsBySeed:
    """Do what is left of each run in a worker process. One that fails stops no other."""
    runs = {run.settings.seed: run for run in group}
    finished = {seed: run.finished_result() for seed, run in runs.items()}
    steps = {seed: steps_made(run.folder) for seed, run in runs.items()}
    win_shares: dict[int, dict[str, float]] = {seed: {} for seed in runs}

    def note_progress(seed: int, made: int, _: int, latest: dict[str, float]) -> None:
        steps[seed], win_shares[seed] = made, latest

    threads = group[0].settings.threads or AUTOMATIC_THREADS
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
                total = sum(run.settings.steps for run in group)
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
        return Run(folder, config, bots).finish(on_progress)


def _means_by_name(rows: list[dict[str, float]]) -> dict[str, float]:
    names = {name: None for row in rows for name in row}
    return {name: fmean(row[name] for row in rows if name in row) for name in names}


def _members_to_resume(folder: RunFolder) -> dict[int, RunFolder]:
    if members := folder.members():
        return members
    held = "a single run, so it takes no --seeds" if folder.is_run() else "no group"
    raise InputError(f"{folder.path} holds {held}")


def _list_seeds(seeds: Seeds, first: int | None, stored: list[int]) -> list[int]:
    """The seeds that ``--seeds`` and ``--seed`` ask for, in a group that has ``stored``."""
    if seeds is None and stored:
        return stored
    if not isinstance(seeds, Iterable) or isinstance(seeds, str):
        first = min(stored, default=0) if first is None else first
        return list(range(first, first + checked_count("seeds", seeds, 1, MAX_SEEDS)))
    if first is not None:
        raise InputError("give a list of seeds, or their number and the first seed, but not both")
    listed = [checked_count("seed", seed, 0) for seed in itertools.islice(seeds, MAX_SEEDS + 1)]
    if not 0 < len(listed) == len(set(listed)) <= MAX_SEEDS:
        raise InputError(f"a group needs 1 to {MAX_SEEDS:,} seeds that are all different")
    return listed


def _with_seed(config: Config, seed: int) -> Config:
    words = shlex.split(config.command)
    if "--seed" in words:
        place = words.index("--seed")
        del words[place : place + 2]
    command = shlex.join([*words, "--seed", str(seed)])
    return Config(replace(config.settings, seed=seed), command, config.fingerprints)
