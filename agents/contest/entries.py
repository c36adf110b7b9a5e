"""Reading a folder as a class's entries, or as one student's. Nothing here runs any of them."""

import collections
import contextlib
import re
import shutil
import unicodedata
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from fourkind_env.support.errors import InputError
from fourkind_env.support.files import REPEATED, numbered
from fourkind_env.support.text import escape_controls

from ..bots.code_files import files_used_by, names_used_by, statistics_files
from ..bots.entry_files import (
    ARCHIVE_SUFFIXES,
    LEFTOVER_FOLDERS,
    MAIN_FILE,
    MAIN_FILES,
    NO_WORK,
    FileKind,
    choose_bot_file,
    describe_unplayable,
    is_ignored,
    is_starter,
    kind_of,
    zip_members,
)

MARKS_FILE, PROGRESS_FOLDER = "marks.csv", ".progress"
# Folders that are parts of a project. No student has such a name.
_PROJECT_FOLDERS = LEFTOVER_FOLDERS | {
    *("src", "runs", "pool", "snapshots", "checkpoints", "logs", "models", "weights", "data")
}
# Canvas and Moodle begin the name of whatever a student uploads with the student's name and number.
_STUDENT_PREFIX = re.compile(r"(.+?_\d+)_(?:\d+|assignsubmission)_")
_IS_USED = "it is no bot, and an entry uses it"
_IS_NO_WORK = "it is no code, policy, model or archive"


