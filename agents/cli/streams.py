"""Standard streams that are closed, or whose reader has left, must not end the work."""

import errno
import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

_READER_LEFT = (errno.EPIPE, errno.EINVAL)  # Windows says EINVAL.


class ReaderLeft(Exception):
    """Nobody reads what the command prints any more."""


class _Output:
    """A stream that goes quiet once its reader has left, as ``head`` does."""

    def __init__(self, stream: TextIO, stops: bool) -> None:
        self._stream, self._stops = stream, stops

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
def guarded_streams(work_goes_on: bool) -> Iterator[None]:
    """Losing the standard output raises ``ReaderLeft``, unless the work is worth finishing."""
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
