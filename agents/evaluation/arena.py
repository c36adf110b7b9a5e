"""The arena: bots against bots, on the same deals from every seat."""

import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fourkind_env.batch.agent import Agent, name_of
from fourkind_env.batch.bot_games import BotGames
from fourkind_env.batch.logbook import Logbook
from fourkind_env.batch.tables import NOBODY
from fourkind_env.model.game import checked_players
from fourkind_env.support.errors import InputError, whole_number
from fourkind_env.support.seeds import state_for

from ..bots.loading import Spec, load_for_table
from ..bots.lookahead import LONE_MAX_ROUNDS, MAX_ROUNDS
from ..bots.solver import solve
from ..bots.specs import pinned
from .intervals import Interval, mean_interval, share_interval
from .ranking import GROUPS, Rating, ratings
from .saving import GameSaver

MAX_GAMES = 20_000_000
DEFAULT_GAMES = 10_000
_BATCH = 4_096  # games in play at once

Progress = Callable[[int, int], None]  # the games played so far, and their total
ByDeal = NDArray[np.float64]  # a column for each deal: shares won, lost and unfinished, and rounds


@dataclass(frozen=True)
class ArenaResult:
    """How one bot did against a table of another. Shares run from 0 to 1; intervals are 95%."""

    agent: str
    opponent: str | None  # None when alone
    games: int
    win: float
    loss: float
    unfinished: float
    win_interval: Interval
    loss_interval: Interval
    unfinished_interval: Interval
    mean_rounds: float
    mean_rounds_interval: Interval
    regret: float | None  # Alone: turns beyond best play's. A lower bound if some are unfinished.
    regret_interval: Interval | None


class Entrant(NamedTuple):
    name: str
    agent: Agent
    spec: str  # for records


@dataclass(frozen=True)
class Tournament:
    results: list[ArenaResult]
    ranking: list[Rating]  # best first; empty alone, or with one bot


def run_arena(
    specs: Sequence[Spec],
    players: int = 2,
    games: int = DEFAULT_GAMES,
    seed: int | None = None,
    max_rounds: int | None = None,
    on_progress: Progress | None = None,
    deterministic: bool = False,
) -> list[ArenaResult]:
    """Play bots against one another, and return a result for each match.

    In a match, one bot takes one seat and another takes the rest. Each deal is played once from
    each seat, so ``games`` is rounded up to a multiple of ``players``. One bot meets itself, two
    meet head to head, and more play a round robin. With one player, each bot plays alone.

    ``max_rounds`` is 100 by default, or 1,000 alone. ``on_progress`` receives the games played so
    far and their total. With ``deterministic``, networks loaded here make their likeliest move.
    """
    return run_tournament(
        specs, players, games, seed, max_rounds, on_progress, deterministic
    ).results


def run_tournament(
    specs: Sequence[Spec],
    players: int = 2,
    games: int = DEFAULT_GAMES,
    seed: int | None = None,
    max_rounds: int | None = None,
    on_progress: Progress | None = None,
    deterministic: bool = False,
    saver: GameSaver | None = None,
) -> Tournament:
    """As ``run_arena``, with the bots' ranking beside the ``results``."""
    arena = Arena(players, games, seed, max_rounds)
    if isinstance(specs, str | os.PathLike) or not isinstance(specs, Sequence) or not specs:
        raise InputError("the arena needs a list of one or more bots")
    entrants = [arena.enter(spec, number, deterministic) for number, spec in enumerate(specs)]
    pairs, results, played = _pairs(len(entrants), arena.players), [], 0
    group_of_deal = np.arange(arena.deals) % GROUPS
    wins = np.zeros((min(GROUPS, arena.deals), len(entrants), len(entrants)))
    for first, second in pairs:
        batches = []
        for batch in arena.play(entrants[first], entrants[second], saver):
            batches.append(batch)
            played += batch.shape[1] * arena.players
            if on_progress:
                on_progress(played, len(pairs) * arena.deals * arena.players)
        by_deal = np.concatenate(batches, axis=1)
        results.append(_summarise(entrants[first], entrants[second], arena.players, by_deal))
        # An unfinished game is shared. A win against several rivals is a win against each.
        share = by_deal[0] + by_deal[2] / arena.players
        wins[:, first, second] += np.bincount(group_of_deal, share * (arena.players - 1))
        wins[:, second, first] += np.bincount(group_of_deal, 1 - share)
    ranked = arena.players > 1 and len(entrants) > 1
    return Tournament(results, ratings([e.name for e in entrants], wins) if ranked else [])


