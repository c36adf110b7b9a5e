"""A method's mean over its runs, and whether it beats another method.

The run is the unit of evidence: more games cannot make up for the luck of one training.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from .intervals import (
    Interval,
    Sample,
    difference_interval,
    runs_interval,
    t_quantile,
    variance_behind,
    widen,
)

BETTER, WORSE, NOT_SETTLED = "better", "worse", "not settled"


class Measurements(NamedTuple):
    """One figure for each run of a method."""

    by_run: Sample
    noise: float  # the variance of a run's figure that comes from the luck of its own games
    by_deal: Sample | None = None  # the mean over the runs, if they all played the same deals

    @classmethod
    def on_own_deals(cls, estimates: Iterable[tuple[float, Interval]]) -> Self:
        """Of runs that each played other deals, from each one's figure and its interval."""
        figures, intervals = zip(*estimates, strict=True)
        return cls(np.array(figures), max(map(variance_behind, intervals)))

    @classmethod
    def on_same_deals(cls, figures: Sample) -> Self:
        """Of runs that all played the same deals, from an array of shape (runs, deals)."""
        (runs, deals), by_run, by_deal = figures.shape, figures.mean(axis=1), figures.mean(axis=0)
        if runs == 1:
            return cls(by_run, 0.0, by_deal)
        own_luck = (figures - by_deal).var(axis=1, ddof=1).sum() / (runs - 1)
        return cls(by_run, float(own_luck + 1 / deals) / deals, by_deal)

    @property
    def mean(self) -> float:
        return float(self.by_run.mean())

    def interval(self, lowest: float = -math.inf, highest: float = math.inf) -> Interval:
        """The 95% interval for the mean over two runs or more, cut to the figure's bounds."""
        low, high = runs_interval(self.by_run, self.noise)
        if self.by_deal is not None:
            low, high = widen((low, high), _margin_of_deals(self.by_deal, self))
        return max(low, lowest), min(high, highest)


class Contrast(NamedTuple):
    """One method's mean less another's."""

    difference: float
    interval: Interval
    verdict: str  # on the first: BETTER, WORSE or NOT_SETTLED


def contrast(first: Measurements, second: Measurements, lower_is_better: bool = False) -> Contrast:
    """Set two methods against each other. On the same deals, a single run stands for itself."""
    low, high = difference_interval(first.by_run, second.by_run, max(first.noise, second.noise))
    if first.by_deal is not None and second.by_deal is not None:
        margin = _margin_of_deals(first.by_deal - second.by_deal, first, second)
        low, high = widen((low, high), margin)
    if low <= 0 <= high:
        verdict = NOT_SETTLED
    else:
        verdict = BETTER if (high < 0) == lower_is_better else WORSE
    return Contrast(first.mean - second.mean, (low, high), verdict)


def describe_verdict(first: str, second: str, verdict: str) -> str:
    """A verdict as the end of a sentence."""
    if verdict == NOT_SETTLED:
        return f"whether {first} or {second} is better is not settled"
    return f"{first} is {verdict} than {second}"


def _margin_of_deals(by_deal: Sample, *methods: Measurements) -> float:
    """The margin for luck that all runs share, which their spread therefore cannot show.

    Each run's own luck is taken out, since that spread does show it. One imaginary deal that is off
    by 1 keeps equal results from shrinking the margin to nothing.
    """
    deals = len(by_deal)
    own_luck = sum(method.noise / len(method.by_run) for method in methods)
    shared = max(float(by_deal.var(ddof=1)) / deals - own_luck, 0) + 1 / deals**2
    return t_quantile(deals - 1) * math.sqrt(shared)
