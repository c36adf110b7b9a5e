"""The life cycle that a run, a group and a search share. Any of the three is a *job*.

1. ``locate`` finds the job's folder, and says whether the job is new or is resumed.
2. The job checks its flags against what is stored. Nothing has been written so far.
3. ``Location.open`` locks the folder, and the job stores its settings and trains.
4. If it fails before it has saved a single new step, the folder's settings are rolled back.
"""

import contextlib
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fourkind_env.support.errors import InputError, require_extra
from fourkind_env.support.interrupts import defer_interrupts, sigterm_as_interrupt

from .folder import RunFolder
from .metrics import steps_made
from .settings import flag

Out = str | os.PathLike[str] | None  # as ``--out`` gives it


@dataclass(frozen=True)
class Location:
    """Where a job is to be trained."""

    named: RunFolder | None  # None stands for the next free folder under runs/.
    resumes: bool
    prefix: str  # of that free folder's number

    @property
    def resumed(self) -> RunFolder | None:
        """The folder whose job goes on, or None for a new job."""
        return self.named if self.resumes else None

    @contextlib.contextmanager
    def open(self) -> Iterator[RunFolder]:
        """Hold the folder against other trainers, and roll it back if the block fails early.

        Within the block, SIGTERM stops the job as Ctrl-C does.
        """
        folder = self.named or RunFolder.make_next(self.prefix)
        with sigterm_as_interrupt(), folder.lock():
            if not self.resumes:
                folder.require_unused()  # Another process may have been quicker.
            with _roll_back_on_failure(folder):
                yield folder


def locate(out: Out, resume: bool, auto_resume: bool, is_search: bool = False) -> Location:
    """The location that ``--out``, ``--resume`` and ``--auto-resume`` mean."""
    require_extra("train", "torch", "sb3_contrib", "tensorboard", "matplotlib")
    prefix = "exploit-" if is_search else ""
    if out is None:
        if auto_resume:
            raise InputError("--auto-resume needs --out, to know which run is meant")
        return Location(RunFolder.latest(is_search) if resume else None, resume, prefix)
    folder = RunFolder(Path(out).expanduser())
    if auto_resume:
        resume = folder.search.exists() if is_search else folder.is_run() or folder.is_group()
    if not resume:
        folder.require_unused()
    return Location(folder, resume, prefix)


def require_same(flags: Mapping[str, Any], fixed: Mapping[str, Any], source: str) -> None:
    """Refuse any flag that contradicts a setting which ``source`` has fixed."""
    for name, value in fixed.items():
        if flags.get(name, value) != value:
            shown = ", ".join(value) if isinstance(value, tuple) else value
            raise InputError(f"{flag(name)} cannot change: {source} has '{shown}'")


@contextlib.contextmanager
def _roll_back_on_failure(job: RunFolder) -> Iterator[None]:
    """A job that fails without progress leaves nothing in the way of another try."""
    documents = {folder.path: folder.read_documents() for folder in job.all_runs()}
    steps = _steps_in_all(job)
    try:
        yield
    except Exception:
        # The first error is the one to report.
        with defer_interrupts(), contextlib.suppress(OSError, InputError):
            if _steps_in_all(job) == steps:
                for folder in reversed(job.all_runs()):
                    folder.restore_documents(documents.get(folder.path, {}))
        raise


def _steps_in_all(job: RunFolder) -> int:
    return sum(map(steps_made, job.all_runs()))
