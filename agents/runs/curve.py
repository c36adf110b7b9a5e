"""The learning curve of a run."""

import io
from typing import TypedDict

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fourkind_env.support.errors import plain


class Point(TypedDict):
    steps: int
    scores: dict[str, float]  # by opponent, over the games since the last point


def plot_curve(axes: Axes, history: list[Point], players: int) -> None:
    opponents = sorted({name for point in history for name in point["scores"]})
    lines = []
    for name in opponents:
        points = [point for point in history if name in point["scores"]]
        scores = [point["scores"][name] * (1 if players == 1 else 100) for point in points]
        lines += axes.plot([point["steps"] / 1e6 for point in points], scores, linewidth=1)
    if players > 1 and lines:
        legend = axes.legend(lines, map(plain, opponents), title="against", fontsize="small")
        for text in legend.get_texts():
            text.set_parse_math(False)
    axes.set_xlabel("million steps")
    axes.set_ylabel("turns in a training game" if players == 1 else "training games won, %")
    axes.grid(alpha=0.3)


def curve_png(history: list[Point], players: int) -> bytes:
    figure = Figure(figsize=(7, 4), dpi=120, layout="constrained")
    plot_curve(figure.subplots(), history, players)
    content = io.BytesIO()
    figure.savefig(content, format="png")
    return content.getvalue()
