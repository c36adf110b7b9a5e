"""Reading and writing users' files without losing any, and finding free names."""

import contextlib
import errno
import itertools
import os
import secrets
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from .errors import InputError


@contextlib.contextmanager
def name_file_in_errors(path: Path) -> Iterator[None]:
    """Put the file's name into system errors: a full disk's has none."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def write_atomically(
    path: Path, content: bytes, last_check: Callable[[], None] = lambda: None
) -> None:
    """Write the file whole or leave it as it was, whenever the process dies or the disk fills.

    ``last_check`` comes just before the file is replaced, and may raise to prevent that.
    """
    target = Path(os.path.realpath(path))  # A link keeps pointing where it did.
    temporary = target.with_name(f".{secrets.token_hex(4)}.draft")
    try:
        with name_file_in_errors(path):
            with temporary.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            with contextlib.suppress(OSError):  # The target may be new.
                shutil.copymode(target, temporary)
            last_check()
            temporary.replace(target)
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink(missing_ok=True)


def write_new(path: Path, content: bytes) -> None:
    """As ``write_atomically``, but raise ``FileExistsError`` rather than replace a file."""

    def require_new() -> None:
        if path.exists():
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST))

    write_atomically(path, content, require_new)


def read_limited(path: Path, kind: str, max_bytes: int) -> bytes:
    """The bytes of an ordinary file. One past the limit is refused unread."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path} is not a file")
        if status.st_size > max_bytes:
            raise InputError(f"{path} is too large: a {kind} has at most {max_bytes >> 20} MB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read the {kind} {path}: {error.strerror}") from error


REPEATED = "{} ({})"  # for a bot whose name another has


def numbered(name: str, pattern: str = "{}-{}") -> Iterator[str]:
    """The name and its substitutes without end: game, game-2, game-3 and so on."""
    yield name
    yield from (pattern.format(name, number) for number in itertools.count(2))


def free_paths(path: Path) -> Iterator[Path]:
    """Those of game.json, game-2.json, game-3.json and so on that do not exist."""
    paths = map(path.with_stem, numbered(path.stem))
    return (candidate for candidate in paths if not candidate.exists())


def distinct_names(names: Iterable[str], pattern: str = "{}-{}") -> list[str]:
    """The names, with a number added to each that repeats an earlier one in any letter case."""
    taken: dict[str, str] = {}
    substitutes: dict[str, Iterator[str]] = {}  # Each goes on where it stopped.
    for name in names:
        candidates = substitutes.setdefault(name, numbered(name, pattern))
        free = next(candidate for candidate in candidates if candidate.casefold() not in taken)
        taken[free.casefold()] = free
    return list(taken.values())
