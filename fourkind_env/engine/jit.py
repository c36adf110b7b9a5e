"""Compiling the engine with numba, and keeping the machine code between runs.

numba's own cache misses edits to a callee in another file, raises when it has no writable folder
and crashes on a truncated file. This one is keyed on all engine sources, checks what it reads, and
on any trouble simply compiles.
"""

import contextlib
import functools
import hashlib
import logging
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import serialize
from numba.core.compiler import CompileResult
from numba.misc.appdirs import AppDirs

from ..support.files import write_atomically

Function = TypeVar("Function", bound=Callable[..., Any])

_ENGINE = Path(__file__).parent
_CHECKSUM_SIZE = hashlib.sha256().digest_size
# The engine never allocates, so it can do without numba's reference counting (_nrt).
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def compiled(function: Function) -> Function:
    """Compile a function that only other compiled functions call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """As ``compiled``, for a function too small or too hot to be worth a call."""
    decorate = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)
    return cast(Function, decorate(function))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = _Cache(function.__name__)
    return cast(Function, dispatcher)


class _Cache:
    """The files of one kernel, behind the interface that numba's dispatcher calls."""

    cache_path = None

    def __init__(self, name: str) -> None:
        self._name = name

    def load_overload(self, signature: Any, context: Any) -> Any:
        name = self._file_name(signature, context.codegen())
        for folder in _folders():
            with contextlib.suppress(OSError):
                content = (folder / name).read_bytes()
                checksum, code = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
                if checksum == hashlib.sha256(code).digest():
                    return CompileResult._rebuild(context, *pickle.loads(code))
        _announce_compiling()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        name = self._file_name(signature, result.codegen)
        code = serialize.dumps(result._reduce())
        for folder in _folders():
            with contextlib.suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                write_atomically(folder / name, hashlib.sha256(code).digest() + code)
                for other in folder.glob("*.kernel"):
                    if not other.name.startswith(_sources_digest()):
                        other.unlink()
                return

    def _file_name(self, signature: Any, codegen: Any) -> str:
        tools = (numba.__version__, sys.version, codegen.magic_tuple(), numba.config.BOUNDSCHECK)
        return f"{_sources_digest()}-{self._name}-{_digest(repr((signature, tools)))}.kernel"


def _folders() -> list[Path]:
    """Where cache files may be, in order of preference."""
    this_install = f"fourkind-{_digest(str(_ENGINE))}"
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR, this_install)]
    user_cache = AppDirs(appname="numba", appauthor=False).user_cache_dir
    return [_ENGINE / "__pycache__", Path(user_cache, this_install)]


@functools.cache
def _sources_digest() -> str:
    sources = [*sorted(_ENGINE.glob("*.py")), _ENGINE.parent / "layout.py"]
    return _digest(repr([source.read_bytes() for source in sources]))


def _digest(text: str) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:12]


@functools.cache
def _announce_compiling() -> None:
    logging.getLogger("fourkind").info("Compiling the game engine; later starts will be quick.")
