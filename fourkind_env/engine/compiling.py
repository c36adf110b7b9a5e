"""Compiling with numba, and keeping the machine code between runs.

numba's own cache misses edits to a callee in another file, raises when it has no writable folder
and crashes on a truncated file. This one checks what it reads, and on any trouble simply compiles.

All our use of numba's private API is in this file, and is why its version is bounded: the option
``_nrt``, a dispatcher's ``_cache``, and ``_reduce`` and ``_rebuild`` of a compiled result.
"""

import contextlib
import functools
import gc
import hashlib
import logging
import pickle
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import cloudpickle
import numba
import numpy as np
import platformdirs
from llvmlite import binding as llvm
from numba import types
from numba.core import event
from numba.core.compiler import CompileResult
from numba.extending import lower_builtin, type_callable

from ..support.files import write_atomically
from ..support.interrupts import defer_interrupts

Function = TypeVar("Function", bound=Callable[..., Any])

_CHECKSUM_SIZE = hashlib.sha256().digest_size
# Our compiled code never allocates, so it can do without numba's reference counting (_nrt).
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def compiled(function: Function) -> Function:
    """Compile a helper, which only other compiled functions call."""
    return _helper(function, functools.partial(_register, forceinline=False))


def inlined(function: Function) -> Function:
    """Compile a helper that is too small or too hot to be worth a call."""
    return _helper(function, functools.partial(_register, forceinline=True))


def expanded(function: Function) -> Function:
    """Copy a helper into its callers before they are compiled.

    LLVM optimises any other helper alone, and then again in its caller. So this compiles sooner
    than ``inlined`` for a thin helper around large ones, and later for most others.
    """
    return _helper(function, numba.njit(inline="always", **_OPTIONS))


def also_compiled(function: Function) -> Function:
    """Leave a function as it is for Python, and let compiled functions call it too."""
    inlined(function)
    return function


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached, and releases the GIL.

    It may take in code and constants from its own file, the engine and ``layout``.
    """
    if numba.config.DISABLE_JIT:
        return _interpreted(function)
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = _Cache(function, _version_with(function.__code__.co_filename))
    dispatcher.compile = functools.partial(_compile_kernel, dispatcher.compile)
    return cast(Function, dispatcher)


@functools.cache
def _version_with(own_file: str) -> str:
    """The files are read at import, so that a later edit cannot give old code the new name."""
    engine = Path(__file__).parent
    sources = *sorted(engine.glob("*.py")), engine.with_name("layout.py"), Path(own_file)
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:12]


def cached_beside(kernel: Any, key: object, make: Callable[[], bytes]) -> bytes:
    """Other code that is made from a kernel's sources, and is kept as its machine code is."""
    if (code := kernel._cache.read(key)) is None:
        kernel._cache.write(key, code := make())
    return cast(bytes, code)


def compile_apart(function: Callable[..., Any], signature: Any) -> Any:
    """A function's compiled result, with no wrapper for Python, for the sake of its LLVM code."""
    dispatcher = numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)
    _compile_kernel(dispatcher.compile, signature)
    return dispatcher.overloads[signature]


def _helper(function: Function, decorator: Callable[[Function], Function]) -> Function:
    return _interpreted(function) if numba.config.DISABLE_JIT else decorator(function)


def _register(function: Function, forceinline: bool) -> Function:
    """Let compiled code call the function, which is compiled once for all signed integers.

    njit alone would compile it for each width and each constant, and register_jitable for each
    width and each kind of caller.
    """
    dispatcher = numba.njit(no_cpython_wrapper=True, forceinline=forceinline, **_OPTIONS)(function)

    def find_signature(context: Any) -> Any:
        @functools.wraps(function)
        def typer(*arguments: Any) -> Any:
            widened = tuple(map(_widened_type, arguments))
            return context.resolve_function_type(numba.typeof(dispatcher), widened, {})

        return typer

    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_function(numba.typeof(dispatcher), signature)(builder, arguments)

    type_callable(function)(find_signature)
    lower_builtin(function, types.VarArg(types.Any))(call)
    return function


