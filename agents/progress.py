"""Showing that a long job is getting on."""

import contextlib
import sys
import time
from collections.abc import Iterator
from typing import Protocol

from fourkind_env.support.progress import Progress
from fourkind_env.support.text import escape_controls

QUIET_SECONDS = 1


class ProgressWithNote(Protocol):
    """A ``Progress`` that also takes a few words to show beside the bar."""

    def __call__(self, done: int, total: int, note: str = "") -> None: ...


@contextlib.contextmanager
def progress_bar(
    quiet_seconds: float = QUIET_SECONDS, lines: bool = True
) -> Iterator[ProgressWithNote]:
    """A function that shows progress on the standard error, once a job turns out to be long.

    Where that is no terminal, it prints a line for each tenth of the job, if ``lines``.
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
        if console.is_terminal:
            bar.update(task, completed=done, total=total, description=escape_controls(note))
            bar.start()
        elif lines and 10 * done // total > tenths:
            tenths = 10 * done // total
            print(f"{min(1, done / total):4.0%}  {escape_controls(note)}", file=sys.stderr)

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()


@contextlib.contextmanager
def review_progress() -> Iterator[Progress]:
    """A bar for a review, on a terminal only."""
    with progress_bar(quiet_seconds=0.3, lines=False) as show:
        yield lambda done, total: show(done, total, "Reviewing")
