"""What several commands have in common."""

import argparse
import contextlib
import os
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

from fourkind_env.support.errors import plain, quoted, require_extra

if TYPE_CHECKING:
    from fourkind_env.drawing.screen import Screen

QUIET_SECONDS = 1
SPEC_HELP = (
    "random, greedy, counter, blocker, champion, optimal (alone only), a run folder, a policy.npz, "
    "a MaskablePPO .zip that you trust, or package.module:factory"
)


def count(text: str) -> int:
    """A whole number as people write large ones: 20000, 20,000, 20_000, 2e4, 20k or 0.02M."""
    spelled = text.strip().lower().replace("_", "")
    if re.fullmatch(r"\d{1,3}(,\d{3})+", spelled):
        spelled = spelled.replace(",", "")
    if match := re.fullmatch(r"(-?\d{1,40}(?:\.\d{1,9})?(?:e\d\d?)?)([km]?)", spelled):
        number = Fraction(match[1]) * {"": 1, "k": 1_000, "m": 1_000_000}[match[2]]
        if number.denominator == 1:
            return int(number)
    raise argparse.ArgumentTypeError(f"{quoted(text)} is not a whole number")


def user_path(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(os.path.expanduser(text))  # noqa: PTH111 (pathlib's raises on ~nobody)


def shell_line(words: Sequence[str]) -> str:
    """A command, quoted for this system's shell."""
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


@contextlib.contextmanager
def opened_screen() -> Iterator["Screen"]:
    """The screen for ``--gui``, or a one-line reason why there is none."""
    require_extra("gui", "pygame")
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    from fourkind_env.drawing.screen import Screen, require_display
    from fourkind_env.window.base import DESIGN

    require_display()
    with contextlib.closing(Screen(DESIGN)) as screen:
        yield screen


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[int, int, str], None]]:
    """Shows work done, its total and a note on standard error, once a job turns out to be long.

    Where that is no terminal, it prints a line for each tenth of the job.
    """
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        Progress,
        TaskProgressColumn,
        TextColumn,
        TimeRemainingColumn,
    )

    console = Console(stderr=True)
    note_column = TextColumn("{task.description}", markup=False)
    columns = BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), note_column
    bar = Progress(*columns, console=console, transient=True, refresh_per_second=4)
    task, started, tenths = bar.add_task(""), time.monotonic(), 0

    def show(done: int, total: int, note: str) -> None:
        nonlocal tenths
        if time.monotonic() - started < QUIET_SECONDS:
            return
        if console.is_terminal:
            bar.update(task, completed=done, total=total, description=plain(note))
            bar.start()
        elif 10 * done // total > tenths:
            tenths = 10 * done // total
            print(f"{done / total:4.0%}  {plain(note)}", file=sys.stderr)

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()
