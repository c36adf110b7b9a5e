"""Suite 1: the rivals and the deals on which every score rests. It never changes."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from functools import partial
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from fourkind_env.layout import MAX_PLAYERS
from fourkind_env.support.errors import AgentError, whole_number
from fourkind_env.support.progress import Progress
from fourkind_env.support.workers import WorkerDied, Workers, usable_cores

from ..bots.specs import Bot, read_bot
from ..bots.stochastic import describe_untrained
from .arena import Arena, Values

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
