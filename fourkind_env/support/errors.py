"""Our errors, and those of a user's code."""

import contextlib
import importlib.util
import operator
import sysconfig
import threading
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FrameType
from typing import Any

from .text import quoted


class InputError(ValueError):
    """An argument, an answer or a file is wrong. The message names the cause in one line."""


class IllegalMove(InputError):
    """The rules forbid this move now. The game is as it was."""


class AgentError(RuntimeError):
    """A bot raised an error or did not answer with a legal move. The message names the bot."""


class MissingExtra(ImportError):
    """An optional part of fourkind is not installed."""


def whole_number(name: str, value: Any, low: int, high: int | None = None) -> int:
    """The value as an int, if it is a whole number from ``low`` to ``high``."""
    try:
        number = None if isinstance(value, bool) else operator.index(value)
    except TypeError:
        number = None
    if number is None or number < low or (high is not None and number > high):
        span = f"of {low} or more" if high is None else f"from {low} to {high:,}"
        shown = quoted(value if number is None else number)
        raise InputError(f"{name} must be a whole number {span}, not {shown}")
    return number


def require_extra(extra: str, *modules: str) -> None:
    """Raise one line with the install command unless all the modules can be imported."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            in_checkout = (Path(__file__).parents[2] / "constraints.txt").exists()
            what = f'-c constraints.txt -e ".[{extra}]"' if in_checkout else f'"fourkind[{extra}]"'
            raise MissingExtra(f"this needs {module}, from the '{extra}' extra: pip install {what}")


def require_pygame() -> None:
    """Raise unless pygame-ce is installed. Upstream pygame lacks what we draw with."""
    require_extra("gui", "pygame")
    if not hasattr(importlib.import_module("pygame"), "IS_CE"):
        raise MissingExtra(
            "this needs pygame-ce in place of pygame: pip uninstall pygame, "
            "then pip install --force-reinstall pygame-ce"
        )


# Calling a user's code, and saying where it went wrong.


_OUR_PACKAGES = ("fourkind_env", "fourkind_agents")
_MAX_MESSAGE = 300  # so that a line which is cut short keeps its file and line
_thread = threading.local()


@contextlib.contextmanager
def catch_user_errors(make_error: Callable[[str], Exception]) -> Iterator[None]:
    """Turn any error in the block, or ``exit()``, into ``make_error`` of its description."""
    before, _thread.in_user_code = in_user_code(), True
    try:
        yield
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:
        raise make_error(describe_error(error)) from error
    finally:
        _thread.in_user_code = before


def in_user_code() -> bool:
    """Whether this thread is inside ``catch_user_errors``."""
    return getattr(_thread, "in_user_code", False)


def describe_error(error: BaseException) -> str:
    """The error's kind and message, and the last line of the user's own on the way to it."""
    places = [(frame.f_code.co_filename, line) for frame, line in _foreign_frames(error)]
    try:
        message = str(error)
    except Exception:
        message = ""
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        message, places = error.msg, [*places, (error.filename, error.lineno)]
    elif isinstance(error, SystemExit):
        message = f"it called exit({'' if error.code is None else repr(error.code)})"
    if len(message) > _MAX_MESSAGE:
        message = message[:_MAX_MESSAGE] + "..."
    text = f"{type(error).__name__}: {message}" if message else type(error).__name__
    own = [(file, line) for file, line in places if not is_library_file(file)]
    # A bot may itself be installed. Then it is the first that we called.
    installed = [(file, line) for file, line in places if not _is_standard_library(file)]
    if not (own or installed):
        return text
    file, line = own[-1] if own else installed[0]
    return f"{text} ({file}, line {line})"


def is_fourkind_module(module: str) -> bool:
    return module.partition(".")[0] in _OUR_PACKAGES


def is_library_file(file: str) -> bool:
    """Whether the file belongs to Python or to an installed package."""
    return _is_standard_library(file) or _is_in_a_package(file)


def _is_standard_library(file: str) -> bool:
    standard = Path(file).is_relative_to(sysconfig.get_path("stdlib"))
    return file.startswith("<frozen") or (standard and not _is_in_a_package(file))


def _is_in_a_package(file: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)


def _foreign_frames(error: BaseException) -> Iterator[tuple[FrameType, int]]:
    for frame, line in traceback.walk_tb(error.__traceback__):
        file = frame.f_code.co_filename
        compiled = file.endswith((".pyx", ".pxd", ".pxi")) or file == "<string>"
        if not compiled and not is_fourkind_module(str(frame.f_globals.get("__name__"))):
            yield frame, line
