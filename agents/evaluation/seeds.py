"""What a folder of seeds is, for ``score`` and ``compare`` alike.

A folder that is no bot and no run stands for its children, each of which means what it means when
it is named alone. Whatever is left out, or counts but is doubtful, gets a note and a warning.
"""

import os
import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import NamedTuple

from fourkind_env.support.documents import OtherFormat
from fourkind_env.support.errors import InputError
from fourkind_env.support.text import join_words, shorten_list

from ..bots.entry_files import MAIN_FILE, FileKind, is_ignored, kind_of
from ..bots.specs import Bot, PolicyFile, Spec, is_built_in, read_bot
from ..training.folder import RunFolder
from ..training.run import Run, read_run
from ..training.settings import SPEC_SETTINGS, Settings

# Runs that differ only in these are runs of one setting. A recipe is stored with all that it set.
INCIDENTAL = ("seed", "recipe", "keep", "eval_against", "eval_games", "device", "threads")

_MAX_DEPTH = 4  # of folders; a link may lead in a circle
_CODE = (FileKind.CODE, FileKind.MAIN_CODE)
_POLICIES = (FileKind.POLICY, FileKind.MAIN_POLICY)
_MODELS = (FileKind.MODEL, FileKind.MAIN_MODEL)


@dataclass(frozen=True, eq=False)
class Member:
    """One would-be seed of a method."""

    name: str
    bot: Bot | None  # None for a run that has saved none yet
    run: Run | None

    @property
    def steps(self) -> int:
        return self.bot.steps if self.bot else 0

    @property
    def shortfall(self) -> str:
        """What to say of it if it is a run that has not finished."""
        if self.run is None or self.steps >= self.run.settings.steps:
            return ""
        return f"has not finished ({self.steps:,} of {self.run.settings.steps:,} steps)"


class Method(NamedTuple):
    """One bot, or several that are meant to differ only in their seed."""

    name: str
    members: list[Member]
    notes: list[str]
    is_folder: bool = False


def read_method(given: Spec | Sequence[Spec]) -> Method:
    """All that a spec, a folder of seeds or a list of them holds."""
    if isinstance(given, list | tuple):
        parts = list(map(read_method, given))
        if not parts:
            raise InputError("a list of seeds is empty")
        name = parts[0].name if len(parts) == 1 else f"{parts[0].name} and others"
        members = [member for part in parts for member in part.members]
        return Method(name, members, [note for part in parts for note in part.notes])
    method = _read(given, _MAX_DEPTH)
    _warn(method.notes)
    return method


def seeds_among(members: Sequence[Member]) -> tuple[list[Member], list[str]]:
    """The members that are independent evidence, and notes on the rest and on what is doubtful."""
    notes = [f"{it.name} {it.shortfall}, so no mean counts it" for it in members if it.shortfall]
    by_fingerprint: dict[str, Member] = {}
    by_lineage: dict[Hashable, list[Member]] = {}
    for member in members:
        if member.bot and not member.shortfall:
            first = by_fingerprint.setdefault(member.bot.fingerprint, member)
            if first is member or (first.run and member.run):  # Runs have their seeds to go by.
                by_lineage.setdefault(_lineage(member), []).append(member)
            else:
                notes.append(f"{first.name} and {member.name} are the same bot, so they count once")
    seeds = []
    for related in by_lineage.values():
        seeds.append(max(related, key=lambda member: member.steps))
        if others := [member.name for member in related if member is not seeds[-1]]:
            notes.append(
                f"{seeds[-1].name} has the same settings and seed as {shorten_list(others, 2)}, "
                "or is a later checkpoint, so they count once"
            )
    differing = differing_settings([seed.run for seed in seeds if seed.run])
    if len({seed.steps for seed in seeds if seed.steps}) > 1:
        differing = list(dict.fromkeys([*differing, "steps"]))
    if telling := [name for name in differing if name not in INCIDENTAL]:
        notes.append(f"its runs count as seeds, but differ in {join_words(telling)}")
    _warn(notes)
    return seeds, notes


