"""Bradley-Terry ratings. The libraries for them bring SciPy, which outweighs all of fourkind."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .intervals import Interval

GROUPS = 200  # The deals are resampled in at most so many groups.
_RESAMPLES = 1_000
_ELO = 400 / np.log(10)
_PRIOR = 0.5  # Half a win each way keeps the rating of a bot that never lost finite.
_NEWTON_STEPS = 40


@dataclass(frozen=True)
class Rating:
    """On the Elo scale, around a mean of 0: 400 more points are ten times the odds."""

    agent: str
    rating: float
    rating_interval: Interval


def ratings(names: Sequence[str], wins: NDArray[np.float64]) -> list[Rating]:
    """Best first. ``wins[g, i, j]`` is how often bot ``i`` beat bot ``j`` in group ``g`` of deals.

    Resampling whole groups keeps together all the games that were played on one deal.
    """
    groups = len(wins)
    picks = np.random.default_rng(0).multinomial(groups, np.full(groups, 1 / groups), _RESAMPLES)
    fitted = _fit(np.tensordot(np.vstack([np.ones(groups), picks]), wins, axes=1))
    lows, highs = np.quantile(fitted[1:], [0.025, 0.975], axis=0).tolist()
    rated = map(Rating, names, fitted[0].tolist(), zip(lows, highs, strict=True))
    return sorted(rated, key=lambda entry: -entry.rating)


def _fit(wins: NDArray[np.float64]) -> NDArray[np.float64]:
    """The likeliest ratings for each table of wins, by Newton's method."""
    own = np.eye(wins.shape[-1])
    wins = wins + _PRIOR * (1 - own)
    games, strengths = wins + wins.swapaxes(1, 2), np.zeros(wins.shape[:2])
    for _ in range(_NEWTON_STEPS):
        chances = 1 / (1 + np.exp(strengths[:, None, :] - strengths[:, :, None]))
        slopes = (wins - games * chances).sum(axis=2, keepdims=True)
        weights = games * chances * (1 - chances)
        # Only differences count. Adding 1 everywhere picks the step that keeps the mean.
        curvature = own * weights.sum(axis=2, keepdims=True) - weights + 1
        steps = np.linalg.solve(curvature, slopes)[..., 0]
        strengths += steps / np.maximum(1, np.abs(steps).max(axis=1, keepdims=True))
    return np.asarray(_ELO * strengths)
