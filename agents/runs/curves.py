"""Learning curves as pictures."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fourkind_env.batch.opponents import SELF
from fourkind_env.support.text import escape_controls

from ..bots.specs import spec_name
from .metrics import Point

Curve = Sequence[tuple[int, float]]  # steps, and the score there


def curves_in(history: Sequence[Point]) -> dict[str, Curve]:
    """A curve for each opponent, under its name in a legend.

    Self-play is always even, so its curve is left out if there is any other.
    """
    curves: dict[str, list[tuple[int, float]]] = {}
    for point in history:
        for kind, scores in (("", point["scores"]), (", unseen deals", point.get("measured", {}))):
            for spec, score in scores.items():
                curves.setdefault(spec_name(spec) + kind, []).append((point["steps"], score))
    return {name: curves[name] for name in sorted(curves) if name != SELF or len(curves) == 1}


def plot_curves(axes: Any, groups: Mapping[str, Sequence[Curve]], alone: bool) -> None:
    """Draw each group's mean as a line, in a band from its lowest curve to its highest."""
    lines = []
    for curves in groups.values():
        steps = np.array([step for step, _ in min(curves, key=lambda curve: curve[-1][0])])
        scores = np.array([np.interp(steps, *np.transpose(curve)) for curve in curves])
        scores *= 1 if alone else 100
        marker = "." if len(steps) < 30 else ""
        lines += axes.plot(steps / 1e6, scores.mean(axis=0), linewidth=1.2, marker=marker)
        if len(curves) > 1:
            band = scores.min(axis=0), scores.max(axis=0)
            axes.fill_between(steps / 1e6, *band, color=lines[-1].get_color(), alpha=0.25, lw=0)
    if lines:
        for text in axes.legend(lines, map(escape_controls, groups), fontsize="small").get_texts():
            text.set_parse_math(False)
    axes.set_xlabel("million steps")
    axes.set_ylabel("turns in a training game" if alone else "games won, %")
