"""The files that a bot of Python code consists of. Nothing here runs any of that code.

The rule: a bot is its Python file, and every file that it names for anything but writing, directly
or through another such file. A name that is put together as it runs stands for all that fit it.
"""

import ast
import functools
import glob
import hashlib
import os
import re
import sys
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from fourkind_env.support.errors import InputError

from .entry_files import is_ignored, read_source
from .sb3 import statistics_beside

MAX_HELD_BYTES = 256 << 20  # of one file. Of a larger one, only the digest is kept.

_IMPORT = re.compile(r"^[ \t]*(?:from|import)[ \t]+(.+)", re.MULTILINE)
_PART_OF_A_PATH = re.compile(r"""(?<=["'/\\])[^"'/\\\n:]+(?=["'/\\])""")
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%[\d.]*[dsif]|^(?=\.\w+$)")  # or a bare suffix
_WRITES = re.compile(r"write.*|save.*|dump|touch|basicConfig|.*FileHandler|to_csv")
_BUILDS_A_PATH = re.compile(r".*Path|join.*|with_.*|resolve|absolute|abspath|dirname|str|format")
_LISTS_A_FOLDER = re.compile(r"listdir|iterdir|scandir|walk")
_MAX_DEPTH = 5  # of folders; a link may lead in a circle
_MAX_SETTINGS_BYTES = 64 << 10  # of a data file that may name further ones


class CodeFiles:
    """A bot's files as they are now. ``folder`` is where its imports and its data are found.

    Attributes:
        digests: By file, with the main one first.
    """

    def __init__(self, main: Path, folder: Path) -> None:
        self._folder, self.digests = folder, dict[Path, bytes]()
        self._contents: dict[Path, bytes] = {}  # by the path from the folder
        try:
            for file in files_used_by(main, folder):
                if file.is_relative_to(folder) and file.stat().st_size <= MAX_HELD_BYTES:
                    content = self._contents[file.relative_to(folder)] = file.read_bytes()
                    self.digests[file] = hashlib.sha256(content).digest()
                else:
                    self.digests[file] = sha256_of(file)
        except OSError as error:
            raise InputError(f"cannot read {error.filename}: {error.strerror}") from error

    def digest_of(self, file: Path) -> bytes:
        return self.digests.get(file) or sha256_of(file)

    def folder_as_read(self) -> Path:
        """The bot's own folder, or a copy of its files if one of them has changed since."""
        for file, digest in self.digests.items():
            if not file.is_file() or sha256_of(file) != digest:
                break
        else:
            return self._folder
        if len(self._contents) < len(self.digests):
            raise InputError(f"{file} has changed since its bot was read, so start again")
        warnings.warn(f"{file} has changed, so its bot plays from a copy as it was", stacklevel=1)
        return Path(_restore(tuple(self._contents.items())).name).resolve()


def files_used_by(main: Path, folder: Path) -> list[Path]:
    """The main file, and those that it names. Fingerprints depend on their order."""
    names = _Names(main.relative_to(folder).parts)
    used = _follow(main, folder, names.add)
    whole = (folder / f"{path}{end}" for path in names.paths for end in ("", ".zip", "/policy.npz"))
    elsewhere = {Path(os.path.normpath(file)) for file in whole if _has_content(file)}
    return used + sorted(elsewhere - set(used))


def statistics_files(model: Path) -> list[Path]:
    """The files beside a Stable-Baselines3 model that it plays with."""
    return [file.path for file in statistics_beside(model)]


def names_used_by(file: Path) -> set[str]:
    """The names of the files and folders that a Python file may import or open."""
    source = read_source(file)
    return _imported_by(source) | set(_PART_OF_A_PATH.findall(source))


def files_in_earlier_fingerprints(main: Path) -> list[Path]:
    """The files of which release 9a82c13 made a fingerprint. Runs, records and studies store it."""
    names: set[str] = set()

    def add(files: list[Path]) -> set[str]:
        names.update(*(names_used_by(file) for file in files if file.suffix.lower() == ".py"))
        return {name for name in names if "*" not in name}

    suffixes = (".py", ".npz", ".npy", ".zip", ".pt", ".pth", ".pkl", ".onnx", ".safetensors")
    return [file for file in _follow(main, main.parent, add) if file.suffix.lower() in suffixes]


