"""Calling a user's code, and saying where it went wrong."""

import contextlib
import sysconfig
import threading
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FrameType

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
