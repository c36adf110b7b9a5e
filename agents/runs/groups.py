"""A group: ordinary runs in ``seed-S`` folders, which differ only in their seed."""

import contextlib
import itertools
import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from fourkind_env.support.errors import InputError
from fourkind_env.support.interrupts import defer_interrupts

from .folder import Config, RunFolder
from .opening import (
    Run,
    new_config,
    pinned_flags,
    require_playable,
    require_same,
    require_training,
    resumed_config,
)
from .settings import checked_count

MAX_SEEDS = 1_000

Seeds = int | Iterable[int] | None  # how many, which ones, or all that the group has


@dataclass(frozen=True)
class Group:
    folder: RunFolder
    runs: list[Run]


@contextlib.contextmanager
def opened_group(
    folder: RunFolder | None, resume: bool, seeds: Seeds, flags: Mapping[str, Any]
) -> Iterator[Group]:
    """As ``opened_run``. Every run is stored before any starts, so the group resumes whole."""
    require_training()
    flags = pinned_flags(flags)
    stored = folder.members() if folder and resume else {}
    if folder and resume and not stored:
        what = "a single run, so it takes no --seeds" if folder.config.exists() else "no group"
        raise InputError(f"{folder.path} holds {what}")
    if folder and not resume:
        folder.require_unused()
    if stored:
        require_same(flags, {"seed": min(stored)}, "the group to resume")
    wanted = _listed(seeds, flags.pop("seed", None), list(stored))
    configs = {seed: resumed_config(stored[seed], flags) for seed in wanted if seed in stored}
    for seed, config in configs.items():
        if config.settings.seed != seed:
            raise InputError(f"{stored[seed].path} holds the run of seed {config.settings.seed}")
    model = resumed_config(stored[min(stored)], flags) if stored else new_config(flags)
    require_playable(model.settings)

    folder = folder or RunFolder.unused()
    runs = [Run(folder.member(seed), *configs.get(seed) or _seeded(model, seed)) for seed in wanted]
    with folder.claimed():
        for run in runs:
            if run.settings.seed not in stored:
                run.folder.require_unused()
        with defer_interrupts():
            for run in runs:
                with run.folder.claimed():
                    run.store()
        try:
            yield Group(folder, runs)
        except Exception:
            if not resume and not any(run.folder.has_trained() for run in runs):
                for run in runs:
                    with run.folder.claimed():
                        run.folder.clear_untrained()
            raise


def _listed(seeds: Seeds, first: int | None, stored: list[int]) -> list[int]:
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


def _seeded(model: Config, seed: int) -> Config:
    words = shlex.split(model.command)
    if "--seed" in words:
        del words[words.index("--seed") : words.index("--seed") + 2]
    command = shlex.join([*words, "--seed", str(seed)])
    return model._replace(settings=replace(model.settings, seed=seed), command=command)
