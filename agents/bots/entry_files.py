"""Which file of a student's folder is the bot. Nothing here runs any of the student's code."""

import ast
import functools
import os
import re
import warnings
import zipfile
from collections.abc import Iterator
from enum import IntEnum, auto
from pathlib import Path
from typing import NamedTuple

from fourkind_env.support.text import shorten_list

MAIN_FILE = "bot.py"
STARTER = Path(__file__).with_name("entry_starter.py")  # examples/starter.py, as it is installed
NO_WORK = f"it has no Python file, policy or model: hand in a {MAIN_FILE}"
NO_BOT_IN_CODE = "has neither a function make() nor a class with act(): add one, as in the starter"
ARCHIVE_SUFFIXES = (".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".rar", ".7z")
LEFTOVER_FOLDERS = frozenset({"old", "backup", "backups", "test", "tests", "examples"})

_IGNORED = re.compile(
    r"\..*|__.*|~\$.*|thumbs\.db|desktop\.ini|venv|site-packages|node_modules",
    re.IGNORECASE | re.DOTALL,
)
_DEFINES_A_BOT = re.compile(
    r"^[ \t]*def\s+(?:make|act)\b|^make\s*=|^class\s+\w+\s*\([^)\n]*Bot\b", re.MULTILINE
)
_MAX_SOURCE = 1 << 20  # characters that are searched
_MAX_NAMED = 5  # files in a message


class FileKind(IntEnum):
    """What a file of a student's is. The likelier to be the bot, the earlier."""

    MAIN_CODE = auto()  # bot.py
    MAIN_POLICY = auto()  # policy.npz
    MAIN_MODEL = auto()  # model.zip
    CODE = auto()
    POLICY = auto()
    MODEL = auto()
    UNPLAYABLE = auto()  # work in a form that is no bot, such as a notebook


MAIN_FILES = {
    MAIN_FILE: FileKind.MAIN_CODE,
    "policy.npz": FileKind.MAIN_POLICY,
    "model.zip": FileKind.MAIN_MODEL,
}


class BotFile(NamedTuple):
    """The file of a folder that plays, or why none does."""

    file: Path | None
    others: list[Path]  # the other bots in the folder, the likeliest first
    problem: str = ""  # with what to do about it


class _Candidate(NamedTuple):
    file: Path
    kind: FileKind
    levels: list[str]  # the folders on the way to it, in lower case
    is_leftover: bool

    @property
    def rank(self) -> tuple[int, ...]:
        """The lowest plays."""
        is_unplayable, is_main = self.kind is FileKind.UNPLAYABLE, self.kind is FileKind.MAIN_CODE
        return self.is_leftover, is_unplayable, not is_main, len(self.levels), self.kind

    def rivals(self, best: "_Candidate") -> bool:
        """Whether it is as likely as the best. So is code above a ``bot.py`` that is not in src."""
        is_above = len(self.levels) < len(best.levels) - best.levels.count("src")
        is_own_code = self.kind is FileKind.CODE and not self.is_leftover
        return self.rank == best.rank or (is_above and is_own_code)


def choose_bot_file(folder: Path) -> BotFile:
    """Judge a student's folder, at any depth.

    A ``bot.py`` plays. Without one, the bot nearest the top does, and among those the first by
    ``FileKind``. Leftovers, which are the unchanged starter and folders such as ``old``, play only
    where there is no other work. Where two files are equally likely, neither plays.
    """
    errors: list[OSError] = []
    candidates = sorted(_find_candidates(folder, errors), key=lambda it: (it.rank, it.file))
    bots = [it.file for it in candidates if it.kind is not FileKind.UNPLAYABLE]
    if errors and all(it.is_leftover for it in candidates):
        return BotFile(None, bots, f"cannot read {errors[0].filename}: {errors[0].strerror}")
    if not candidates:
        return BotFile(None, [], NO_WORK)
    best = candidates[0]
    tied = [it.file for it in candidates if it.rivals(best)]
    if best.kind is FileKind.UNPLAYABLE:
        causes = (f"{relative_name(file, folder)} {describe_unplayable(file)}" for file in tied)
        return BotFile(None, bots, "; ".join(list(causes)[:_MAX_NAMED]))
    if len(tied) > 1:
        names = shorten_list([relative_name(file, folder) for file in tied], last_word="or")
        advice = f"keep one, or put it at the top of the folder as {MAIN_FILE}"
        return BotFile(None, bots, f"cannot tell whether {names} is the bot: {advice}")
    return BotFile(best.file, bots[1:])


def _find_candidates(folder: Path, errors: list[OSError]) -> Iterator[_Candidate]:
    for place, folders, names in os.walk(folder, onerror=errors.append):
        folders[:] = [name for name in folders if not is_ignored(Path(place, name))]
        levels = [part.lower() for part in Path(place).relative_to(folder).parts]
        for file in (Path(place, name) for name in names):
            try:
                kind = None if is_ignored(file) else kind_of(file)
            except OSError as error:  # A folder may be listed, and yet be closed.
                errors.append(error)
                continue
            if kind:
                is_leftover = not LEFTOVER_FOLDERS.isdisjoint(levels) or is_starter(file)
                yield _Candidate(file, kind, levels, is_leftover)


def is_ignored(path: Path) -> bool:
    """Whether a file or folder is hidden or was made by a program, as a virtual environment is."""
    is_venv = os.access(path / "pyvenv.cfg", os.F_OK)  # Path.exists raises for a closed folder.
    return is_venv or bool(_IGNORED.fullmatch(path.name))


def kind_of(file: Path) -> FileKind | None:
    """What a file is, by its name and content. None is for one that is no work on a bot."""
    suffix = file.suffix.lower()
    if not file.is_file():
        return None
    if main := MAIN_FILES.get(file.name.lower()):
        return main
    if suffix == ".py" and _DEFINES_A_BOT.search(read_source(file)):
        return FileKind.CODE
    if suffix == ".npz" and "metadata.npy" in zip_members(file):
        return FileKind.POLICY
    if suffix == ".zip" and {"policy.pth", "metadata.npy"} & set(zip_members(file)):
        return FileKind.MODEL
    return FileKind.UNPLAYABLE if describe_unplayable(file) else None


def describe_unplayable(file: Path) -> str:
    """The rest of a sentence about a file that is no bot: what it is, and what to do."""
    suffix = file.suffix.lower()
    if suffix == ".py":
        return NO_BOT_IN_CODE
    if suffix == ".ipynb":
        return f"is a notebook: hand in its bot as a Python file, {MAIN_FILE}"
    if suffix == ".zip" and not zip_members(file):
        return "is damaged or empty: hand it in again"
    if suffix in ARCHIVE_SUFFIXES:
        return "is an archive, not a model: unpack it"
    if suffix in (".npz", ".npy", ".pt", ".pth", ".pkl", ".onnx", ".safetensors"):
        return f"is neither a fourkind policy nor a model: hand in a {MAIN_FILE} that loads it"
    if file.stem.lower().endswith(".py"):
        return f"is not named as a Python file: remove {file.suffix} from its name"
    return ""


def is_starter(file: Path) -> bool:
    """Whether a file is the unchanged starter, apart from its comments, layout and docstring."""
    return file.suffix.lower() == ".py" and _statements(file) == _starter_statements()


def starter_classes(file: Path) -> set[str]:
    """The names of the classes in a Python file that are still as the starter has them."""
    return {
        name for name, code in _statements(file) if name and (name, code) in _starter_statements()
    }


@functools.cache
def _starter_statements() -> list[tuple[str, str]]:
    return _statements(STARTER)


def _statements(file: Path) -> list[tuple[str, str]]:
    """A file's top-level statements: each one's name if it is a class, and its syntax tree."""
    try:
        with warnings.catch_warnings(action="ignore"):  # They are for whoever runs the file.
            module = ast.parse(read_source(file))
        return [
            (node.name if isinstance(node, ast.ClassDef) else "", ast.dump(node))
            for node in module.body[1 if ast.get_docstring(module) else 0 :]
        ]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []


def zip_members(file: Path) -> list[str]:
    """The names in a zip file, or none if it is not one."""
    try:
        with zipfile.ZipFile(file) as archive:
            return archive.namelist()
    except (OSError, zipfile.BadZipFile, ValueError, NotImplementedError):
        return []


def relative_name(file: Path, folder: Path) -> str:
    return file.relative_to(folder).as_posix()


def read_source(file: Path) -> str:
    try:
        with file.open(encoding="utf-8-sig", errors="replace") as source:
            return source.read(_MAX_SOURCE)
    except OSError:  # Loading it will tell its author why.
        return ""
