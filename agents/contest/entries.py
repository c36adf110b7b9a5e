"""Finding the entries in a folder, as people hand them in. Nothing here runs any of them."""

import collections
import re
import unicodedata
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from fourkind_env.support.errors import InputError
from fourkind_env.support.text import escape_controls

MAIN_FILES = ("bot.py", "policy.npz", "model.zip")  # of a folder, the first that it has
_KINDS = (".py", ".npz", ".zip")
_MARKS = {".npz": "metadata.npy", ".zip": "policy.pth"}  # what a policy and a model have inside
_LITTER = re.compile(r"\..*|__.*|~\$.*|thumbs\.db|desktop\.ini|venv", re.IGNORECASE | re.DOTALL)
_OFFERS_A_BOT = re.compile(r"\bdef\s+(?:make|act)\b|^make\s*=", re.MULTILINE)
_IMPORTS = re.compile(r"^\s*(?:from\s+\.?(\w+)|(?:from\s+\.\s+)?import\s+(.+))", re.MULTILINE)
_MAX_DEPTH = 3  # of folders that only hold another
_MAX_SOURCE = 1 << 20  # characters that are searched


class Entry(NamedTuple):
    name: str
    file: Path  # a Python file, a policy or a model
    has_own_folder: bool
    problem: str = ""  # why it cannot be loaded, where the files alone tell


class LeftOut(NamedTuple):
    file: str
    cause: str


class Found(NamedTuple):
    entries: list[Entry]
    left_out: list[LeftOut]


def find_entries(path: Path, taken: Collection[str] = ()) -> Found:
    """Those in a folder, or the one that the path itself is. None gets a name that is ``taken``."""
    try:
        found = _in_folder(path) if path.is_dir() else Found([_named_file(path)], [])
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from error
    if not found.entries:
        raise InputError(
            f"there is no entry in {path}: one is NAME.py, NAME.npz, NAME.zip, or a folder with "
            "a bot.py, a policy.npz or a model"
        )
    return found._replace(entries=_told_apart(found.entries, taken))


def _named_file(file: Path) -> Entry:
    file.stat()
    if not file.is_file() or _kind(file) not in _KINDS:
        raise InputError(f"{file} is neither a folder nor a .py, .npz or .zip file")
    if file.name.lower() in MAIN_FILES:
        return Entry(_name(file.resolve().parent.name), file, has_own_folder=True)
    return _file_entry(file)


def _in_folder(folder: Path, depth: int = 0) -> Found:
    items, left_out = _items(folder), []
    if (main := _main_file(items)) and not _has_other_entries(items):
        return Found([Entry(_name(folder.resolve().name), main, has_own_folder=True)], [])
    sources, entries = _Sources(items), []
    for item in sorted(folder.iterdir()):
        verdict = _judged(item, items, sources)
        if isinstance(verdict, Entry):
            entries.append(verdict)
        else:
            left_out.append(LeftOut(escape_controls(str(item)), verdict))
    if len(entries) == 1 and depth < _MAX_DEPTH:  # The whole class may lie one level down.
        top = folder / entries[0].file.relative_to(folder).parts[0]
        if top.is_dir() and len((inner := _in_folder(top, depth + 1)).entries) > 1:
            return Found(inner.entries, left_out + inner.left_out)
    return Found(entries, left_out)


class _Sources:
    """What the Python files of one folder refer to."""

    def __init__(self, items: Collection[Path]) -> None:
        self._text = "\n".join(_source(item) for item in items if _kind(item) == ".py")
        statements = " ".join(map(" ".join, _IMPORTS.findall(self._text)))
        self._imported = set(re.findall(r"\w+", statements))

    def use(self, item: Path) -> bool:
        if _kind(item) == ".py":
            return item.stem in self._imported
        mention = rf"[\"'/\\]{re.escape(item.name)}[\"'/\\]"
        return item.name in self._imported or re.search(mention, self._text) is not None


