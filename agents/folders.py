"""Folders that one process writes to: finding a free one, and keeping others out."""

import contextlib
import errno
from collections.abc import Iterable, Iterator
from pathlib import Path

import filelock

from fourkind_env.support.errors import InputError

LOCK_NAME, LEASE_NAME = ".lock", ".lease"
LEASE_SECONDS = 15


@contextlib.contextmanager
def lock_folder(folder: Path, if_locked: str) -> Iterator[None]:
    """Make the folder and hold it, or raise ``InputError(if_locked)`` if another process does.

    The system releases the lock if this process is killed. On a disk that has no locks it is a
    lease instead, which this process renews, and which another takes once it has run out.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as held:
        try:
            try:
                lock = filelock.FileLock(folder / LOCK_NAME, blocking=False, fallback_to_soft=False)
                held.enter_context(lock)
            except OSError as error:
                if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
                    raise
                times = {"lease_duration": LEASE_SECONDS, "timeout": 1.5 * LEASE_SECONDS}
                held.enter_context(filelock.SoftFileLease(folder / LEASE_NAME, **times))  # type: ignore[arg-type]
        except filelock.Timeout:
            raise InputError(if_locked) from None
        yield


def make_free_folder(candidates: Iterable[Path]) -> Path:
    """Make the first of the folders that does not exist. Two processes never get the same one."""
    for path in candidates:
        path.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(FileExistsError):
            path.mkdir()
            return path
    raise FileExistsError("every name is taken")


def remove_temp_files(folder: Path) -> None:
    """Delete what killed writers left in a folder in which nobody is writing now."""
    for temporary in folder.glob(".*.draft"):
        temporary.unlink()
