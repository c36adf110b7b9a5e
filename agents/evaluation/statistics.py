"""95% confidence intervals, verdicts between methods, and ratings."""

import functools
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

# Intervals come from one number for each deal, or for each run. Between methods the run is the unit
# of evidence: more games cannot make up for one training's luck.


Interval = tuple[float, float]
Sample = NDArray[np.float64]

BETTER, WORSE, NOT_SETTLED = "better", "worse", "not settled"

_Z = NormalDist().inv_cdf(0.975)
# Brown, Cai and DasGupta's lower bounds for 0 to 3 events, where Wilson's keep too far from 0: the
# Poisson means at which so many events come one time in twenty.
_POISSON_BOUNDS = (0, 0.0513, 0.355, 0.818)


def mean_interval(by_deal: Sample) -> Interval:
    """The interval for the mean length of games, from two deals or more.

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
    spread = (deals * float(by_deal.var()) + widest) / deals
    size = max(deals, deals * widest / spread) if widest else deals
    return _lower_bound(share, size), 1 - _lower_bound(1 - share, size)


def bounded_interval(by_deal: Sample, lowest: float = -1, highest: float = 1) -> Interval:
    """The interval for the mean of a figure with known bounds, such as a reward."""
    span = highest - lowest
    low, high = share_interval(np.clip((by_deal - lowest) / span, 0, 1))
    return lowest + span * low, lowest + span * high


def runs_interval(by_run: Sample, noise: float) -> Interval:
    """Student's interval for the mean over two runs or more.

    ``noise`` is the variance of one run's measurement. It stands in if the runs show none at all.
    """
    return _around(by_run.mean(), _margin(by_run, noise))


def difference_interval(first: Sample, second: Sample, noise: float) -> Interval:
    """The interval for the first runs' mean less the second's, whatever their spreads.

    It is Welch's for equal numbers of runs. For unequal numbers Welch's can miss one time in eight,
    so those get Banerjee's, which never misses more than it says. A side with a single value is a
    constant.
    """
    difference = first.mean() - second.mean()
    if len(first) != len(second) or len(first) == 1:
        return _around(difference, math.hypot(_margin(first, noise), _margin(second, noise)))
    ours, theirs = _variance_of_mean(first, noise), _variance_of_mean(second, noise)
    freedom = (len(first) - 1) * (ours + theirs) ** 2 / (ours**2 + theirs**2)
    return _around(difference, t_quantile(freedom) * math.sqrt(ours + theirs))


def widen(interval: Interval, margin: float) -> Interval:
    """A symmetric interval that also allows for an independent error with this margin."""
    low, high = interval
    return _around((low + high) / 2, math.hypot((high - low) / 2, margin))


def variance_behind(interval: Interval) -> float:
    """The variance of a normal estimate whose interval is this wide."""
    low, high = interval
    return ((high - low) / (2 * _Z)) ** 2


@functools.lru_cache
def t_quantile(freedom: float) -> float:
    """Student's 97.5% point. For t = sqrt(freedom) tan(a), a's density is cos(a)**(freedom - 1)."""
    angles = np.linspace(0, min(np.pi / 2, 8 / freedom**0.5), 4_001)
    areas = np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1))
    return float(freedom**0.5 * np.tan(np.interp(0.95 * areas[-1], areas, angles[1:])))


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


@dataclass(frozen=True)
class Difference:
    """One method's mean less another's."""

    first: str
    second: str
    difference: float
    difference_interval: Interval
    verdict: str  # on the first: BETTER, WORSE or NOT_SETTLED

    def describe(self) -> str:
        """The verdict as the end of a sentence."""
        if self.verdict == NOT_SETTLED:
            return f"whether {self.first} or {self.second} is better is not settled"
        return f"{self.first} is {self.verdict} than {self.second}"


def differences_among(
    methods: Mapping[str, Measurements], widest: float = math.inf, lower_is_better: bool = False
) -> list[Difference]:
    """Set every two methods against each other. On the same deals, one run stands for itself.

    ``widest`` is the most that two figures can differ by.
    """
    differences = []
    for (name, first), (other, second) in itertools.combinations(methods.items(), 2):
        low, high = difference_interval(first.by_run, second.by_run, max(first.noise, second.noise))
        if first.by_deal is not None and second.by_deal is not None:
            margin = _margin_of_deals(first.by_deal - second.by_deal, first, second)
            low, high = widen((low, high), margin)
        verdict = BETTER if (high < 0) == lower_is_better else WORSE
        verdict = NOT_SETTLED if low <= 0 <= high else verdict
        interval = max(low, -widest), min(high, widest)
        differences.append(Difference(name, other, first.mean - second.mean, interval, verdict))
    return differences


def _margin_of_deals(by_deal: Sample, *methods: Measurements) -> float:
    """The margin for luck that all runs share, which their spread therefore cannot show.

    Each run's own luck is taken out, since that spread does show it. One imaginary deal that is off
    by 1 keeps equal results from shrinking the margin to nothing.
    """
    deals = len(by_deal)
    own_luck = sum(method.noise / len(method.by_run) for method in methods)
    shared = max(float(by_deal.var(ddof=1)) / deals - own_luck, 0) + 1 / deals**2
    return t_quantile(deals - 1) * math.sqrt(shared)


def _around(centre: float, margin: float) -> Interval:
    return float(centre - margin), float(centre + margin)


def _lower_bound(share: float, size: float) -> float:
    pull = _Z**2 / size
    margin = _Z * np.sqrt(share * (1 - share) / size + pull / size / 4)
    wilson = float(share + pull / 2 - margin) / (1 + pull)
    poisson = np.interp(share * size, range(len(_POISSON_BOUNDS)), _POISSON_BOUNDS, right=np.inf)
    return max(0.0, min(share, wilson, float(poisson / size)))


def _margin(by_run: Sample, noise: float) -> float:
    if len(by_run) == 1:
        return 0.0
    return t_quantile(len(by_run) - 1) * math.sqrt(_variance_of_mean(by_run, noise))


def _variance_of_mean(by_run: Sample, noise: float) -> float:
    return float(by_run.var(ddof=1) if np.ptp(by_run) else noise) / len(by_run)


# Bradley-Terry ratings. The libraries for them bring SciPy, which outweighs all of fourkind.


Numbers = NDArray[np.float64]

_ELO = 400 / np.log(10)  # points for each unit of log odds
_PRIOR = 0.5  # wins, and as many losses, for a bot in all: they keep every rating finite
_LEAST_WINS = 1e-5  # in a sampled result
_SAMPLES = 1_000  # of all the results, for the intervals
_MANY_BOTS, _SAMPLES_FOR_MANY = 50, 300
_CELLS_AT_ONCE = 1 << 18  # of the Hessians of the samples that are fitted together
_MAX_NEWTON_STEPS, _PRECISION = 60, 0.02
_RIDGE = 1e-6  # Only differences count, so the Hessian needs this to have an inverse.


class MatchScore(NamedTuple):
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
    matches: Sequence[MatchScore],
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
        self, bots: int, matches: Sequence[MatchScore], players: int, anchors: Mapping[int, float]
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
