"""Bradley-Terry ratings. The libraries for them bring SciPy, which outweighs all of fourkind."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .statistics import Interval

Numbers = NDArray[np.float64]

_ELO = 400 / np.log(10)  # points for each unit of log odds
_PRIOR = 0.5  # wins, and as many losses, for a bot in all: they keep every rating finite
_LEAST_WINS = 1e-5  # in a sampled result
_SAMPLES = 1_000  # of all the results, for the intervals
_MANY_BOTS, _SAMPLES_FOR_MANY = 50, 300
_CELLS_AT_ONCE = 1 << 18  # of the Hessians of the samples that are fitted together
_MAX_NEWTON_STEPS, _PRECISION = 60, 0.02
_RIDGE = 1e-6  # Only differences count, so the Hessian needs this to have an inverse.


class Match(NamedTuple):
    """The first bot has one seat, and the second all the others. Both index a list of names."""

    first: int
    second: int
    games: int
    share: float  # that the first won, with its part of the unfinished games


@dataclass(frozen=True)
class Rating:
    """A bot's strength on the Elo scale, where 400 more points are ten times the odds."""

    agent: str
    rating: float
    rating_interval: Interval


def fit_ratings(
    names: Sequence[str],
    matches: Sequence[Match],
    players: int,
    anchors: Mapping[int, float] | None = None,
) -> list[Rating]:
    """The bots' ratings, best first. They can be compared only among bots that matches link.

    ``anchors`` are ratings that are given, by index, and are left out of the answer. Without any,
    the mean rating is 0.

    The intervals come from sampling each match's true share as its result allows, and fitting
    again. Resampling the games would see no doubt in a match that one bot never won.
    """
    if not matches:
        return []
    model = _Model(len(names), matches, players, anchors or {})
    [likeliest] = model.fit((model.results + model.prior)[None], model.start)
    rng = np.random.default_rng(0)
    total = _SAMPLES if len(names) < _MANY_BOTS else _SAMPLES_FOR_MANY
    at_once = max(1, _CELLS_AT_ONCE // len(names) ** 2)
    fits = []
    for left in range(total, 0, -at_once):
        # The prior's weight is sampled too, since it adds up for a bot that never wins.
        weights = rng.exponential(size=(min(left, at_once), 1, 1))
        samples = rng.gamma(model.results + weights * model.prior) + _LEAST_WINS
        fits.append(model.fit(samples, likeliest))
    lows, highs = _ELO * np.quantile(np.vstack(fits), [0.025, 0.975], axis=0, method="weibull")
    ratings = [
        Rating(names[bot], float(_ELO * likeliest[bot]), (float(lows[bot]), float(highs[bot])))
        for bot in model.free
    ]
    return sorted(ratings, key=lambda rating: -rating.rating)


class _Model:
    """Who met whom. It finds the strengths, in log odds, that make given results likeliest."""

    def __init__(
        self, bots: int, matches: Sequence[Match], players: int, anchors: Mapping[int, float]
    ) -> None:
        self._first = np.array([match.first for match in matches])
        self._second = np.array([match.second for match in matches])
        self._games = np.array([match.games for match in matches])
        self._players = players
        shares = np.array([match.share for match in matches])
        self.results = np.array([shares, 1 - shares]) * self._games  # wins, and losses
        self.free = np.array([bot for bot in range(bots) if bot not in anchors])
        self.start = np.array([anchors.get(bot, 0) / _ELO for bot in range(bots)])
        matches_of = np.bincount([*self._first, *self._second], minlength=bots)
        matches_of[list(anchors)] = len(matches)  # The prior is for the bots that are fitted.
        self.prior = _PRIOR / np.minimum(matches_of[self._first], matches_of[self._second])

    def fit(self, results: Numbers, start: Numbers) -> Numbers:
        """A row of strengths for each sample of wins and losses, by Newton's method."""
        won, lost = (results * self._games / results.sum(axis=1, keepdims=True)).swapaxes(0, 1)
        won = won * (self._players - 1)  # A win against several rivals is a win against each.
        strengths, unsettled = np.tile(start, (len(won), 1)), np.arange(len(won))
        for _ in range(_MAX_NEWTON_STEPS):
            steps = self._newton_steps(won[unsettled], lost[unsettled], strengths[unsettled])
            longest = np.abs(steps).max(axis=1)
            strengths[np.ix_(unsettled, self.free)] += steps / np.maximum(1, longest)[:, None]
            unsettled = unsettled[longest > _PRECISION]
            if not len(unsettled):
                break
        if len(self.free) == len(start):
            strengths -= strengths.mean(axis=1, keepdims=True)
        return strengths

    def _newton_steps(self, won: Numbers, lost: Numbers, strengths: Numbers) -> Numbers:
        samples, bots = strengths.shape

        def by_pair(by_match: Numbers) -> Numbers:
            """Sums in a square for each sample, by first bot and second bot."""
            cells = (np.arange(samples)[:, None] * bots + self._first) * bots + self._second
            sums = np.bincount(cells.ravel(), by_match.ravel(), samples * bots * bots)
            return np.asarray(sums, dtype=np.float64).reshape(samples, bots, bots)

        chances = 1 / (1 + np.exp(strengths[:, self._second] - strengths[:, self._first]))
        surplus = by_pair(won - (won + lost) * chances)
        gradient = surplus.sum(axis=2) - surplus.sum(axis=1)
        variances = by_pair((won + lost) * chances * (1 - chances))
        hessian = -variances - variances.swapaxes(1, 2)
        hessian[:, range(bots), range(bots)] = _RIDGE - hessian.sum(axis=2)
        hessian = hessian[:, self.free][:, :, self.free]
        return np.linalg.solve(hessian, gradient[:, self.free, None])[..., 0].astype(np.float64)
