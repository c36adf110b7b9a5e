"""``score``: each method's results against a fixed suite of rivals. Its types are also the JSON."""

import contextlib
import itertools
import os
import platform
import shlex
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from fourkind_env.batch.opponents import SELF
from fourkind_env.engine.rules import mean_reward
from fourkind_env.layout import MAX_PLAYERS
from fourkind_env.support.errors import AgentError, InputError, whole_number
from fourkind_env.support.files import REPEATED, distinct_names

from ..bots.built_in import SHIPPED, shipped_file
from ..bots.sampling_agents import describe_untrained
from ..bots.specs import Bot, Spec, identity_of, read_bot
from ..processes.workers import WorkerDied, Workers, usable_cores
from ..progress import Progress, ignore_progress
from .arena import Arena, Values, reward_interval
from .seeds import read_method, run_at, seeds_among
from .statistics import Difference, Interval, Measurements, differences_among

# Suite 1: the rivals and the deals on which every score rests. It never changes.


SUITE = 1
PRACTICE = ("greedy", "counter", "blocker", "style:any")  # A method may train against these.
UNMET = ("style:hider", "style:clinger", "style:picker", "level2", "level3", "champion", "master")
RIVALS = (*PRACTICE, *UNMET)
SEED = 1_000_001  # far from the seeds with which people train, and so from their closing games
MAX_ROUNDS = 100
DEFAULT_GAMES = 4_000  # against each rival
MAX_GAMES = 1_000_000  # Every deal's reward is kept.

_REFRESH_SECONDS = 0.1


class Played(NamedTuple):
    """One match of a bot."""

    rewards: Values  # its mean reward in each deal
    doubt: str  # what to say if it is out of its depth at this table size


class _Match(NamedTuple):
    bot: int  # its place among the bots
    rival: str


def suite_arena(players: int, games: int, seed: int | None) -> Arena:
    """The arena with the suite's own deals, unless a seed asks for others."""
    players = whole_number("the number of players", players, 2, MAX_PLAYERS)
    games = whole_number("the number of games", games, 1, MAX_GAMES)
    return Arena(players, games, SEED if seed is None else seed, MAX_ROUNDS)


def play_suite(arena: Arena, bots: Sequence[Bot], on_progress: Progress) -> list[dict[str, Played]]:
    """Play each bot against each rival, on every core. Live objects play in this process.

    Both sides are loaded anew for each match, so a result depends neither on the other bots nor on
    the number of cores. The matches go rival by rival, so that a broken bot shows at once.
    """
    matches = [_Match(bot, rival) for rival in RIVALS for bot in range(len(bots))]
    played = dict.fromkeys(matches, 0)
    results: dict[_Match, Played] = {}

    def count(match: _Match, more: int) -> None:
        played[match] += more

    def report() -> None:
        on_progress(sum(played.values()), len(matches) * arena.games)

    def submit(workers: Workers, match: _Match) -> Future[Played]:
        arguments = arena, bots[match.bot], match.rival
        return workers.submit(_play_in_worker, *arguments, on_progress=partial(count, match))

    with Workers() as workers:
        calls = {
            submit(workers, match): match
            for match in matches
            if usable_cores() > 1 and not bots[match.bot].is_live
        }
        while calls:
            for call in wait(calls, _REFRESH_SECONDS, FIRST_EXCEPTION).done:
                match = calls.pop(call)
                try:
                    results[match] = call.result()
                except WorkerDied as error:
                    name = bots[match.bot].given
                    raise AgentError(f"{name} failed against {match.rival}: {error}") from error
            report()
    for match in matches:
        if match not in results:
            results[match] = _play_match(arena, bots[match.bot], match.rival, partial(count, match))
            report()
    return [{rival: results[_Match(bot, rival)] for rival in RIVALS} for bot in range(len(bots))]


def _play_match(arena: Arena, bot: Bot, rival: str, on_progress: Callable[[int], None]) -> Played:
    own = arena.enter(bot, 0)
    deals = arena.play_match(own, arena.enter(read_bot(rival), 1), on_progress)
    trained_for = getattr(own.seat.agent, "trained_for", ())
    return Played(deals.rewards(arena.players), describe_untrained(trained_for, arena.players))


def _play_in_worker(
    arena: Arena, bot: Bot, rival: str, on_progress: Callable[[int], None]
) -> Played:
    """Play on one thread. With a worker on every core, a bot's threads would only queue."""
    os.environ["OMP_NUM_THREADS"] = "1"  # for torch, which is not loaded yet
    with threadpool_limits(1):
        return _play_match(arena, bot, rival, on_progress)


# What those games say of each method.


_PACKAGES = ("fourkind", "numpy", "numba", "gymnasium", "torch", "stable-baselines3", "sb3-contrib")

Matches = dict[str, Played]  # a bot's, by rival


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
    games: int = DEFAULT_GAMES,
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
    arena = suite_arena(players, games, seed)
    given = bots if isinstance(bots, list | tuple) else [bots]
    if not given:
        raise InputError("there is no bot to score")
    names, seeds, notes = zip(*(_seeds_of(each, arena.players) for each in given), strict=True)
    everybody = [bot for its_seeds in seeds for bot in its_seeds]
    played = iter(play_suite(arena, everybody, on_progress or ignore_progress))
    scores, measurements = [], {}
    for at, name in enumerate(distinct_names(names, REPEATED)):
        runs = list(itertools.islice(played, len(seeds[at])))
        scores.append(_summarize(name, seeds[at], runs, notes[at], arena.players))
        measurements[name] = Measurements.on_same_deals(_mean_against(UNMET, runs))
    differences = differences_among(measurements, widest=1 - _lowest_reward(arena.players))
    versions = installed_versions()
    return Scores(SUITE, arena.players, arena.games, arena.seed, versions, scores, differences)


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
            "unmet" if rival in UNMET else "practice",
            *estimate_reward(_mean_against([rival], runs), players),
        )
        for rival in RIVALS
    ]
    worst = min(results, key=lambda result: result.reward)
    unmet = _mean_against(UNMET, runs)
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
        practice=float(_mean_against(PRACTICE, runs).mean()),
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
    unmet = {rival: rival for rival in UNMET}
    # A copy of a shipped bot's network counts as that bot.
    for name in unmet.keys() & SHIPPED:
        unmet[read_bot(shipped_file(name, players)).fingerprint] = name
    if bot.fingerprint in UNMET:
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
