"""How a long job tells how far it is, and the bar that shows it."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import Protocol

from fourkind_env.support.text import escape_controls

Progress = Callable[[int, int], None]  # gets the work done so far, and the total


def ignore_progress(done: int, total: int) -> None:
    """The ``Progress`` of a caller who shows none."""


QUIET_SECONDS = 1


class ProgressWithNote(Protocol):
    """A ``Progress`` that also takes a few words to show beside the bar."""

    def __call__(self, done: int, total: int, note: str = "") -> None: ...


@contextlib.contextmanager
def progress_bar(
    unit: str = "", quiet_seconds: float = QUIET_SECONDS, lines: bool = True
) -> Iterator[ProgressWithNote]:
    """A function that shows progress on the standard error, once a job turns out to be long.

    Where that is no terminal, it prints a line for each tenth of the job, if ``lines``. Without
    a note, it counts the work in its ``unit``.
    """
    import rich.progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeRemainingColumn(),
        rich.progress.TextColumn("{task.description}", markup=False),
    )
    bar = rich.progress.Progress(*columns, console=console, transient=True, refresh_per_second=4)
    task, started, tenths = bar.add_task(""), time.monotonic(), 0

    def show(done: int, total: int, note: str = "") -> None:
        nonlocal tenths
        if time.monotonic() - started < quiet_seconds:
            return
        note = escape_controls(note or f"{done:,} {unit}")
        if console.is_terminal:
            bar.update(task, completed=done, total=total, description=note)
            bar.start()
        elif lines and 10 * done // total > tenths:
            tenths = 10 * done // total
            print(f"{min(1, done / total):4.0%}  {note}", file=sys.stderr)

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()


def review_progress() -> contextlib.AbstractContextManager[Progress]:
    """A bar for a review, on a terminal only."""
    return progress_bar("moves reviewed", quiet_seconds=0.3, lines=False)
