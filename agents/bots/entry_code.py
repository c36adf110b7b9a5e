"""Running a student's Python file as it runs at home, and making its bot. This needs no numba."""

import contextlib
import importlib.util
import inspect
import sys
from collections.abc import Callable, Iterator
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from fourkind_env.batch.agent import is_agent
from fourkind_env.support.errors import InputError, is_fourkind_module, is_library_file
from fourkind_env.support.text import join_words, quoted

from .compat.factories import call_factory, is_sb3_model
from .entry_files import NO_BOT_IN_CODE, starter_classes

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