class Entry(NamedTuple):
    """What one student has handed in."""

    name: str
    path: Path  # the file or the folder
    file: Path | None  # that plays: a Python file, a policy or a model
    other_files: list[Path]  # that could have
    problem: str  # why nothing plays, and what to do
    has_own_folder: bool
    holds_bot: bool  # whether any file of it looks like a bot
    others: frozenset[Path] = frozenset()  # the items beside it that are not for it to read

    @property
    def folder(self) -> Path:
        """The folder from which its files are named for its author."""
        return self.path if self.path.is_dir() else self.path.parent

    def files_used(self) -> list[Path]:
        """The file that plays, and those of its author's that it names."""
        if self.file is None or self.file.suffix.lower() != ".py":
            return [self.file] if self.file else []
        return [
            file
            for file in files_used_by(self.file, self.file.parent)
            if file.is_relative_to(self.folder)
            and (file == self.file or self.others.isdisjoint([file, *file.parents]))
        ]

    def copy_to(self, folder: Path) -> Path:
        """Copy the hand-in into a new folder, and return the copy of the file that plays."""
        assert self.file
        if self.path.is_dir():
            shutil.copytree(self.path, folder, symlinks=True, ignore=_not_to_copy)
            return folder / self.file.relative_to(self.folder)
        statistics = statistics_files(self.file) if self.file.suffix.lower() == ".zip" else []
        for file in (*self.files_used(), *statistics):
            copy = folder / file.relative_to(self.folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        return folder / self.file.name


class LeftOut(NamedTuple):
    """A file or folder that is nobody's entry."""

    file: str
    cause: str


class FolderContents(NamedTuple):
    """What a path was found to hold."""

    entries: list[Entry]
    left_out: list[LeftOut]
    reading: str  # sentences that say how the path was understood
    possible_classes: Sequence[Path] = ()  # entries that may hold the work of several students


def find_entries(path: Path, single: bool = False) -> FolderContents:
    """The entries in a folder, or the one that the path itself is."""
    try:
        if not path.is_dir():
            return FolderContents([_named_file_entry(path)], [], f"Read {path} as one entry.")
        if single:
            return FolderContents([_folder_entry(path)], [], f"Read {path} as one student's work.")
        contents = _read_folder(path)
        suspects = [it.path for it in contents.entries if it.path != path and _may_be_a_class(it)]
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from error
    if not contents.entries:
        raise InputError(
            f"there is no entry in {path}: one is NAME.py, NAME.npz, NAME.zip, or a folder with "
            f"a {MAIN_FILE}, a policy.npz or a model"
        )
    return contents._replace(possible_classes=suspects)


def with_distinct_names(entries: list[Entry], taken: Collection[str]) -> list[Entry]:
    """The entries, of which those that share a name, or have a taken one, keep their suffixes."""
    counts = collections.Counter([*taken, *(entry.name for entry in entries)])
    used, renamed = set(counts), []
    for entry in entries:
        name = entry.name
        if counts[name] > 1:
            name += "/" if entry.has_own_folder else _display_name(entry.path.suffix)
            name = next(free for free in numbered(name, REPEATED) if free not in used)
            used.add(name)
        renamed.append(entry._replace(name=name))
    return renamed


def _read_folder(folder: Path) -> FolderContents:
    entries, left_out, used = _read_as_class(folder)
    if _is_one_students(entries, used):
        reading = (
            f"Read {folder} as one student's work, since it is laid out as one project. If it is "
            "a class's, put each student's files into a folder of their own."
        )
        cause = "it is no bot, and was taken for a part of this student's work"
        unplayed = [it for it in entries if it.problem and not _is_project_part(it)]
        left_out = [LeftOut(escape_controls(str(it.path)), cause) for it in unplayed]
        return FolderContents([_folder_entry(folder)], left_out, reading)
    with_work = [it for it in entries if it.problem != NO_WORK and not _is_project_part(it)]
    if len(with_work) == 1 and with_work[0].has_own_folder:  # The class may lie a level down.
        inner = _read_folder(with_work[0].path)
        if len(inner.entries) > 1 and len(_separate_bots(inner.entries)) != 1:
            beside = [entry for entry in entries if entry is not with_work[0]]
            return FolderContents(inner.entries + beside, left_out + inner.left_out, inner.reading)
    count = "1 entry" if len(entries) == 1 else f"{len(entries):,} entries"
    reading = (
        f"Read {folder} as a class's work: {count}, one for each file or folder in it. If it is "
        "one student's, add --single, since the marking plays only one bot from a folder."
    )
    return FolderContents(entries, left_out, reading)


def _read_as_class(folder: Path) -> tuple[list[Entry], list[LeftOut], set[str]]:
    """An entry for each item that may be a student's, the rest, and the names that code uses."""
    items = sorted(folder.iterdir())
    causes = {item: "it is hidden, or was left by a program" for item in items if is_ignored(item)}
    entries = {
        item: _folder_entry(item) if item.is_dir() else _file_entry(item)
        for item in items
        if item not in causes
    }
    used = _names_used_by(entries.values())
    causes |= _further_uploads(entries.values()) | _unpacked_archives(entries)
    for item, entry in entries.items():
        if not entry.holds_bot and item.name in used:
            causes[item] = _IS_USED
        elif entry.problem == NO_WORK and not _STUDENT_PREFIX.match(item.name):
            if not entry.has_own_folder:
                causes[item] = _IS_NO_WORK
            elif _holds_marks(item):
                causes[item] = "it holds the marks of a contest"
    # Loose files may share a helper or data, but nothing that is known to be a student's.
    shared = {it for it, cause in causes.items() if cause in (_IS_USED, _IS_NO_WORK)}
    others = frozenset(it for it in items if it not in shared or _STUDENT_PREFIX.match(it.name))
    return (
        [
            entry if item.is_dir() else entry._replace(others=others)
            for item, entry in entries.items()
            if item not in causes
        ],
        [LeftOut(escape_controls(str(item)), causes[item]) for item in sorted(causes)],
        used,
    )


def _is_one_students(entries: list[Entry], used: set[str]) -> bool:
    """Whether the items of a folder are the parts of one project, with no sign of a classmate."""
    parts = [entry for entry in entries if entry.holds_bot and _is_project_part(entry)]
    rest = [entry for entry in entries if not _is_project_part(entry)]
    mains = [entry for entry in parts if entry.path.name.lower() in (*MAIN_FILES, "src")]
    if not mains:
        return bool(parts) and len(rest) <= 1 and not any(it.has_own_folder for it in rest)
    bots = [entry.path for entry in rest if entry.holds_bot and entry.path.name not in used]
    if any(name.lower().endswith((".npz", ".zip")) for name in _names_used_by(mains)):
        # Code that loads a network has its other checkpoints beside it.
        bots = [path for path in bots if kind_of(path) not in (FileKind.POLICY, FileKind.MODEL)]
    return not bots


def _may_be_a_class(entry: Entry) -> bool:
    """Whether an entry's folder has separate bots, as a folder of late work would."""
    bots = []
    if entry.other_files and not _STUDENT_PREFIX.match(entry.path.name):
        with contextlib.suppress(OSError):  # One student's closed folder must not stop the rest.
            bots = _separate_bots(_read_folder(entry.path).entries)
    return len(bots) > 1 and (entry.file is None or any(bot.has_own_folder for bot in bots))


def _is_project_part(entry: Entry) -> bool:
    names = _PROJECT_FOLDERS if entry.has_own_folder else (*MAIN_FILES, "starter.py")
    return entry.path.name.lower() in names


def _separate_bots(entries: list[Entry]) -> list[Entry]:
    """Those that hold a bot, and are neither a project's part nor used by another of them."""
    bots = [entry for entry in entries if entry.holds_bot and not _is_project_part(entry)]
    used = _names_used_by(bots)
    return [entry for entry in bots if entry.path.name not in used]


def _names_used_by(entries: Collection[Entry]) -> set[str]:
    """The names that the loose Python files among some entries import or open."""
    code = (entry.path for entry in entries if entry.file and entry.path.suffix.lower() == ".py")
    return {name for file in code for name in names_used_by(file) if name != file.name}


def _unpacked_archives(entries: dict[Path, Entry]) -> dict[Path, str]:
    """The archives that lie beside a folder of their name, or one that only they contain."""
    folders = {item.name for item, it in entries.items() if it.has_own_folder and it.holds_bot}
    archives = [
        item
        for item, entry in entries.items()
        if item.suffix.lower() in ARCHIVE_SUFFIXES and item.is_file() and not entry.holds_bot
    ]
    tops = {item: {name.partition("/")[0] for name in zip_members(item)} for item in archives}
    claims = collections.Counter(top for item in archives for top in tops[item])
    return {
        item: "it is an archive that has been unpacked"
        for item in archives
        if item.stem.removesuffix(".tar") in folders
        or any(top in folders and claims[top] == 1 for top in tops[item])
    }


def _further_uploads(entries: Collection[Entry]) -> dict[Path, str]:
    """The items whose student, by a course site's prefix, has uploaded a likelier entry."""
    by_student = collections.defaultdict(list)
    for entry in entries:
        if prefix := _STUDENT_PREFIX.match(entry.path.name):
            by_student[prefix[1]].append(entry)
    causes = {}
    for uploads in by_student.values():
        best, *others = sorted(uploads, key=_upload_rank)
        for entry in others:
            if not entry.holds_bot or _upload_rank(entry) > _upload_rank(best):
                causes[entry.path] = (
                    f"it was uploaded with {best.name}; if that needs it, put both into a folder "
                    "under their own names"
                )
    return causes


def _upload_rank(entry: Entry) -> tuple[bool, ...]:
    """The lowest of a student's uploads is the entry. The order is that within a folder."""
    is_unchanged = entry.file is not None and is_starter(entry.file)
    is_main = entry.path.name.lower().endswith(f"_{MAIN_FILE}")
    return entry.problem == NO_WORK, is_unchanged, not is_main, not entry.holds_bot


def _folder_entry(folder: Path) -> Entry:
    chosen = choose_bot_file(folder)
    return Entry(
        name=_display_name(folder.resolve().name if folder.name in ("", "..") else folder.name),
        path=folder,
        file=chosen.file,
        other_files=chosen.others,
        problem=chosen.problem,
        has_own_folder=True,
        holds_bot=bool(chosen.file or chosen.others),
    )


def _file_entry(file: Path) -> Entry:
    kind, problem = kind_of(file), ""
    if kind is None:
        problem = NO_WORK
    elif kind is FileKind.UNPLAYABLE and file.suffix.lower() != ".py":  # Only running code tells.
        problem = f"{file.name} {describe_unplayable(file)}"
    return Entry(
        name=_display_name(file.stem),
        path=file,
        file=None if problem else file,
        other_files=[],
        problem=problem,
        has_own_folder=False,
        holds_bot=kind not in (None, FileKind.UNPLAYABLE),
    )


def _named_file_entry(file: Path) -> Entry:
    file.stat()
    if kind_of(file) is None:
        raise InputError(f"{file} is neither a folder nor a .py, .npz or .zip file")
    if file.name.lower() in MAIN_FILES:
        name = _display_name(file.resolve().parent.name)
        return _file_entry(file)._replace(name=name, has_own_folder=True)
    return _file_entry(file)


def _holds_marks(folder: Path) -> bool:
    names = (f"{level}{name}" for level in ("", "*/") for name in (MARKS_FILE, PROGRESS_FOLDER))
    return any(any(folder.glob(name)) for name in names)


def _not_to_copy(folder: str, names: list[str]) -> list[str]:
    """Virtual environments and the like, and whatever is no file, folder or link."""
    paths = (Path(folder, name) for name in names)
    return [it.name for it in paths if (is_ignored(it) if it.is_dir() else not it.is_file())]


def _display_name(text: str) -> str:
    return escape_controls(unicodedata.normalize("NFC", text))  # macOS stores accents apart.