def _judged(item: Path, items: Collection[Path], sources: _Sources) -> Entry | str:
    """The entry that a file or folder is, or why it is none."""
    if _LITTER.fullmatch(item.name):
        return "it is hidden, or was left by a program"
    try:
        if item.is_dir():
            return _folder_entry(item) or "it has no bot.py, policy.npz or model"
    except OSError as error:
        return Entry(_name(item.name), item, True, f"cannot read it: {error.strerror}")
    if not item.is_file() or _kind(item) not in _KINDS:
        return "it is not a .py, .npz or .zip file"
    if not _is_a_bot(item) and sources.use(item):
        return "it is no bot, and an entry uses it"
    if _is_an_archive(item) and any(
        _bots_in(other) for other in items if other.is_dir() and _is_from(other, item)
    ):
        return "it is an archive that has been unpacked"
    return _file_entry(item)


def _is_from(folder: Path, archive: Path) -> bool:
    return folder.name == archive.stem or any(
        name.startswith(f"{folder.name}/") for name in _members(archive)
    )


def _file_entry(file: Path) -> Entry:
    problem = f"{file.name} is an archive, not a model: unpack it" if _is_an_archive(file) else ""
    return Entry(_name(file.stem), file, False, problem)


def _folder_entry(folder: Path) -> Entry | None:
    bots = _bots_in(folder)
    if len(bots) > 1:
        names = ", ".join(str(bot.relative_to(folder)) for bot in bots[:3])
        problem = f"cannot tell which is the bot, among {names}: leave one, as {MAIN_FILES[0]}"
        return Entry(_name(folder.name), folder, True, problem)
    return Entry(_name(folder.name), bots[0], True) if bots else None


def _bots_in(folder: Path, depth: int = 1) -> list[Path]:
    """The best candidates: by their name, else by their content, else from the folders below."""
    items = _items(folder)
    if main := _main_file(items):
        return [main]
    for kind in _KINDS:
        if bots := [item for item in items if _kind(item) == kind and _is_a_bot(item)]:
            return bots
    below = [item for item in items if item.is_dir() and depth < _MAX_DEPTH]
    return [bot for item in below for bot in _bots_in(item, depth + 1)]


def _has_other_entries(items: Collection[Path]) -> bool:
    """Whether this is a class's folder in which somebody has handed in a plain ``bot.py``."""
    sources = _Sources(items)
    return any(
        _main_file(_items(item)) if item.is_dir() else _is_a_bot(item)
        for item in items
        if item.name.lower() not in MAIN_FILES and not sources.use(item)
    )


def _main_file(items: Collection[Path]) -> Path | None:
    files = {item.name.lower(): item for item in items if item.is_file()}
    return next((files[name] for name in MAIN_FILES if name in files), None)


def _items(folder: Path) -> list[Path]:
    return sorted(item for item in folder.iterdir() if not _LITTER.fullmatch(item.name))


def _kind(file: Path) -> str:
    return file.suffix.lower()


def _is_a_bot(file: Path) -> bool:
    if _kind(file) == ".py":
        return _OFFERS_A_BOT.search(_source(file)) is not None
    return _kind(file) in _MARKS and _MARKS[_kind(file)] in _members(file)


def _is_an_archive(file: Path) -> bool:
    members = _members(file) if _kind(file) == ".zip" else []
    return bool(members) and set(_MARKS.values()).isdisjoint(members)


def _source(file: Path) -> str:
    try:
        if file.is_file():
            with file.open(encoding="utf-8-sig", errors="replace") as source:
                return source.read(_MAX_SOURCE)
    except OSError:  # Loading it will tell its author why.
        pass
    return ""


def _members(file: Path) -> list[str]:
    try:
        if file.is_file():
            with zipfile.ZipFile(file) as archive:
                return archive.namelist()
    except (OSError, zipfile.BadZipFile, ValueError, NotImplementedError):
        pass
    return []


def _name(text: str) -> str:
    return escape_controls(unicodedata.normalize("NFC", text))  # macOS stores accents apart.


def _told_apart(entries: list[Entry], taken: Collection[str]) -> list[Entry]:
    """Namesakes keep their suffixes, or get a number."""
    counts = collections.Counter([*taken, *(entry.name for entry in entries)])
    used, named = set(counts), []
    for entry in entries:
        name = entry.name
        if counts[name] > 1:
            name += "/" if entry.has_own_folder else entry.file.suffix
            stem, number = name, 1
            while name in used:
                name = f"{stem} ({(number := number + 1)})"
            used.add(name)
        named.append(entry._replace(name=name))
    return named
