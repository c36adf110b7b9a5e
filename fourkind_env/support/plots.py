"""Plots as files, with matplotlib loaded only when one is wanted."""

import importlib.util
import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .errors import InputError, require_extra
from .files import write_atomically

KINDS = ("png", "svg", "pdf", "jpg", "jpeg")


def drop_missing_backend() -> None:
    """A notebook hands its backend on to every command, where matplotlib may fail to find it."""
    kind, _, module = os.environ.get("MPLBACKEND", "").partition("://")
    if kind == "module" and not importlib.util.find_spec(module.partition(".")[0]):
        del os.environ["MPLBACKEND"]


def plot_format(path: Path) -> str:
    """The format that the suffix names. Requiring one keeps a slip from overwriting a record."""
    require_extra("plot", "matplotlib")
    if (kind := path.suffix.lower()[1:]) not in KINDS:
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


def save_plot(plot: Callable[[Any], None], path: Path) -> None:
    write_atomically(path, render_plot(plot, plot_format(path)))
