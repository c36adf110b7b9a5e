"""Results as files for people: plots and spreadsheets."""

import csv
import importlib.util
import io
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from fourkind_env.support.errors import InputError, require_extra
from fourkind_env.support.files import write_atomically
from fourkind_env.support.text import escape_controls

PLOT_FORMATS = ("png", "svg", "pdf", "jpg", "jpeg")


def drop_missing_backend() -> None:
    """A notebook hands its backend on to every command, where matplotlib may fail to find it."""
    kind, _, module = os.environ.get("MPLBACKEND", "").partition("://")
    if kind == "module" and not importlib.util.find_spec(module.partition(".")[0]):
        del os.environ["MPLBACKEND"]


def plot_format(path: Path) -> str:
    """The format that the suffix names. Requiring one keeps a slip from overwriting a record."""
    require_extra("plot", "matplotlib")
    if (kind := path.suffix.lower()[1:]) not in PLOT_FORMATS:
        raise InputError(f"a plot's name must end in .png, .svg, .pdf or .jpg, and {path} does not")
    return kind


def render_plot(plot: Callable[[Any], None], kind: str = "png") -> bytes:
    """The content of a picture file. ``plot`` draws on the axes that it is given."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), dpi=120)
    figure.subplots_adjust(0.09, 0.12, 0.98, 0.97)
    axes = figure.subplots()
    axes.grid(alpha=0.3)
    plot(axes)
    content = io.BytesIO()
    figure.savefig(content, format=kind)
    return content.getvalue()


def add_legend(axes: Any, lines: Sequence[Any], labels: Iterable[str]) -> None:
    """The labels may be users' names, which are neither mathematics nor hidden by an underscore."""
    if lines:
        for text in axes.legend(lines, map(escape_controls, labels), fontsize="small").get_texts():
            text.set_parse_math(False)


def save_plot(plot: Callable[[Any], None], path: Path) -> None:
    write_atomically(path, render_plot(plot, plot_format(path)))


# Spreadsheets.


# A spreadsheet that splits lines at another separator ignores our quotes, so a cell may also
# begin after any separator within the text. Tabs and line breaks are escaped before this.
_START_OF_A_FORMULA = re.compile(r'(?:^|(?<=[,;|]))(?=[\s"]*[-+=@])')


def save_csv(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    """Numbers stay numbers, None is an empty cell, and text stays text."""
    content, headings = io.StringIO(), list(rows[0]) if rows else ["file"]
    writer = csv.DictWriter(content, headings, quoting=csv.QUOTE_NONNUMERIC)
    csv.writer(content).writerow(map(_cell, headings))
    writer.writerows({heading: _cell(value) for heading, value in row.items()} for row in rows)
    # Without the byte order mark, Excel garbles accents.
    write_atomically(path, content.getvalue().encode("utf-8-sig"))


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    return _START_OF_A_FORMULA.sub("'", escape_controls(value))
