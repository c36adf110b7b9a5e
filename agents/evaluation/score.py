"""``score``: what the games against the suite say of each method. Its types are also the JSON."""

import contextlib
import itertools
import platform
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import numpy as np

from fourkind_env.batch.opponents import SELF
from fourkind_env.model.rewards import mean_reward
from fourkind_env.support.errors import InputError
from fourkind_env.support.files import REPEATED, distinct_names
from fourkind_env.support.progress import Progress, ignore_progress

from ..bots.shipped import SHIPPED
from ..bots.specs import Bot, Spec, identity_of, read_bot
from ..networks.weights import shipped_file
from . import suite
from .arena import Values, reward_interval
from .methods import read_method, run_at, seeds_among
from .statistics import Difference, Interval, Measurements, differences_among

_PACKAGES = ("fourkind", "numpy", "numba", "gymnasium", "torch", "stable-baselines3", "sb3-contrib")

Matches = dict[str, suite.Played]  # a bot's, by rival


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
    notes: list[str]  # on whatever is left out or doubtful


@dataclass(frozen=True)
class Scores:
    """Every method's score, and all that is needed to repeat them."""

    suite: int
    players: int
    games: int  # against each rival
    seed: int
    versions: dict[str, str]
    bots: list[BotScore]
    differences: list[Difference]


def score(
    bots: Spec | Sequence[Spec],
    players: int = 2,
    games: int = suite.DEFAULT_GAMES,
    seed: int | None = None,
    on_progress: Progress | None = None,
) -> Scores:
    """Play bots against the suite's rivals, and return what ``fourkind score --json`` prints.

    Args:
        bots: One bot, or a list of them. A folder of bots, such as a group of runs, and an inner
            list each count as the seeds of one method.
        players: 2 to 4. The bot takes one seat, and each rival in turn takes all the others.
        games: How many are played against each rival, rounded up to a multiple of ``players``.
        seed: For other deals than the suite's own.
        on_progress: Receives the games played so far, and their total.
    """
    arena = suite.suite_arena(players, games, seed)
    given = bots if isinstance(bots, list | tuple) else [bots]
    if not given:
        raise InputError("there is no bot to score")
    names, seeds, notes = zip(*(_seeds_of(each, arena.players) for each in given), strict=True)
    everybody = [bot for its_seeds in seeds for bot in its_seeds]
    played = iter(suite.play_suite(arena, everybody, on_progress or ignore_progress))
    scores, measurements = [], {}
    for at, name in enumerate(distinct_names(names, REPEATED)):
        runs = list(itertools.islice(played, len(seeds[at])))
        scores.append(_summarize(name, seeds[at], runs, notes[at], arena.players))
        measurements[name] = Measurements.on_same_deals(_mean_against(suite.UNMET, runs))
    differences = differences_among(measurements, widest=1 - _lowest_reward(arena.players))
    versions = installed_versions()
    return Scores(
        suite.SUITE, arena.players, arena.games, arena.seed, versions, scores, differences
    )


def installed_versions() -> dict[str, str]:
    """Python's version, and that of each installed package on which a bot's moves can depend."""
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions


def estimate_reward(rewards: Values, players: int) -> tuple[float, Interval]:
    """The mean and its interval, from an array of shape (runs, deals)."""
    if len(rewards) == 1:
        return float(rewards.mean()), reward_interval(rewards[0], players)
    measurements = Measurements.on_same_deals(rewards)
    return measurements.mean, measurements.interval(lowest=_lowest_reward(players), highest=1.0)


def _seeds_of(given: Spec | Sequence[Spec], players: int) -> tuple[str, list[Bot], list[str]]:
    """A method's name, the bots that count, and its notes."""
    name, members, notes, is_folder = read_method(given)
    if len(members) == 1 and not is_folder and members[0].bot:  # It was asked for as it is.
        more = [members[0].shortfall] if members[0].shortfall else []
    else:
        members, more = seeds_among(members)
    bots = [member.bot for member in members if member.bot]
    if not bots:
        raise InputError(f"no run of {name} has finished")
    met = (note for bot in bots for note in _unmet_rivals_met(bot, players))
    return name, bots, [*met, *notes, *more]


def _summarize(
    name: str, bots: Sequence[Bot], runs: Sequence[Matches], notes: list[str], players: int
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
        MemberScore(bot.name, bot.fingerprint, float(by_deal.mean()))
        for bot, by_deal in zip(bots, unmet, strict=True)
    ]
    doubts = (match.doubt for run in runs for match in run.values() if match.doubt)
    return BotScore(
        name=name,
        runs=len(runs),
        score=score,
        score_interval=score_interval,
        practice=float(_mean_against(suite.PRACTICE, runs).mean()),
        worst=worst.reward,
        worst_opponent=worst.opponent,
        results=results,
        members=members,
        notes=list(dict.fromkeys([*notes, *doubts])),
    )


def _mean_against(rivals: Sequence[str], runs: Sequence[Matches]) -> Values:
    """Each run's mean reward in each deal. All rivals get the same deals, so their luck adds up."""
    return np.array([np.mean([run[rival].rewards for rival in rivals], axis=0) for run in runs])


def _lowest_reward(players: int) -> float:
    return float(mean_reward(won=0, lost=1, players=players))


# Whom a bot has met, as far as its own files show.


def _unmet_rivals_met(bot: Bot, players: int) -> list[str]:
    """A note for each unmet rival that the bot is, has trained against or began from."""
    unmet = {rival: rival for rival in suite.UNMET}
    # A copy of a shipped bot's network counts as that bot.
    for name in unmet.keys() & SHIPPED:
        unmet[read_bot(shipped_file(name, players)).fingerprint] = name
    if bot.fingerprint in suite.UNMET:
        return ["is one of the unmet rivals"]
    return [f"{way} {unmet[other]}" for way, other in _history_of(bot) if other in unmet]


def _history_of(bot: Bot) -> Iterator[tuple[str, str]]:
    """How it met whom, by identity. Bots that it was only measured against do not count.

    It follows ``--init`` back through the earlier runs that are still there, and unchanged.
    """
    seen: set[str] = set()
    while bot.spec not in seen and Path(bot.spec).is_absolute():
        seen.add(bot.spec)
        if run := run_at(Path(bot.spec)):
            rivals = run.settings.rivals if run.settings.players > 1 else []
            start, stored = run.settings.init, run.config.fingerprints
        else:
            command = bot.lineage
            rivals = [spec for spec in _values_of("--opponent", command) if spec != SELF]
            start, stored = next(iter(_values_of("--init", command)), ""), {}
        yield from (("trained against", identity_of(it, stored.get(it, ""))) for it in rivals)
        if not start:
            return
        yield "began from", identity_of(start, stored.get(start, ""))
        try:
            bot = read_bot(start)
        except InputError:
            return
        if start in stored and not bot.has_fingerprint(stored[start]):
            return


def _values_of(flag: str, command: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError:  # Another program may have put any text there.
        return []
    return [value for word, value in itertools.pairwise(words) if word == flag]
