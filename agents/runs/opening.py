"""Starting a run and resuming one: all that happens before torch is needed."""

import contextlib
import os
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fourkind_env.support.errors import InputError

from ..bots.loading import load_for_table, policy_of
from ..bots.specs import brief, built_in, existing_path, factory_in, pinned
from .folder import RunFolder
from .settings import ADJUSTABLE, SELF, Settings, checked_flags, flag


@dataclass(frozen=True)
class Run:
    folder: RunFolder
    settings: Settings
    command: str  # that started it


@contextlib.contextmanager
def opened_run(
    out: str | os.PathLike[str] | None, resume: bool, flags: Mapping[str, Any]
) -> Iterator[Run]:
    """A run that is checked, stored, and closed to other trainers until the block ends.

    A new one that fails before its first checkpoint leaves nothing in the way of another try.
    """
    flags = _with_pinned_specs(checked_flags(flags))
    folder = None if out is None else RunFolder(Path(out).expanduser())
    if resume:
        folder = folder or RunFolder.latest()
        stored, command = folder.read_config()
        settings = _adjusted(stored, flags)
    else:
        if folder:
            folder.require_unused()
        settings, command = _new_settings(flags), _command_for(flags)
    for spec in settings.rivals:
        load_for_table(spec, settings.players)
    folder = folder or RunFolder.unused()
    with folder.claimed():
        if not resume:
            folder.require_unused()  # Another process may have been quicker.
            folder.write_config(settings, command)
        try:
            yield Run(folder, settings, command)
        except Exception:
            if not resume:
                folder.clear_if_untrained()
            raise


def new_run(folder: RunFolder, flags: dict[str, Any]) -> Run:
    """For a folder that the caller has claimed, and specs that are pinned."""
    return Run(folder, _new_settings(flags), _command_for(flags))


def _with_pinned_specs(flags: dict[str, Any]) -> dict[str, Any]:
    if "opponent" in flags:
        flags["opponent"] = tuple(built_in(s, (SELF,)) or pinned(s) for s in flags["opponent"])
    if flags.get("init"):
        flags["init"] = pinned(flags["init"])
    return flags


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


def _adjusted(stored: Settings, flags: dict[str, Any]) -> Settings:
    fixed = _with_pinned_specs({k: v for k, v in vars(stored).items() if k not in ADJUSTABLE})
    if len(given := flags.get("opponent", ())) == len(stored.opponent):
        pairs = zip(fixed["opponent"], given, strict=True)
        fixed["opponent"] = tuple(new if is_gone(old) else old for old, new in pairs)
    if flags.get("init") and fixed["init"] and is_gone(fixed["init"]):
        fixed["init"] = flags["init"]
    require_same(flags, fixed, "the run to resume")
    for spec in filter(is_gone, fixed["opponent"]):
        raise InputError(
            f"the run's opponent {spec} is not there: give every --opponent again, "
            "with that one's new place"
        )
    return replace(stored, **fixed | flags)


def is_gone(spec: str) -> bool:
    if factory := factory_in(spec):
        return factory.folder is not None and not Path(factory.folder).exists()
    return not (spec == SELF or built_in(spec) or existing_path(spec))


def require_same(flags: dict[str, Any], fixed: dict[str, Any], source: str) -> None:
    for name, value in fixed.items():
        if flags.get(name, value) != value:
            shown = ", ".join(value) if isinstance(value, tuple) else value
            what = "the bot" if name == "target" else flag(name)
            raise InputError(f"{what} cannot change: {source} has '{shown}'")


def _command_for(flags: Mapping[str, Any]) -> str:
    words = ["fourkind", "train"]
    for name, value in flags.items():
        for each in value if isinstance(value, tuple) else [value]:
            words += [flag(name), brief(each) if name in ("opponent", "init") else str(each)]
    return shlex.join(words)
