"""The bot that an entry's Python file offers. This runs in the entry's own process."""

import importlib.util
import inspect
import sys
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

from fourkind_env.support.user_code import is_fourkind_module, is_library_file


class NoBot(Exception):
    """The file is sound Python, but is not what the assignment asks for."""


def imported(file: Path, has_own_folder: bool) -> ModuleType:
    name = file.stem
    if not name.isidentifier() or name in sys.modules or importlib.util.find_spec(name):
        name = "entry"
    # In a folder that it shares, a classmate's random.py must not stand in for Python's.
    sys.path.insert(0 if has_own_folder else len(sys.path), str(file.parent))
    spec = importlib.util.spec_from_file_location(
        name,
        file,
        loader=(loader := SourceFileLoader(name, str(file))),
        submodule_search_locations=[str(file.parent)],  # for `from . import helper`
    )
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


def maker_in(module: ModuleType, file: Path) -> Callable[..., object]:
    """Its function ``make``, or else its one class that has ``act``."""
    make = getattr(module, "make", None)
    if callable(make) and not (inspect.isroutine(make) and _is_a_librarys(make)):
        return make  # type: ignore[no-any-return]
    found = {v for v in vars(module).values() if isinstance(v, type) and hasattr(v, "act")}
    classes = {c for c in found if c.__module__ == module.__name__} or {
        c for c in found if not _is_a_librarys(c)
    }
    classes -= {base for c in classes for base in c.__mro__[1:]}
    if len(classes) == 1:
        return classes.pop()
    if not classes:
        raise NoBot(f"{file} has neither a function make() nor a class with act()")
    names = " and ".join(sorted(c.__name__ for c in classes))
    raise NoBot(f"{file} has the classes {names}: add a function make() that returns the bot")


def _is_a_librarys(thing: object) -> bool:
    name = getattr(thing, "__module__", None) or ""
    file = getattr(sys.modules.get(name), "__file__", None)
    return is_fourkind_module(name) or file is None or is_library_file(file)
