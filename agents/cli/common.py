"""What the commands share: their flags, and their tables."""

import argparse
import contextlib
import json
import os
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from fourkind_env.support.errors import InputError, MissingExtra, require_pygame
from fourkind_env.support.text import escape_controls, parse_count, quoted, shell_line

from ..evaluation.arena import ArenaResult
from ..evaluation.statistics import Difference, Interval
from ..exports import plot_format
from .streams import json_stream

if TYPE_CHECKING:
    from fourkind_env.drawing import Screen

_SCRIPTS = {"play.py", "train.py"}  # in a checkout, each for the command of its name


def count(text: str) -> int:
    if (number := parse_count(text)) is None:
        raise argparse.ArgumentTypeError(f"{quoted(text)} is not a whole number")
    return number


def user_path(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(os.path.expanduser(text))  # noqa: PTH111 (pathlib's raises on ~nobody)


def csv_path(text: str) -> Path:
    """Any other suffix is refused, so that a typo overwrites no record and no bot."""
    if (path := user_path(text)).suffix.lower() != ".csv":
        raise argparse.ArgumentTypeError(f"the name must end in .csv, and {path} does not")
    return path


def plot_path(text: str) -> Path:
    """As ``csv_path``, for a picture."""
    try:
        plot_format(path := user_path(text))
    except (InputError, MissingExtra) as error:
        raise argparse.ArgumentTypeError(error) from error
    return path


@contextlib.contextmanager
def open_screen() -> Iterator["Screen"]:
    """The screen for ``--gui``, or a one-line reason why there is none."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    require_pygame()
    from fourkind_env.drawing import Screen, require_display

    from ..playing.window import DESIGN

    require_display()
    with contextlib.closing(Screen(DESIGN)) as screen:
        yield screen


def given_flags(flags: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}


def say(*lines: str) -> None:
    """Print lines that may hold users' text."""
    print(*map(escape_controls, lines), sep="\n", flush=True)


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2), file=json_stream(), flush=True)


def print_stopped(name: str, *words: str | Path) -> None:
    print(f"\nStopped. Go on with:\n  {command_line(name, *words)}", file=sys.stderr)


def command_line(name: str, *words: str | Path) -> str:
    """A command to paste, in the style in which this one was started.

    Give a file as a ``Path``, and a bot as its spec's ``name``.
    """
    started, python = Path(sys.argv[0]), _program(Path(sys.executable), "python")
    script = started.parent / f"{name}.py"
    if {started.name, script.name} <= _SCRIPTS and script.exists():
        start: list[str | Path] = [python, script]
    elif started.name in _SCRIPTS or started == Path(__file__).parents[1] / "__main__.py":
        start = [python, "-m", "fourkind_agents", name]
    else:
        start = [_program(started, "fourkind") if started.stem == "fourkind" else "fourkind", name]
    return escape_controls(shell_line([*start, *words]))


def _program(path: Path, name: str) -> str | Path:
    """Its bare name if the shell finds this very one by that, and otherwise its path."""
    path, found = path.absolute(), shutil.which(name)
    if found and Path(found).absolute().parent == path.parent:
        return name
    return path.relative_to(Path.cwd()) if Path.cwd() in path.parent.parents else path


# Results as tables and sentences.


REGRET_NOTE = "Regret is the turns beyond best play's: a lower bound if games are unfinished."


def print_table(rows: Sequence[Mapping[str, str]]) -> None:
    """Print rows that each have their cells by heading. A row may leave some out."""
    headings = list({heading: None for row in rows for heading in row})
    print_cells(headings, [[row.get(heading, "") for heading in headings] for row in rows])


def print_cells(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print a table whose headings may be users' names, and so need not differ."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for heading in headings:
        table.add_column(Text(escape_controls(heading)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(escape_controls(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = 1_000  # A file has no edge to fold at.
    console.print(table)


def print_differences(differences: Mapping[str, Sequence[Difference]], in_turns: str = "") -> None:
    """Print the differences and their verdicts, by the words that say what was measured.

    They are in points, but for those under the words ``in_turns``.
    """
    rows = []
    for measure, each in ((key, it) for key, listed in differences.items() for it in listed):
        row = {"first": each.first, "second": each.second}
        row |= {"measured": measure.lower()[0] + measure[1:]} if len(differences) > 1 else {}
        figures = each.difference, each.difference_interval
        if measure == in_turns:
            rows.append(row | {"difference in turns": with_interval(*figures, "+.2f")})
        else:
            rows.append(row | {"difference in points": points(*figures)})
    if rows:
        print()
        print_table(rows)
    for measure, listed in differences.items():
        for each in listed:
            say(f"{measure}, {each.describe()}.")


def with_interval(value: float, interval: Interval | None, style: str) -> str:
    """A figure such as "3.1 (2.9 to 3.3)", with each number in this format."""
    if interval is None:
        return f"{value:{style}}"
    low, high = interval
    return f"{value:{style}} ({low:{style}} to {high:{style}})"


def points(value: float, interval: Interval | None = None) -> str:
    """A reward, or a difference of shares, in hundredths and with its sign."""
    if interval is None:
        return f"{100 * value:+z.1f}"
    low, high = interval
    return with_interval(100 * value, (100 * low, 100 * high), "+z.1f")


def share_cell(share: float, interval: Interval | None) -> str:
    """A share in per cent, such as "81.7 (81.0-82.4)"."""
    if interval is None:
        return f"{100 * share:.1f}"
    low, high = interval
    return f"{100 * share:.1f} ({100 * low:.1f}-{100 * high:.1f})"


def result_cells(result: ArenaResult) -> dict[str, str]:
    """A match as a table's row, without its first bot's name."""
    unfinished = share_cell(result.unfinished, result.unfinished_interval)
    if result.regret is None:
        return {
            "opponent": str(result.opponent),
            "win %": share_cell(result.win, result.win_interval),
            "loss %": share_cell(result.loss, result.loss_interval),
            "unfinished %": unfinished,
            "rounds": f"{result.mean_rounds:.1f}",
        }
    return {
        "turns": f"{result.mean_rounds:.2f}",
        "regret": with_interval(result.regret, result.regret_interval, "+.2f"),
        "unfinished %": unfinished,
    }


def describe_result(result: ArenaResult) -> str:
    """A trained bot's match as a sentence or two."""
    games = f"{result.games:,} unseen games"
    if result.regret is None:
        low, high = result.win_interval
        return (
            f"Against {result.opponent} it wins {result.win:.1%} of {games} "
            f"(95% interval {low:.1%} to {high:.1%}; {result.unfinished:.1%} unfinished)."
        )
    low, high = result.mean_rounds_interval
    turns = (
        f"{result.mean_rounds:.2f} turns in {games} "
        f"(95% interval {low:.2f} to {high:.2f}), {result.regret:+.2f} beside best play."
    )
    if cut_off := round(result.unfinished * result.games):
        return f"Alone it takes at least {turns} {cut_off:,} of them were cut off unfinished."
    return f"Alone it takes {turns}"