class _Names:
    """The names in a bot's files, with ``*`` for each part that is only known as it runs.

    Attributes:
        paths: Those that lead through folders, whole.
    """

    def __init__(self, known: Iterable[str]) -> None:
        self.paths: set[str] = set()
        self._plain = set(known)
        # Texts, and variables as "$name": by what is done with them, or by where they are put.
        self._read, self._written = set[str](), set[str]()
        self._assigned: dict[str, set[str]] = defaultdict(set)

    def add(self, files: list[Path]) -> set[str]:
        """Look through more files, and return all the names so far."""
        for file in files:
            if file.suffix.lower() == ".py":
                self._add_code(read_source(file))
            elif file.stat().st_size <= _MAX_SETTINGS_BYTES and "\0" not in (
                text := read_source(file)
            ):
                self._plain.update(re.findall(r"[\w.-]*[a-df-zA-Z][\w.-]*", text))  # no numbers
        texts = self._not_only_written()
        self.paths = {text for text in texts if re.search(r"[/\\]\w", text)}
        parts = {part for text in texts for part in re.split(r"[/\\]", text)}
        return self._plain | {part for part in parts if re.search(r"[^\W_]", part)}

    def _add_code(self, source: str) -> None:
        self._plain |= _imported_by(source)
        try:
            with warnings.catch_warnings(action="ignore"):  # They are for whoever runs the file.
                self._visit(ast.parse(source), self._read)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            self._plain.update(_PART_OF_A_PATH.findall(source))

    def _visit(self, node: ast.AST, uses: set[str]) -> None:
        match node:
            case ast.Assign([ast.Name(name) | ast.Attribute(attr=name)], value):
                return self._visit(value, self._assigned[f"${name}"])
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
                uses = self._uses_in(node, name, uses)
            case ast.Name(name) | ast.Attribute(attr=name):
                uses.add(f"${name}")
            case ast.Constant(str(text)):
                uses.add(_PLACEHOLDER.sub("*", text))
            case ast.JoinedStr(parts):
                texts = (part.value if isinstance(part, ast.Constant) else "*" for part in parts)
                uses.add("".join(map(str, texts)))
            case ast.BinOp(ast.Constant(str(text)), ast.Add()):
                uses.add(f"{text}*")
        for child in ast.iter_child_nodes(node):
            if not (isinstance(node, ast.JoinedStr) and isinstance(child, ast.Constant)):
                self._visit(child, uses)
        return None

    def _uses_in(self, call: ast.Call, function: str, outer: set[str]) -> set[str]:
        arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
        texts = [str(each.value) for each in arguments if isinstance(each, ast.Constant)]
        if _LISTS_A_FOLDER.fullmatch(function) or (function.endswith("glob") and "*" in texts):
            self._plain.add("*")
        opens_to_write = function == "open" and any(re.fullmatch("[wax][bt]?", it) for it in texts)
        if opens_to_write or _WRITES.fullmatch(function):
            return self._written
        return outer if _BUILDS_A_PATH.fullmatch(function) else self._read

    def _not_only_written(self) -> set[str]:
        passed_on = {use for uses in self._assigned.values() for use in uses}
        unused = self._assigned.keys() - self._written - passed_on
        found, new = set[str](), self._read | unused
        while new:
            found |= new
            new = {use for name in new for use in self._assigned.get(name, ())} - found
        return {text for text in found if not text.startswith("$")}


def _imported_by(source: str) -> set[str]:
    modules = set(re.findall(r"\w+", " ".join(_IMPORT.findall(source))))
    modules -= sys.stdlib_module_names  # A classmate may have handed in random.py.
    return modules | {f"{module}.py" for module in modules}


def _follow(main: Path, folder: Path, names_with: Callable[[list[Path]], set[str]]) -> list[Path]:
    """The main file, then the files that it names, then those that they name, and so on."""
    used = new = [main]
    while new:
        new = sorted(set(_files_named(folder, names_with(new), _MAX_DEPTH)) - set(used))
        used = used + new
    return used


def _files_named(folder: Path, names: set[str], depth: int) -> Iterator[Path]:
    """The files that a path of these names leads to. Only a ``*`` has a large folder listed."""
    wanted = names - {os.curdir, os.pardir}
    if "*" in wanted and any(os.path.isdir(folder / name) for name in wanted):  # noqa: PTH112
        wanted.remove("*")  # Code that names a folder and lists one lists that one.
    for name in wanted:
        paths = [folder / name, folder / f"{name}.zip"]  # As in SB3, that may be left out.
        if "*" in name and "\0" not in name:
            matches = glob.iglob(name, root_dir=folder)  # noqa: PTH207 (pathlib's refuses "a**")
            paths = [folder / match for match in matches if not is_ignored(folder / match)]
        yield from filter(os.path.isfile, paths)  # pathlib's raises on a long name.
        for inner in filter(os.path.isdir, paths if depth else ()):
            implied = {"__init__.py", "policy.npz"}  # by a package and by a run
            yield from _files_named(inner, names | implied, depth - 1)


def _has_content(file: Path) -> bool:
    """The system's own files, such as those in /proc, have no size."""
    return os.path.isfile(file) and file.stat().st_size > 0  # noqa: PTH113


def sha256_of(file: Path) -> bytes:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").digest()


@functools.cache
def _restore(contents: tuple[tuple[Path, bytes], ...]) -> tempfile.TemporaryDirectory[str]:
    """A folder with these files, which lasts as long as the process."""
    folder = tempfile.TemporaryDirectory(prefix="fourkind-bot-")
    for name, content in contents:
        Path(folder.name, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder.name, name).write_bytes(content)
    return folder
