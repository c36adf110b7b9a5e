"""Bradley-Terry ratings. The libraries for them bring SciPy, which outweighs all of fourkind."""

from collections.abc import Callable, Sequence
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
_CELLS = 1 << 17  # matches that are fitted at once, of all draws
_NEWTON_STEPS, _PRECISION, _NUDGE = 60, 0.02, 1e-6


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
    rng, at_once, drawn = np.random.default_rng(0), max(1, _CELLS // len(matches)), []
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
    strengths, unsettled = np.tile(start, (len(won), 1)), np.arange(len(won))
    for _ in range(_NEWTON_STEPS):
        steps = _newton_steps(pairs, won[unsettled], lost[unsettled], strengths[unsettled])
        longest = np.abs(steps).max(axis=1)
        strengths[unsettled] += steps / np.maximum(1, longest)[:, None]
        if not len(unsettled := unsettled[longest > _PRECISION]):
            break
    return np.asarray(strengths - strengths.mean(axis=1, keepdims=True))


def _newton_steps(pairs: NDArray[np.int64], won: Numbers, lost: Numbers, now: Numbers) -> Numbers:
    first, second = np.arange(len(now))[:, None] * now.shape[1] + pairs[:, None]

    def gaps(by_bot: Numbers) -> Numbers:
        return np.asarray(by_bot.take(first) - by_bot.take(second))

    def summed(by_match: Numbers, sign: int = -1) -> Numbers:
        ours, theirs = (
            np.bincount(side.ravel(), by_match.ravel(), now.size) for side in (first, second)
        )
        return np.asarray(ours + sign * theirs).reshape(now.shape)

    chances = 1 / (1 + np.exp(-gaps(now)))
    links = (won + lost) * chances * (1 - chances)
    slopes = summed(won - (won + lost) * chances)
    # Only differences count, so the curvature needs a nudge to have an inverse.
    return _solved(
        lambda x: summed(links * gaps(x)) + _NUDGE * x, summed(links, 1) + _NUDGE, slopes
    )


def _solved(times: Callable[[Numbers], Numbers], diagonal: Numbers, goal: Numbers) -> Numbers:
    """By conjugate gradients, whose cost grows with the matches and not with the bots cubed."""

    def dot(left: Numbers, right: Numbers) -> Numbers:
        return np.asarray((left * right).sum(axis=1, keepdims=True) + 1e-300)

    answer, rest, way = np.zeros_like(goal), goal, goal / diagonal
    error = first_error = dot(rest, way)
    for _ in range(goal.shape[1] + 2):
        effect = times(way)
        length = np.where(error > 1e-6 * first_error, error / dot(way, effect), 0)
        if not length.any():
            break
        answer, rest = answer + length * way, rest - length * effect
        error, before = dot(rest, rest / diagonal), error
        way = rest / diagonal + error / before * way
    return answer