class Arena:
    """One set of deals, on which every match is played."""

    def __init__(
        self, players: int, games: int, seed: int | None, max_rounds: int | None = None
    ) -> None:
        self.players = checked_players(players)
        deals = -(-whole_number("the number of games", games, 1, MAX_GAMES) // self.players)
        self.deals = max(deals, 2)  # One deal would say nothing about spread.
        usual = LONE_MAX_ROUNDS if self.players == 1 else MAX_ROUNDS
        self._max_rounds = usual if max_rounds is None else max_rounds
        self._seed, self._first_deal = seed, state_for(seed, "arena deals")

    def enter(self, spec: Spec, number: int, deterministic: bool = False) -> Entrant:
        seed = state_for(self._seed, f"entrant {number}")
        agent = load_for_table(spec, self.players, seed, deterministic)
        if isinstance(spec, str | os.PathLike):
            return Entrant(os.fspath(spec), agent, pinned(os.fspath(spec)))
        return Entrant(name_of(agent), agent, name_of(agent))

    def play(
        self, agent: Entrant, opponent: Entrant, saver: GameSaver | None = None
    ) -> Iterator[ByDeal]:
        """A match, in batches."""
        players, per_batch = self.players, min(self.deals, _BATCH // self.players)
        tables = BotGames(per_batch * players, players, self._max_rounds)
        deal_at, seat_at = np.divmod(tables.everywhere, players)
        for seat in range(players):
            tables.seat(opponent.agent, seat, np.flatnonzero(seat_at != seat), opponent.name)
            tables.seat(agent.agent, seat, np.flatnonzero(seat_at == seat), agent.name)
        if saver:
            saver.begin_match(agent.name, (opponent.spec,) * (players - 1))
            tables.logbook = Logbook()
        tables.play([self._first_deal + deal for deal in deal_at.tolist()])
        for start in range(0, self.deals, per_batch):
            count = min(per_batch, self.deals - start) * players
            if start:
                tables.play_again(count)
            winners = tables.winners[:count]
            won, unfinished = winners == seat_at[:count], winners == NOBODY
            by_game = np.array(
                [won, ~won & ~unfinished, unfinished, tables.turns[:count] / players]
            )
            if saver and tables.logbook:
                saver.save(tables.logbook, seat_at, by_game[:3].argmax(axis=0))
                tables.logbook = tables.logbook if saver.wants_more else None
            yield by_game.reshape(len(by_game), -1, players).mean(axis=2)


def _pairs(entrants: int, players: int) -> list[tuple[int, int]]:
    if players == 1 or entrants == 1:
        return [(entrant, entrant) for entrant in range(entrants)]
    if players == 2 or entrants == 2:
        return list(itertools.combinations(range(entrants), 2))
    # At a larger table, A among Bs is another game than B among As.
    return list(itertools.permutations(range(entrants), 2))


def _summarise(agent: Entrant, opponent: Entrant, players: int, by_deal: ByDeal) -> ArenaResult:
    won, lost, unfinished, rounds = by_deal
    regret = rounds - solve().expected_turns if players == 1 else None
    return ArenaResult(
        agent=agent.name,
        opponent=None if players == 1 else opponent.name,
        games=len(won) * players,
        win=float(won.mean()),
        loss=float(lost.mean()),
        unfinished=float(unfinished.mean()),
        win_interval=share_interval(won),
        loss_interval=share_interval(lost),
        unfinished_interval=share_interval(unfinished),
        mean_rounds=float(rounds.mean()),
        mean_rounds_interval=mean_interval(rounds),
        regret=None if regret is None else float(regret.mean()),
        regret_interval=None if regret is None else mean_interval(regret),
    )
