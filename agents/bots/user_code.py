"""Making a bot from a user's Python code, whose modules are kept apart. This needs no numba."""

import contextlib
import copy
import functools
import importlib
import importlib.util
import inspect
import os
import pickle
import secrets
import sys
import threading
from collections.abc import Callable, Iterator
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import cloudpickle

from fourkind_env.batch.agent import Agent, is_agent, name_of
from fourkind_env.support.errors import (
    InputError,
    catch_user_errors,
    is_fourkind_module,
    is_library_file,
)
from fourkind_env.support.text import join_words, quoted

from .entry_files import NO_BOT_IN_CODE, starter_classes

# Importing from users' folders, so that two folders may each have a `bot.py` or a `net.py`.
#
# The first folder imports as in any program. A later one is *isolated*: its modules are in
# `sys.modules` only while its code runs, so its lazy imports and its pickles find them too.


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


# A bot that a user's function makes.


def make_bot(
    name: str, folder: Path | None, make: Callable[[], object], seed: int | None, for_table: bool
) -> Agent:
    """The bot that ``make`` imports and returns, within the folder's import scope.

    One that is ``for_table`` can be pickled for a process that has not loaded that folder.
    """
    scope = scope_of(folder)
    with (
        scope.activate(),
        catch_user_errors(lambda text: InputError(f"cannot make the bot '{name}': {text}")),
    ):
        made = make()
    if is_sb3_model(made):
        from .sb3 import ModelAgent

        with scope.activate():
            made = ModelAgent(made, type(made).__name__, seed, None)
    if not is_agent(made):
        raise InputError(f"'{name}' returned {quoted(made)}, which has no act(observations, masks)")
    is_users = not is_fourkind_module(type(made).__module__)
    if (is_users or getattr(made, "holds_user_code", False)) and (for_table or scope.is_isolated):
        return IsolatedAgent(made, scope)
    return made


def import_from(folder: Path | None, name: str) -> ModuleType:
    """The module of this name, which must lie in the folder if there is one."""
    module = importlib.import_module(name)
    if folder and not comes_from(module, folder):
        raise ImportError(f"'{name}' is not in {folder}, or is also the name of another module")
    return module


def call_factory(make: Callable[..., object], seed: int | None) -> object:
    """What a factory returns. It gets a whole number if it has a parameter ``seed``."""
    seed = secrets.randbits(31) if seed is None else seed
    return make(seed=seed) if "seed" in inspect.signature(make).parameters else make()


def is_sb3_model(thing: object) -> bool:
    base = sys.modules.get("stable_baselines3.common.base_class")  # Without it there can be none.
    return base is not None and isinstance(thing, base.BaseAlgorithm)


class IsolatedAgent:
    """A proxy for a bot, which calls, copies and pickles it in its folder's import scope."""

    def __init__(self, agent: Any, scope: ImportScope) -> None:
        # Protocols look for `act` without asking __getattr__.
        vars(self).update(wrapped=agent, _scope=scope, act=_wrap_in_scope(scope, agent.act))

    def __getattr__(self, name: str) -> Any:
        value = name_of(self.wrapped) if name == "name" else getattr(self.wrapped, name)
        return _wrap_in_scope(self._scope, value) if inspect.isroutine(value) else value

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self.wrapped, name, value)

    def __deepcopy__(self, memo: dict[int, Any]) -> "IsolatedAgent":
        with self._scope.activate():
            return IsolatedAgent(copy.deepcopy(self.wrapped, memo), self._scope)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._scope, self._scope.dumps(self.wrapped))


def unwrapped(agent: Any) -> Any:
    """The Agent itself, if it is isolated."""
    return agent.wrapped if isinstance(agent, IsolatedAgent) else agent


def _unpickle(scope: ImportScope, content: bytes) -> IsolatedAgent:
    return IsolatedAgent(scope.loads(content), scope)


def _wrap_in_scope(scope: ImportScope, method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method, updated=())
    def call(*arguments: Any, **keywords: Any) -> Any:
        with scope.activate():
            return method(*arguments, **keywords)

    return call


# A Python file, run as it runs at its author's, and the bot in it.


BUILT_IN_EVENT = "fourkind.built_in"  # by which an audit hook hears that one is loaded
# What multiprocessing calls the main script in a child, which it then finds by its path.
_SCRIPT = "__mp_main__"


class NoBot(InputError):
    """The file is valid Python, but does not offer exactly one bot."""


