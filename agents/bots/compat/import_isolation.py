"""Importing from users' folders, so that two folders may each have a ``bot.py`` or a ``net.py``.

The first folder imports as in any program. A later one is kept *apart*: its modules are in
``sys.modules`` only while its code runs, so its lazy imports and its pickles find them too.
"""

import contextlib
import functools
import importlib
import os
import pickle
import sys
import threading
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from fourkind_env.support.user_code import is_fourkind_module, is_library_file

_lock = threading.RLock()
_homes: dict[str, "Home"] = {}
_swapped_in: "Home | None" = None


class Home:
    """A folder of modules. With none, it stands for those that are found anyway."""

    def __init__(self, folder: str | None) -> None:
        self.folder = folder
        self.is_apart = False
        self._path: list[str] = []  # what is on sys.path for its sake, or by its code's doing
        self._names: set[str] = set()
        self._modules: dict[str, ModuleType] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return home_at, (self.folder,)

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        """Its modules are the ones that an import or a pickle finds."""
        with contextlib.ExitStack() as stack:
            if self.folder and any(home.is_apart for home in list(_homes.values())):
                stack.enter_context(_swapped(self if self.is_apart else None))
            before = set(sys.path)
            yield
            self._path += (_real(entry) for entry in sys.path if entry not in before)

    def packed(self, value: object) -> bytes:
        with self.entered():
            return bytes(cloudpickle.dumps(value))

    def unpacked(self, content: bytes) -> Any:
        with self.entered():
            return pickle.loads(content)

    def _open(self, folder: str, first: bool) -> None:
        self._names = _importable_in(folder)
        is_on_path = folder in map(_real, sys.path)
        clashes = any(_is_users(name, _root_found(name), but=folder) for name in self._names)
        self.is_apart |= clashes or (bool(_lent_to_others(self)) and not is_on_path)
        if (self.is_apart or not is_on_path) and folder not in self._path:
            self._path.insert(0, folder)
        if not self.is_apart and not is_on_path:
            sys.path.insert(0 if first else len(sys.path), folder)

    def _swap_in(self) -> None:
        lent = _lent_to_others(self) - {_real(os.curdir), *self._path}
        self._hidden = _taken_out(
            name
            for name, root in _users_modules()
            if root in lent
            or name in self._modules
            or (name in self._names and root != self.folder)
        )
        self._present, self._path_outside = set(sys.modules), list(sys.path)
        sys.modules.update(self._modules)
        sys.path[:] = self._path + [entry for entry in sys.path if _real(entry) not in lent]

    def _swap_out(self) -> None:
        self._modules = _taken_out(
            name
            for name, root in _users_modules()
            if name in self._hidden or (root in self._path and name not in self._present)
        )
        sys.modules.update(self._hidden)
        sys.path[:] = self._path_outside


def home_at(folder: Path | str | None, first: bool = True) -> Home:
    """``first`` is whether its modules come before installed ones of the same name."""
    with _swapped(None):
        importlib.invalidate_caches()
        if folder is None:
            return Home(None)
        real = _real(os.fspath(folder))
        home = _homes.setdefault(real, Home(real))
        home._open(real, first)
        return home


def look_in_current_folder() -> None:
    """An installed command does not."""
    if _real(os.curdir) not in map(_real, sys.path):
        sys.path.append(str(Path.cwd()))


def is_local(package: str) -> bool:
    """Whether the name would mean a module in the current folder, had no other bot been loaded."""
    here = _real(os.curdir)
    if package == "__main__" or PathFinder.find_spec(package, [here]) is None:
        return False
    with _swapped(None):
        root = _root_found(package)
    return root in (here, *_lent_to_others(None)) if root else package not in sys.modules


def comes_from(module: ModuleType, folder: Path) -> bool:
    root = _root_of(module.__spec__)
    return root is not None and Path(root).is_relative_to(folder)


@contextlib.contextmanager
def _swapped(home: Home | None) -> Iterator[None]:
    with _lock:
        before = _swapped_in
        _swap_to(home)
        try:
            yield
        finally:
            _swap_to(before)


def _swap_to(home: Home | None) -> None:
    global _swapped_in
    if home is not _swapped_in:
        if _swapped_in:
            _swapped_in._swap_out()
        _swapped_in = home
        if home:
            home._swap_in()


def _lent_to_others(home: Home | None) -> set[str]:
    """The folders that are on ``sys.path`` for good, only because other bots were loaded."""
    others = [other for other in _homes.values() if other is not home and not other.is_apart]
    return {entry for other in others for entry in other._path}


def _taken_out(packages: Iterator[str]) -> dict[str, ModuleType]:
    tops = set(packages)
    names = [name for name in list(sys.modules) if name.partition(".")[0] in tops] if tops else []
    return {name: sys.modules.pop(name) for name in names}


def _importable_in(folder: str) -> set[str]:
    with contextlib.suppress(OSError):
        stems = [path.stem for path in Path(folder).iterdir() if path.suffix in (".py", "")]
        return {stem for stem in stems if stem.isidentifier() and not stem.startswith("__")}
    return set()


def _users_modules() -> Iterator[tuple[str, str | None]]:
    """The top-level modules that are neither Python's, nor installed, nor ours, and their roots."""
    for name, module in list(sys.modules.items()):
        if "." not in name and name not in sys.stdlib_module_names:
            root = _root_of(getattr(module, "__spec__", None))
            if _is_users(name, root):
                yield name, root


@functools.cache
def _is_users(name: str, root: str | None, but: str | None = None) -> bool:
    if root is None or root == but or name == "__main__":
        return False
    return not is_fourkind_module(name) and not is_library_file(root)


def _root_found(name: str) -> str | None:
    """That of the module which importing this name gives now."""
    if name in sys.modules:
        return _root_of(getattr(sys.modules[name], "__spec__", None))
    spec = PathFinder.find_spec(name)
    return _root_of(spec) if spec and spec.has_location else None  # Any folder is a namespace.


def _root_of(spec: Any) -> str | None:
    """The folder in which a module or a package was found."""
    places = list(getattr(spec, "submodule_search_locations", None) or ())
    places += [spec.origin] if getattr(spec, "has_location", False) else []
    return _real(os.path.dirname(places[0])) if places else None  # noqa: PTH120 (for speed)


def _real(path: str) -> str:
    return _resolved(path) if os.path.isabs(path) else os.path.realpath(path)  # noqa: PTH117


_resolved = functools.cache(os.path.realpath)