def _widened_type(kind: Any) -> Any:
    return types.int64 if isinstance(kind, types.Integer) and kind.signed else kind


def _interpreted(function: Function) -> Function:
    """The function with numba's arithmetic: narrow integers widen, and wide ones wrap silently."""

    @functools.wraps(function)
    def interpreted(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            return function(*map(_widened, arguments))

    return cast(Function, interpreted)


def _widened(value: Any) -> Any:
    return int(value) if isinstance(value, np.signedinteger) else value


class _WideningRecord(np.record):  # type: ignore[misc]
    def __getattribute__(self, name: str) -> Any:
        return _widened(super().__getattribute__(name))


# The type for a structure's elements, whose fields widen as they are read, compiled or not.
RECORD = _WideningRecord if numba.config.DISABLE_JIT else np.record


class _BetweenPasses(event.Listener):  # type: ignore[misc]
    def __init__(self, call: Callable[[], None]) -> None:
        self._call = call

    def on_start(self, _: Any) -> None:
        self._call()

    def on_end(self, _: Any) -> None:
        pass


def _compile_kernel(compile_for: Callable[[Any], Any], signature: Any) -> Any:
    """Compile or load a kernel. Ctrl-C waits for the end of a pass: LLVM would swallow it."""
    with (
        defer_interrupts() as let_through,
        event.install_listener("numba:run_pass", _BetweenPasses(let_through)),
        pause_garbage_collection(),
    ):
        return compile_for(signature)


@contextlib.contextmanager
def pause_garbage_collection() -> Iterator[None]:
    """Spare the block's many new objects the collector's visits: a tenth of the time, or more."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # These two make all objects old, and look at none.
            gc.freeze()
            gc.unfreeze()
        if was_on:
            gc.enable()


class _Cache:
    """The files of one kernel, behind the interface that numba's dispatcher calls."""

    cache_path = None

    def __init__(self, function: Callable[..., Any], version: str) -> None:
        source = Path(function.__code__.co_filename)
        self._home, self._module = source.parent, source.stem
        self._current = f"{source.stem}-{version}-"
        self._name = function.__name__

    def load_overload(self, signature: Any, context: Any) -> Any:
        code = self.read(signature)
        return code and CompileResult._rebuild(context, *pickle.loads(code))

    def save_overload(self, signature: Any, result: Any) -> None:
        self.write(signature, cloudpickle.dumps(result._reduce()))

    def read(self, key: object) -> bytes | None:
        for folder in self._folders():
            with contextlib.suppress(OSError):
                content = (folder / self._file_name(key)).read_bytes()
                checksum, code = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
                if checksum == hashlib.sha256(code).digest():
                    return code
        _announce_compiling()
        return None

    def write(self, key: object, code: bytes) -> None:
        for folder in self._folders():
            with contextlib.suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                content = hashlib.sha256(code).digest() + code
                write_atomically(folder / self._file_name(key), content)
                for other in folder.glob(f"{self._module}-*.kernel"):
                    if not other.name.startswith(self._current):
                        other.unlink()
                return

    def _file_name(self, key: object) -> str:
        return f"{self._current}{self._name}-{_digest((key, _toolchain()))}.kernel"

    def _folders(self) -> list[Path]:
        """Where the files may be, in order of preference."""
        this_install = f"fourkind-{_digest(self._home)}"
        if numba.config.CACHE_DIR:
            return [Path(numba.config.CACHE_DIR, this_install)]
        folders = [self._home / "__pycache__"]
        with contextlib.suppress(RuntimeError):  # The user may have no home folder.
            folders.append(platformdirs.user_cache_path("fourkind") / this_install)
        return folders


@functools.cache
def _toolchain() -> object:
    """Whatever else may change the machine code: any of numba's settings but a few known not to."""
    settings = {
        name: value
        for name, value in vars(numba.config).items()
        if name.isupper() and "THREAD" not in name and name != "CACHE_DIR"
    }
    processor = llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features()
    return sys.version, numba.__version__, np.__version__, processor, sorted(settings.items())


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]


@functools.cache
def _announce_compiling() -> None:
    logging.getLogger("fourkind").info("Compiling the game engine; later starts will be quick.")
