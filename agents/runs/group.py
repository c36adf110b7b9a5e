"""A group: ordinary runs in ``seed-S`` folders, which differ only in their seed."""

import contextlib
import itertools
import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from fourkind_env.support.errors import InputError
from fourkind_env.support.interrupts import defer_interrupts

from ..bots.specs import Bots
from .folder import Config, RunFolder
from .lifecycle import Location, require_same
from .run import Run, canonical_flags, new_config, require_playable, resumed_config
from .settings import checked_count

MAX_SEEDS = 1_000

Seeds = int | Iterable[int] | None  # how many, which ones, or all that the group has


@dataclass(frozen=True)
class Group:
    folder: RunFolder
    runs: list[Run]


@contextlib.contextmanager
def open_group(location: Location, seeds: Seeds, flags: Mapping[str, Any]) -> Iterator[Group]:
    """A group that is checked, stored and locked.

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
        yield Group(folder, runs)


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
    return config._replace(settings=replace(config.settings, seed=seed), command=command)
