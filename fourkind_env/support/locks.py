"""Keeping a second process out of a folder that one is writing to."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import filelock

from .errors import InputError

LOCK_NAME = ".lock"


@contextlib.contextmanager
def lock_folder(folder: Path, if_locked: str) -> Iterator[None]:
    """Make the folder and hold it, or raise ``InputError(if_locked)`` if another process does.

    The system releases the lock if this process is killed.
    """
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(folder / LOCK_NAME, blocking=False).acquire()
    except filelock.Timeout:
        raise InputError(if_locked) from None
    with held:
        yield
