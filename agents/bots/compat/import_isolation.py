"""Importing from users' folders, so that two folders may each have a ``bot.py`` or a ``net.py``.

The first folder imports as in any program. A later one is *isolated*: its modules are in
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

from fourkind_env.support.errors import is_fourkind_module, is_library_file

_lock = threading.RLock()
_scopes: dict[str, "ImportScope"] = {}
_active: "ImportScope | None" = None


class ImportScope:
    """The modules of one folder. Without a folder, it stands for those that are found anyway."""

    def __init__(self, folder: str | None) -> None:
        self.folder = folder
        self.is_isolated = False
        self._path: list[str] = []  # what is on sys.path for its sake, or by its code's doing
        self._names: set[str] = set()
        self._modules: dict[str, ModuleType] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return scope_of, (self.folder,)

    @contextlib.contextmanager
    def activate(self) -> Iterator[None]:
        """Within the block, an import or a pickle finds this folder's modules."""
        with contextlib.ExitStack() as stack:
            if self.folder and any(scope.is_isolated for scope in list(_scopes.values())):
                stack.enter_context(_activate(self if self.is_isolated else None))
            before = set(sys.path)
            yield
            self._path += (_real_path(entry) for entry in sys.path if entry not in before)

    def dumps(self, value: object) -> bytes:
        """A pickle of a value whose classes are among this folder's modules."""
        with self.activate():
            return bytes(cloudpickle.dumps(value))

    def loads(self, content: bytes) -> Any:
        with self.activate():
            return pickle.loads(content)

    def _open(self, folder: str, first: bool) -> None:
        """Put the folder on ``sys.path``, or isolate it if it could clash with another."""
        self._names = _module_names_in(folder)
        is_on_path = folder in map(_real_path, sys.path)
        clashes = any(
            _is_user_module(name, _root_on_import(name), but=folder) for name in self._names
        )
        self.is_isolated |= clashes or (bool(_paths_of_others(self)) and not is_on_path)
        if (self.is_isolated or not is_on_path) and folder not in self._path:
            self._path.insert(0, folder)
        if not self.is_isolated and not is_on_path:
            sys.path.insert(0 if first else len(sys.path), folder)

    def _swap_in(self) -> None:
        """Hide other folders' modules and paths, and put this one's in their place."""
        foreign = _paths_of_others(self) - {_real_path(os.curdir), *self._path}
        self._hidden = _remove_modules(
            name
            for name, root in _user_modules()
            if root in foreign
            or name in self._modules
            or (name in self._names and root != self.folder)
        )
        self._present, self._path_outside = set(sys.modules), list(sys.path)
        sys.modules.update(self._modules)
        sys.path[:] = self._path + [entry for entry in sys.path if _real_path(entry) not in foreign]

    def _swap_out(self) -> None:
        """Undo ``_swap_in``, and keep the modules that were imported meanwhile."""
        self._modules = _remove_modules(
            name
            for name, root in _user_modules()
            if name in self._hidden or (root in self._path and name not in self._present)
        )
        sys.modules.update(self._hidden)
        sys.path[:] = self._path_outside


def scope_of(folder: Path | str | None, first: bool = True) -> ImportScope:
    """The folder's scope. With ``first``, its modules come before installed ones of a name."""
    with _activate(None):
        importlib.invalidate_caches()
        if folder is None:
            return ImportScope(None)
        real = _real_path(os.fspath(folder))
        scope = _scopes.setdefault(real, ImportScope(real))
        scope._open(real, first)
        return scope


def add_current_folder_to_path() -> None:
    """Let imports find modules there, as under ``python -m``. An installed command does not."""
    if _real_path(os.curdir) not in map(_real_path, sys.path):
        sys.path.append(str(Path.cwd()))


def is_local(package: str) -> bool:
    """Whether the name would mean a module in the current folder, had no other bot been loaded."""
    here = _real_path(os.curdir)
    if package == "__main__" or PathFinder.find_spec(package, [here]) is None:
        return False
    with _activate(None):
        root = _root_on_import(package)
    return root in (here, *_paths_of_others(None)) if root else package not in sys.modules


def comes_from(module: ModuleType, folder: Path) -> bool:
    """Whether the module was found in the folder or below it."""
    root = _root_of(module.__spec__)
    return root is not None and Path(root).is_relative_to(folder)


@contextlib.contextmanager
def _activate(scope: ImportScope | None) -> Iterator[None]:
    with _lock:
        before = _active
        _swap_to(scope)
        try:
            yield
        finally:
            _swap_to(before)


def _swap_to(scope: ImportScope | None) -> None:
    global _active
    if scope is not _active:
        if _active:
            _active._swap_out()
        _active = scope
        if scope:
            scope._swap_in()


def _paths_of_others(scope: ImportScope | None) -> set[str]:
    """The folders that are on ``sys.path`` for good, only because other bots were loaded."""
    others = [other for other in _scopes.values() if other is not scope and not other.is_isolated]
    return {entry for other in others for entry in other._path}


def _remove_modules(packages: Iterator[str]) -> dict[str, ModuleType]:
    """Take these packages and their submodules out of ``sys.modules``, and return them."""
    tops = set(packages)
    names = [name for name in list(sys.modules) if name.partition(".")[0] in tops] if tops else []
    return {name: sys.modules.pop(name) for name in names}


def _module_names_in(folder: str) -> set[str]:
    with contextlib.suppress(OSError):
        stems = [path.stem for path in Path(folder).iterdir() if path.suffix in (".py", "")]
        return {stem for stem in stems if stem.isidentifier() and not stem.startswith("__")}
    return set()


def _user_modules() -> Iterator[tuple[str, str | None]]:
    """The top-level modules that are neither Python's, nor installed, nor ours, and their roots."""
    for name, module in list(sys.modules.items()):
        if "." not in name and name not in sys.stdlib_module_names:
            root = _root_of(getattr(module, "__spec__", None))
            if _is_user_module(name, root):
                yield name, root


@functools.cache
def _is_user_module(name: str, root: str | None, but: str | None = None) -> bool:
    if root is None or root == but or name == "__main__":
        return False
    return not is_fourkind_module(name) and not is_library_file(root)


def _root_on_import(name: str) -> str | None:
    """The folder of the module that importing this name would give now."""
    if name in sys.modules:
        return _root_of(getattr(sys.modules[name], "__spec__", None))
    spec = PathFinder.find_spec(name)
    return _root_of(spec) if spec and spec.has_location else None  # Any folder is a namespace.


def _root_of(spec: Any) -> str | None:
    """The folder in which a module or a package was found."""
    places = list(getattr(spec, "submodule_search_locations", None) or ())
    places += [spec.origin] if getattr(spec, "has_location", False) else []
    return _real_path(os.path.dirname(places[0])) if places else None  # noqa: PTH120 (for speed)


def _real_path(path: str) -> str:
    return _resolved(path) if os.path.isabs(path) else os.path.realpath(path)  # noqa: PTH117


_resolved = functools.cache(os.path.realpath)
