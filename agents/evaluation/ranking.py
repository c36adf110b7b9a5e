"""Bradley-Terry ratings. The libraries for them bring SciPy, which outweighs all of fourkind."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .intervals import Interval

Numbers = NDArray[np.float64]

_ELO = 400 / np.log(10)
_PRIOR = 0.5  # wins, and as many losses, for a bot in all: they keep every rating finite
_LEAST_WINS = 1e-5  # in a drawn match
_DRAWS, _CROWD_DRAWS, _CROWD = 1_000, 300, 50  # A crowd of so many bots gets fewer draws.
_CELLS = 1 << 19  # of the matrices that are solved at once
_NEWTON_STEPS, _PRECISION = 60, 0.02


class Match(NamedTuple):
    """The first bot has one seat, and the second all the others. Both are places in the names."""

    first: int
    second: int
    games: int
    share: float  # that the first won, with its part of the unfinished games


@dataclass(frozen=True)
class Rating:
    """On the Elo scale, around a mean of 0: 400 more points are ten times the odds."""

    agent: str
    rating: float
    rating_interval: Interval


def rated(names: Sequence[str], matches: Sequence[Match], players: int) -> list[Rating]:
    """Best first. Ratings can be compared only among bots that matches link.

    The intervals come from drawing each match's true share as its result allows, and fitting again.
    Resampling the games would see no doubt in a match that one bot never won.
    """
    if not matches:
        return []
    first, second, games, share = map(np.array, zip(*matches, strict=True))
    pairs, counts = np.array([first, second]), np.array([share, 1 - share]) * games
    met = np.bincount(pairs.ravel())
    prior = _PRIOR / np.minimum(met[first], met[second])

    def fit(wins: Numbers, start: Numbers) -> Numbers:
        wins = wins * games / wins.sum(axis=1, keepdims=True)
        # A win against several rivals is a win against each.
        return _fit(pairs, wins[:, 0] * (players - 1), wins[:, 1], start)

    [likeliest] = fit((counts + prior)[None], np.zeros(len(names)))
    rng, at_once, drawn = np.random.default_rng(0), max(1, _CELLS // len(names) ** 2), []
    for left in range(_DRAWS if len(names) < _CROWD else _CROWD_DRAWS, 0, -at_once):
        # The prior's weight is drawn too, since it adds up for a yardstick that never wins.
        weights = rng.exponential(size=(min(left, at_once), 1, 1))
        drawn.append(fit(rng.gamma(counts + weights * prior) + _LEAST_WINS, likeliest))
    lows, highs = _ELO * np.quantile(np.vstack(drawn), [0.025, 0.975], axis=0, method="weibull")
    intervals = zip(lows.tolist(), highs.tolist(), strict=True)
    entries = map(Rating, names, (_ELO * likeliest).tolist(), intervals)
    return sorted(entries, key=lambda entry: -entry.rating)


def _fit(pairs: NDArray[np.int64], won: Numbers, lost: Numbers, start: Numbers) -> Numbers:
    """The likeliest strengths for each row of the matches' results, by Newton's method."""
    (first, second), bots, own = pairs, len(start), np.arange(len(start))
    strengths, unsettled = np.tile(start, (len(won), 1)), np.arange(len(won))

    def summed(values: Numbers, places: NDArray[np.int64], size: int) -> Numbers:
        cells = np.arange(len(values))[:, None] * size + places
        return np.bincount(cells.ravel(), values.ravel(), len(values) * size).reshape(-1, size)

    for _ in range(_NEWTON_STEPS):
        now, games = strengths[unsettled], won[unsettled] + lost[unsettled]
        chances = 1 / (1 + np.exp(now[:, second] - now[:, first]))
        surprises = won[unsettled] - games * chances
        slopes = summed(surprises, first, bots) - summed(surprises, second, bots)
        links = summed(games * chances * (1 - chances), first * bots + second, bots**2)
        links = links.reshape(-1, bots, bots)
        curvature = -(links + links.swapaxes(1, 2))
        # Only differences count, so the matrix needs a nudge to have an inverse.
        curvature[:, own, own] -= curvature.sum(axis=2) - _LEAST_WINS / 10
        steps = np.linalg.solve(curvature, slopes[..., None])[..., 0]
        longest = np.abs(steps).max(axis=1)
        strengths[unsettled] += steps / np.maximum(1, longest)[:, None]
        if not len(unsettled := unsettled[longest > _PRECISION]):
            break
    return np.asarray(strengths - strengths.mean(axis=1, keepdims=True))


GROUPS = 200


def ratings(names: Sequence[str], wins: NDArray[np.float64]) -> list[Rating]:
    """Best first. ``wins[g, i, j]`` is how often bot ``i`` beat bot ``j`` in group ``g`` of deals.

    Resampling whole groups keeps together all the games that were played on one deal.
    """
    groups = len(wins)
    picks = np.random.default_rng(0).multinomial(groups, np.full(groups, 1 / groups), _DRAWS)
    fitted = _fit_tables(np.tensordot(np.vstack([np.ones(groups), picks]), wins, axes=1))
    lows, highs = np.quantile(fitted[1:], [0.025, 0.975], axis=0).tolist()
    rated = map(Rating, names, fitted[0].tolist(), zip(lows, highs, strict=True))
    return sorted(rated, key=lambda entry: -entry.rating)


def _fit_tables(wins: NDArray[np.float64]) -> NDArray[np.float64]:
    """The likeliest ratings for each table of wins, by Newton's method."""
    own = np.eye(wins.shape[-1])
    wins = wins + _PRIOR * (1 - own)
    games, strengths = wins + wins.swapaxes(1, 2), np.zeros(wins.shape[:2])
    for _ in range(40):
        chances = 1 / (1 + np.exp(strengths[:, None, :] - strengths[:, :, None]))
        slopes = (wins - games * chances).sum(axis=2, keepdims=True)
        weights = games * chances * (1 - chances)
        # Only differences count. Adding 1 everywhere picks the step that keeps the mean.
        curvature = own * weights.sum(axis=2, keepdims=True) - weights + 1
        steps = np.linalg.solve(curvature, slopes)[..., 0]
        strengths += steps / np.maximum(1, np.abs(steps).max(axis=1, keepdims=True))
    return np.asarray(_ELO * strengths)
