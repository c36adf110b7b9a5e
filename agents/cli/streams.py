"""The standard streams of a command.

One that is closed, or whose reader has left, must not end the work. And what a user's bot prints
must not get into what we print for programs to read.
"""

import errno
import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import Any, NoReturn, TextIO, cast

_READER_LEFT = (errno.EPIPE, errno.EINVAL)  # Windows says EINVAL.
_STDOUT, _STDERR = 1, 2
_json_streams: list[TextIO] = []


class ReaderLeft(Exception):
    """Nobody reads what the command prints any more."""


class _Output:
    """A stream that goes quiet once its reader has left, as ``head`` does."""

    def __init__(self, stream: TextIO, stops: bool) -> None:
        self._stream, self._stops = stream, stops

    def onto(self, stream: TextIO) -> "_Output":
        return _Output(stream, self._stops)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._attempt(lambda: self._stream.write(text))
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except OSError as error:
            with open(os.devnull, "w") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self._stream.fileno())  # Python flushes again at exit.
            if self._stops:
                if error.errno in _READER_LEFT:
                    raise ReaderLeft from error
                raise OSError(error.errno, error.strerror, "the standard output") from error


@contextmanager
def guard_streams(work_goes_on: bool) -> Iterator[None]:
    """Make losing the standard output raise ``ReaderLeft``, unless the work is to go on."""
    before = sys.stdin, sys.stdout, sys.stderr
    for stream in before:  # Never fail on a character that the console's encoding lacks.
        if isinstance(stream, io.TextIOWrapper) and stream.errors != "replace":
            stream.reconfigure(errors="replace")
    sys.stdin, output, errors = (stream or io.StringIO() for stream in before)
    sys.stdout, sys.stderr = _Output(output, not work_goes_on), _Output(errors, stops=False)
    try:
        yield
    finally:
        sys.stdin, sys.stdout, sys.stderr = before


class _StdoutOrStderr:
    """The standard output, in whose place a user's code gets the standard error."""

    def __init__(self, in_user_code: Callable[[], bool]) -> None:
        self._ours, self._theirs, self._in_users_code = sys.stdout, sys.stderr, in_user_code

    def __getattr__(self, name: str) -> Any:
        return getattr(self._theirs if self._in_users_code() else self._ours, name)


@contextmanager
def contain_user_code() -> Iterator[None]:
    """Send what bots print to the standard error, and make their ``os._exit`` an ``exit``."""
    from fourkind_env.support.errors import in_user_code

    leave, process = os._exit, os.getpid()

    def exit_unless_a_bot(status: int) -> NoReturn:
        if in_user_code() and os.getpid() == process:
            raise SystemExit(status)
        leave(status)

    os._exit = exit_unless_a_bot
    try:
        with redirect_stdout(cast(TextIO, _StdoutOrStderr(in_user_code))):
            yield
    finally:
        os._exit = leave


@contextmanager
def reserve_stdout_for_json(until_exit: bool) -> Iterator[None]:
    """Let only ``json_stream`` reach the standard output, and neither compiled code nor children.

    ``until_exit`` is for a process of our own, in which a bot may still print as Python ends.
    """
    output: Any = sys.stdout
    with ExitStack() as stack:
        if output._stream is sys.__stdout__ and sys.__stderr__:
            output.flush()
            private = stack.enter_context(os.fdopen(os.dup(_STDOUT), "w", encoding="utf-8"))
            os.dup2(_STDERR, _STDOUT)
            if not until_exit:
                stack.callback(os.dup2, private.fileno(), _STDOUT)
                stack.callback(output.flush)
            output = output.onto(private)
        _json_streams.append(output)
        stack.callback(_json_streams.pop)
        with redirect_stdout(sys.stderr):
            yield


def json_stream() -> TextIO:
    return _json_streams[-1] if _json_streams else sys.stdout