def run_at(path: Path) -> Run | None:
    """The run of which this is the folder, the policy or the model."""
    folder = RunFolder(path if path.is_dir() else path.parent)
    if not folder.is_run() or path not in (folder.path, folder.bot, folder.model):
        return None
    try:
        return read_run(folder)
    except OtherFormat:  # Another trainer has a config.json too.
        return None


def differing_settings(runs: Sequence[Run]) -> list[str]:
    names = (setting.name for setting in fields(Settings))
    return [name for name in names if len({setting_of(run, name) for run in runs}) > 1]


def setting_of(run: Run, name: str) -> Hashable:
    """A setting in a form that is equal wherever its bots lie."""
    value = getattr(run.settings, name)
    if name not in SPEC_SETTINGS:
        return value  # type: ignore[no-any-return]
    return tuple(map(run.identity_of, filter(None, [value] if isinstance(value, str) else value)))


def _read(given: Spec, depth: int) -> Method:
    is_path = isinstance(given, str | os.PathLike) and given != "" and not is_built_in(given)
    path = Path(os.path.expanduser(given)) if is_path else None  # noqa: PTH111 (./~ is a name)
    run = run_at(path) if path and os.path.exists(path) else None  # noqa: PTH110 (any length)
    if path is None or not os.path.isdir(path):  # noqa: PTH112
        bot = read_bot(given)
        return Method(bot.given, [Member(bot.given, bot, run)], [])
    name, folder = os.fspath(given), RunFolder(path)
    if run or (path / MAIN_FILE).is_file() or folder.bot.exists():
        saved = read_bot(given) if folder.bot.exists() or not run else None
        notes = []
        if isinstance(saved, PolicyFile) and not run:
            kinds = _kinds_in(path).items()
            others = [it.name for it, kind in kinds if kind and it != folder.policy]
            if others := [other for other in others if other.endswith((".npz", ".zip"))]:
                notes = [f"{path} means its {folder.policy.name} alone, not {join_words(others)}"]
        return Method(name, [Member(name, saved, run)], notes)
    return _read_children(name, path, depth)


def _read_children(name: str, folder: Path, depth: int) -> Method:
    kinds, members, notes = _kinds_in(folder), list[Member](), list[str]()
    policies, models, code = (
        [path for path, kind in kinds.items() if kind in group]
        for group in (_POLICIES, _MODELS, _CODE)
    )
    if policies and models:
        raise InputError(
            f"{folder} holds both policy files and models, which may be the same bots twice: "
            f"move out either those like {policies[0]} or those like {models[0]}"
        )
    for path, kind in kinds.items():
        try:
            if path in policies or path in models:
                members += _read(path, depth).members
            elif path.is_dir() and depth:
                child = _read(path, depth - 1)
                if len(child.members) > 1:
                    raise InputError(f"it holds {len(child.members)} bots")
                members += child.members
            elif kind and path.suffix.lower() in (".npz", ".zip"):
                raise InputError("it is neither a policy file nor a model")
        except InputError as error:
            notes.append(f"{path} does not count as a seed: {error}")
    if members:  # The script that trained them may well have a class with act().
        notes += [f"{path} does not count as a seed: it is code among networks" for path in code]
    else:
        members = [member for path in code for member in _read(path, depth).members]
    if not members:
        causes = "".join(f"; {note}" for note in notes[:1] if depth == _MAX_DEPTH)
        raise InputError(f"{folder} holds no run, no policy file, no model and no bot{causes}")
    return Method(name, members, notes, is_folder=True)


def _kinds_in(folder: Path) -> dict[Path, FileKind | None]:
    """A folder's children, with seed-9 before seed-10."""
    try:
        paths = [path for path in folder.iterdir() if not is_ignored(path)]
        return {path: kind_of(path) for path in sorted(paths, key=lambda p: (len(p.name), p.name))}
    except OSError as error:
        raise InputError(f"cannot read {folder}: {error.strerror}") from error


def _lineage(member: Member) -> Hashable:
    """What is equal for the checkpoints of one run, and for runs of one setting and seed."""
    if member.run is None:
        return (member.bot and member.bot.lineage) or member
    names = {setting.name for setting in fields(Settings)} - {"steps", *INCIDENTAL}
    return member.run.settings.seed, *(setting_of(member.run, name) for name in sorted(names))


def _warn(notes: Sequence[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=1)