class MadeEntry(NamedTuple):
    bot: Any  # an Agent, or a live Stable-Baselines3 model
    class_name: str
    other_classes: list[str]  # that could have played


def make_entry(file: Path, seed: int | None) -> MadeEntry:
    """Import a Python file in its own folder, which must be on ``sys.path``, and make its bot."""
    with import_as_main(file) as module:
        return make_module_bot(module, seed)


@contextlib.contextmanager
def import_as_main(file: Path) -> Iterator[ModuleType]:
    """Import a file. Within the block its folder is the current one, and it is ``__main__``.

    So it finds its data, the classes in its pickles and the functions for its process pools, as
    under ``python FILE``. Its ``if __name__ == "__main__"`` part is not run.
    """
    file = file.absolute()
    name = file.stem if _is_importable(file) else _SCRIPT
    loader = SourceFileLoader(name, str(file))
    # As a package it can say `from . import helper`. The file itself comes first, because import
    # isolation takes a package to lie in the folder above its first place.
    places = [str(file), str(file.parent)]
    spec = importlib.util.spec_from_file_location(
        name, file, loader=loader, submodule_search_locations=places
    )
    assert spec is not None
    module = importlib.util.module_from_spec(spec)
    if name == _SCRIPT:
        module.__spec__ = None
    replaced = {
        alias: sys.modules.get(alias, sys.modules["__main__"]) for alias in ("__main__", _SCRIPT)
    }
    sys.modules.update(dict.fromkeys([name, *replaced], module))
    try:
        with contextlib.chdir(file.parent):
            # Not from a cached .pyc, which misses an edit within the same second.
            exec(loader.source_to_code(file.read_bytes(), str(file)), vars(module))
            yield module
    finally:
        sys.modules.update(replaced)
        for submodule in [key for key in sys.modules if key.startswith(f"{_SCRIPT}.")]:
            del sys.modules[submodule]


def make_module_bot(module: ModuleType, seed: int | None) -> MadeEntry:
    """Call a module's ``make``, or else its one class with ``act``."""
    file_name = Path(module.__file__ or "").name
    make: Callable[..., object] | None = getattr(module, "make", None)
    others: list[str] = []
    if not callable(make) or (inspect.isroutine(make) and _is_from_a_library(make)):
        make, others = _choose_class(module, file_name)
    bot = call_factory(make, seed)
    if not is_sb3_model(bot) and not is_agent(bot):
        raise NoBot(f"make() in {file_name} returned {quoted(bot)}, which is no object with act()")
    return MadeEntry(bot, type(bot).__name__, others)


def _choose_class(module: ModuleType, file_name: str) -> tuple[type, list[str]]:
    """The class that plays, and the names of the others with ``act``.

    The starter's unchanged class gives way to any other, an imported class to the file's own, and
    a base to its subclass. But a base called ``Bot`` is as likely as its subclass, which may be
    only a sparring partner.
    """
    with_act = {it for it in vars(module).values() if isinstance(it, type) and hasattr(it, "act")}
    own = {it for it in with_act if it.__module__ == module.__name__}
    found = own | {it for it in with_act if not _is_from_a_library(it)}
    if not found:
        raise NoBot(f"{file_name} {NO_BOT_IN_CODE}")
    classes = {it for it in found if not _is_the_starters(it)} or found
    classes = classes & own or classes
    bases = {base for it in classes for base in it.__mro__[1:]}
    classes -= {base for base in bases if base.__name__ != "Bot" or inspect.isabstract(base)}
    if len(classes) > 1:
        names = join_words(sorted(it.__name__ for it in classes))
        raise NoBot(
            f"{file_name} has the classes {names}: add a function make() that returns the bot"
        )
    return next(iter(classes)), sorted(it.__name__ for it in found - classes)


def _is_importable(file: Path) -> bool:
    """Whether importing the file's name gives this very file, in any process."""
    try:
        spec = None if "." in file.stem else importlib.util.find_spec(file.stem)
        return bool(spec and spec.origin and file.samefile(spec.origin))
    except (ValueError, OSError):  # The name is that of a module without a spec or a file.
        return False


def _file_of(thing: object) -> str | None:
    return getattr(sys.modules.get(getattr(thing, "__module__", "")), "__file__", None)


def _is_the_starters(bot_class: type) -> bool:
    return bot_class.__name__ in starter_classes(Path(_file_of(bot_class) or ""))


def _is_from_a_library(thing: object) -> bool:
    file = _file_of(thing)
    return file is None or is_library_file(file) or is_fourkind_module(thing.__module__)
