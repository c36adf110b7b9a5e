"""Starting a run and resuming one: all that happens before torch is needed."""

import contextlib
import os
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fourkind_env.support.errors import InputError, require_extra

from ..bots.loading import load_for_table, policy_of
from ..bots.specs import built_in, pinned
from .fingerprints import Fingerprints, fingerprints_of, has_moved, is_gone, require_unchanged
from .folder import Config, RunFolder
from .metrics import read_progress
from .settings import ADJUSTABLE, SELF, Settings, as_typed, checked_flags, flag

Out = str | os.PathLike[str] | None


@dataclass(frozen=True)
class Run:
    folder: RunFolder
    settings: Settings
    command: str  # that started it
    fingerprints: Fingerprints  # of the bots that it meets

    def store(self) -> None:
        self.folder.write_config(Config(self.settings, self.command, self.fingerprints))


def require_training() -> None:
    """Say what is missing before a folder is made, and before torch's slow import."""
    require_extra("train", "torch", "sb3_contrib", "tensorboard", "matplotlib")


def located(out: Out, resume: bool, auto_resume: bool) -> tuple[RunFolder | None, bool]:
    """The folder, unless the next unused one is meant, and whether to go on with what it holds."""
    if out is None:
        if auto_resume:
            raise InputError("--auto-resume needs --out, to know which run is meant")
        return RunFolder.latest() if resume else None, resume
    folder = RunFolder(Path(out).expanduser())
    return folder, (folder.config.exists() or folder.is_group()) if auto_resume else resume


@contextlib.contextmanager
def opened_run(folder: RunFolder | None, resume: bool, flags: Mapping[str, Any]) -> Iterator[Run]:
    """A run that is checked, stored, and closed to other trainers until the block ends.

    One that fails before its next checkpoint leaves nothing in the way of another try.
    """
    require_training()
    flags = pinned_flags(flags)
    if folder and resume:
        if folder.is_group():
            raise InputError(f"{folder.path} holds a group of runs: resume it with train_seeds")
        config = resumed_config(folder, flags)
    else:
        if folder:
            folder.require_unused()
        config = new_config(flags)
    require_playable(config.settings)
    folder = folder or RunFolder.unused()
    with folder.claimed():
        if not resume:
            folder.require_unused()  # Another process may have been quicker.
        with folder.taken_back_on_failure():
            run = Run(folder, *config)
            run.store()
            yield run


def pinned_flags(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The flags, checked, with specs that mean the same later and from any folder."""
    flags = checked_flags(flags)
    for name in flags.keys() & {"opponent", "eval_against"}:
        flags[name] = tuple(built_in(spec, (SELF,)) or pinned(spec) for spec in flags[name])
    if flags.get("init"):
        flags["init"] = pinned(flags["init"])
    return flags


def new_config(flags: dict[str, Any]) -> Config:
    settings = _new_settings(flags)
    return Config(settings, _command_for(flags), fingerprints_of(settings.bots))


def resumed_config(folder: RunFolder, flags: dict[str, Any]) -> Config:
    """What the folder holds, with the flags that may change, and the new places of its bots."""
    stored, command, known = folder.read_config()
    fixed = pinned_flags({k: v for k, v in vars(stored).items() if k not in ADJUSTABLE})
    if len(given := flags.get("opponent", ())) == len(stored.opponent):
        pairs = zip(fixed["opponent"], given, strict=True)
        fixed["opponent"] = tuple(new if has_moved(old, new, known) else old for old, new in pairs)
    if flags.get("init") and fixed["init"] and has_moved(fixed["init"], flags["init"], {}):
        fixed["init"] = flags["init"]
    require_same(flags, fixed, "the run to resume")
    for spec in filter(is_gone, fixed["opponent"]):
        raise InputError(
            f"the run's opponent {spec} is not there: give every --opponent again, "
            "with that one's new place"
        )
    settings = replace(stored, **fixed | flags)
    require_unchanged({spec: known[spec] for spec in settings.bots if spec in known})
    if (made := steps_made(folder)) >= settings.steps + settings.rollout_size:
        raise InputError(f"--steps is too low: the run has made {made:,} already")
    return Config(settings, command, fingerprints_of(settings.bots))


def steps_made(folder: RunFolder) -> int:
    """By its checkpoint. A damaged one is for the trainer to name, so that it stops no group."""
    try:
        return read_progress(folder)[0]
    except InputError:
        return 0


def require_playable(settings: Settings) -> None:
    for spec in settings.bots:
        load_for_table(spec, settings.players)


def require_same(flags: Mapping[str, Any], fixed: Mapping[str, Any], source: str) -> None:
    for name, value in fixed.items():
        if flags.get(name, value) != value:
            shown = ", ".join(value) if isinstance(value, tuple) else value
            what = "the bot" if name == "target" else flag(name)
            raise InputError(f"{what} cannot change: {source} has '{shown}'")


def _command_for(flags: Mapping[str, Any]) -> str:
    words = ["fourkind", "train"]
    for name in sorted(flags, key=lambda name: name == "seed"):  # as a group writes it
        for each in flags[name] if isinstance(flags[name], tuple) else [flags[name]]:
            is_spec = name in ("opponent", "eval_against", "init")
            words += [flag(name), as_typed(each) if is_spec else str(each)]
    return shlex.join(words)


def _new_settings(flags: dict[str, Any]) -> Settings:
    if not flags.get("init"):
        return Settings.with_defaults(flags)
    players = flags.get("players", Settings.players)
    start = policy_of(flags["init"], players).architecture
    fixed: dict[str, Any] = {"policy": start.kind, "depth": start.depth}
    require_same(flags, fixed, "the policy in --init")
    if flags.get("width", start.width) < start.width:
        raise InputError(f"--width cannot shrink: the policy in --init has '{start.width}'")
    if start.seats not in (None, players):
        raise InputError(
            f"the compact policy in --init is for tables of {start.seats}, not {players}"
        )
    return Settings.with_defaults({"width": start.width} | flags | fixed)
