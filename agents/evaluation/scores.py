"""Scores: what the games against the suite say of each method. These types are also the JSON."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fourkind_env.model.rewards import mean_reward
from fourkind_env.support.progress import Progress

from ..bots.specs import Spec
from . import suite
from .arena import Arena, Values, reward_interval
from .intervals import Interval
from .run_statistics import Contrast, Measurements, contrast
from .versions import installed_versions


class Method(NamedTuple):
    """One bot, or several that differ only in their seed."""

    name: str
    members: list[Spec]
    notes: list[str]  # why its score is not one against unmet rivals


@dataclass(frozen=True)
class RivalResult:
    """The env's mean reward against one rival, from -1 to 1."""

    opponent: str
    set: str  # "practice" or "unmet"
    reward: float
    reward_interval: Interval


@dataclass(frozen=True)
class MemberScore:
    """One seed of a method."""

    spec: str
    fingerprint: str
    score: float


@dataclass(frozen=True)
class BotScore:
    """A method's results. Its 95% intervals are over the games and, with several, the runs."""

    name: str
    runs: int
    score: float  # the mean reward against the unmet rivals
    score_interval: Interval
    practice: float  # the mean reward against the practice rivals
    worst: float  # the lowest reward against any rival
    worst_opponent: str
    results: list[RivalResult]
    members: list[MemberScore]
    notes: list[str]


@dataclass(frozen=True)
class ScoreDifference:
    """The first method's score less the second's."""

    first: str
    second: str
    difference: float
    difference_interval: Interval
    verdict: str  # on the first: "better", "worse" or "not settled"


@dataclass(frozen=True)
class Scores:
    """Every method's score, and all that is needed to repeat them."""

    suite: int
    players: int
    games: int  # against each rival
    seed: int
    versions: dict[str, str]
    bots: list[BotScore]
    differences: list[ScoreDifference]


def score_methods(arena: Arena, methods: Sequence[Method], on_progress: Progress) -> Scores:
    """Play the suite, and sum it up."""
    members = [member for method in methods for member in method.members]
    fingerprints = [member.fingerprint() for member in members]
    played = zip(fingerprints, suite.play_suite(arena, members, on_progress), strict=True)
    bots, measurements = [], {}
    for method in methods:
        its_fingerprints, runs = zip(*itertools.islice(played, len(method.members)), strict=True)
        bots.append(_summarize(method, its_fingerprints, runs, arena.players))
        measurements[method.name] = Measurements.on_same_deals(_mean_against(suite.UNMET, runs))
    differences = [
        _difference(first, second, contrast(measurements[first], measurements[second]), arena)
        for first, second in itertools.combinations(measurements, 2)
    ]
    return Scores(
        suite.SUITE, arena.players, arena.games, arena.seed, installed_versions(), bots, differences
    )


def estimate_reward(rewards: Values, players: int) -> tuple[float, Interval]:
    """The mean and its interval, from an array of shape (runs, deals)."""
    if len(rewards) == 1:
        return float(rewards.mean()), reward_interval(rewards[0], players)
    measurements = Measurements.on_same_deals(rewards)
    return measurements.mean, measurements.interval(lowest=_lowest_reward(players), highest=1.0)


def _difference(first: str, second: str, found: Contrast, arena: Arena) -> ScoreDifference:
    """The contrast, with its interval cut to what two rewards can differ by."""
    (low, high), widest = found.interval, 1 - _lowest_reward(arena.players)
    interval = max(low, -widest), min(high, widest)
    return ScoreDifference(first, second, found.difference, interval, found.verdict)


def _summarize(
    method: Method, fingerprints: Sequence[str], runs: Sequence[suite.Rewards], players: int
) -> BotScore:
    results = [
        RivalResult(
            rival,
            "unmet" if rival in suite.UNMET else "practice",
            *estimate_reward(_mean_against([rival], runs), players),
        )
        for rival in suite.RIVALS
    ]
    worst = min(results, key=lambda result: result.reward)
    unmet = _mean_against(suite.UNMET, runs)
    score, score_interval = estimate_reward(unmet, players)
    members = [
        MemberScore(member.name, fingerprint, float(by_deal.mean()))
        for member, fingerprint, by_deal in zip(method.members, fingerprints, unmet, strict=True)
    ]
    return BotScore(
        name=method.name,
        runs=len(runs),
        score=score,
        score_interval=score_interval,
        practice=float(_mean_against(suite.PRACTICE, runs).mean()),
        worst=worst.reward,
        worst_opponent=worst.opponent,
        results=results,
        members=members,
        notes=method.notes,
    )


def _mean_against(rivals: Sequence[str], runs: Sequence[suite.Rewards]) -> Values:
    """Each run's mean reward in each deal. All rivals get the same deals, so their luck adds up."""
    return np.array([np.mean([run[rival] for rival in rivals], axis=0) for run in runs])


def _lowest_reward(players: int) -> float:
    return float(mean_reward(won=0, lost=1, players=players))
