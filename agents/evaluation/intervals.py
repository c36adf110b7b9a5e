"""95% confidence intervals from one number for each deal."""

from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

Interval = tuple[float, float]

_Z = NormalDist().inv_cdf(0.975)


def mean_interval(by_deal: NDArray[np.float64]) -> Interval:
    """The normal interval, from two deals or more."""
    error = by_deal.std(ddof=1) / np.sqrt(len(by_deal))
    return float(by_deal.mean() - _Z * error), float(by_deal.mean() + _Z * error)


def share_interval(by_deal: NDArray[np.float64]) -> Interval:
    """Wilson's interval for a share, which stays sound near 0 and 1.

    The games of one deal are not independent, so the sample size is that of independent games
    with the same variance. One imaginary deal of the widest spread keeps a lucky run of equal
    results from shrinking the interval to nothing.
    """
    deals, share = len(by_deal), float(by_deal.mean())
    widest = share * (1 - share)
    spread = (deals * by_deal.var() + widest) / deals
    size = max(deals, deals * widest / spread) if widest else deals
    pull = _Z**2 / size
    centre = (share + pull / 2) / (1 + pull)
    reach = _Z * np.sqrt(widest / size + pull / size / 4) / (1 + pull)
    return max(0.0, min(share, float(centre - reach))), min(1.0, max(share, float(centre + reach)))
