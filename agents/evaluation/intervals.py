"""95% confidence intervals, from one number for each deal or for each run."""

import functools
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

Interval = tuple[float, float]
Sample = NDArray[np.float64]

_Z = NormalDist().inv_cdf(0.975)
_RARE = 3  # events, up to which Wilson's interval keeps too far from 0


def mean_interval(by_deal: Sample) -> Interval:
    """For the length of games, from two deals or more.

    It is Student's, made longer on the side of the long tail, as Edgeworth's series says. One
    imaginary deal that is a round off keeps equal lengths from shrinking it to nothing.
    """
    deals, mean = len(by_deal), float(by_deal.mean())
    variance, t = by_deal.var(ddof=1) + 1 / deals, t_quantile(deals - 1)
    skew = ((by_deal - mean) ** 3).mean() / variance**1.5
    error, tail = np.sqrt(variance / deals), skew * (2 * t**2 + 1) / (3 * np.sqrt(deals))
    return float(mean - (t - min(tail, 0)) * error), float(mean + (t + max(tail, 0)) * error)


def share_interval(by_deal: Sample) -> Interval:
    """Wilson's interval for a share, with Poisson's bound where only a few games went one way.

    The games of one deal are not independent, so the sample size is that of independent games
    with the same variance. One imaginary deal of the widest spread keeps a lucky run of equal
    results from shrinking the interval to nothing.
    """
    deals, share = len(by_deal), float(by_deal.mean())
    widest = share * (1 - share)
    spread = (deals * by_deal.var() + widest) / deals
    size = max(deals, deals * widest / spread) if widest else deals
    return _least_share(share, size), 1 - _least_share(1 - share, size)


def runs_interval(by_run: Sample, noise: float) -> Interval:
    """Student's interval for a setting's mean, from two runs or more.

    ``noise`` is the variance of one run's measurement. It stands in if the runs show none at all.
    """
    reach = t_quantile(len(by_run) - 1) * _variance_of_mean(by_run, noise) ** 0.5
    return float(by_run.mean() - reach), float(by_run.mean() + reach)


def difference_interval(first: Sample, second: Sample, noise: float) -> Interval:
    """Welch's interval for the first setting's mean less the second's."""
    parts = [(_variance_of_mean(by_run, noise), len(by_run) - 1) for by_run in (first, second)]
    variance = sum(part for part, _ in parts)
    freedom = variance**2 / sum(part**2 / degrees for part, degrees in parts)
    difference, reach = first.mean() - second.mean(), t_quantile(freedom) * variance**0.5
    return float(difference - reach), float(difference + reach)


def variance_behind(interval: Interval) -> float:
    return ((interval[1] - interval[0]) / (2 * _Z)) ** 2


@functools.lru_cache
def t_quantile(freedom: float) -> float:
    """Student's 97.5% point. For t = sqrt(freedom) tan(a), a's density is cos(a)**(freedom - 1)."""
    angles = np.linspace(0, min(np.pi / 2, 8 / freedom**0.5), 4_001)
    areas = np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1))
    return float(freedom**0.5 * np.tan(np.interp(0.95 * areas[-1], areas, angles[1:])))


def _least_share(share: float, size: float) -> float:
    pull = _Z**2 / size
    reach = _Z * np.sqrt(share * (1 - share) / size + pull / size / 4)
    wilson = float(share + pull / 2 - reach) / (1 + pull)
    # Brown, Cai and DasGupta's correction: the Poisson means at which so many events come 1 in 20.
    rare = np.interp(share * size, range(_RARE + 1), [0, 0.0513, 0.355, 0.818], right=np.inf)
    return max(0.0, min(share, wilson, float(rare / size)))


def _variance_of_mean(by_run: Sample, noise: float) -> float:
    return float(by_run.var(ddof=1) if np.ptp(by_run) else noise) / len(by_run)
