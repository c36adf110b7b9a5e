"""The arena: bots against bots, on the same deals from every seat."""

import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fourkind_env.batch.agent import Agent, name_of
from fourkind_env.batch.tables import NOBODY, Tables
from fourkind_env.support.seeds import state_for
from fourkind_env.model.game import checked_players
from fourkind_env.support.errors import InputError, whole_number

from ..bots.loading import Spec, load_for_table
from ..bots.solver import solve
from .intervals import Interval, mean_interval, share_interval

MAX_GAMES = 20_000_000
DEFAULT_GAMES = 10_000
DEFAULT_MAX_ROUNDS = 100
LONE_MAX_ROUNDS = 1_000  # Even best play needs over 100 turns now and then.
_BATCH = 4_096  # games in play at once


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


class _Entrant(NamedTuple):
    name: str
    agent: Agent


def run_arena(
    specs: Sequence[Spec | Agent],
    players: int = 2,
    games: int = DEFAULT_GAMES,
    seed: int | None = None,
    max_rounds: int | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> list[ArenaResult]:
    """Play bots against one another, and return a result for each match.

    In a match, one bot takes one seat and another takes the rest. Each deal is played once from
    each seat, so ``games`` is rounded up to a multiple of ``players``. One bot meets itself, two
    meet head to head, and more play a round robin. With one player, each bot plays alone.

    ``max_rounds`` is 100 by default, or 1,000 alone. ``on_progress`` receives the games played so
    far and their total.
    """
    players = checked_players(players)
    deals = -(-whole_number("the number of games", games, 1, MAX_GAMES) // players)
    deals = max(deals, 2)  # One deal would say nothing about spread.
    if max_rounds is None:
        max_rounds = LONE_MAX_ROUNDS if players == 1 else DEFAULT_MAX_ROUNDS
    if isinstance(specs, str) or not specs:
        raise InputError("the arena needs a list of one or more bots")
    entrants = [
        _enter(spec, players, state_for(seed, f"entrant {number}"))
        for number, spec in enumerate(specs)
    ]
    first_seed = state_for(seed, "arena deals")
    matches = _matches(entrants, players)
    results, played = [], 0
    for agent, opponent in matches:
        batches = []
        for batch in _play(agent, opponent, players, deals, first_seed, max_rounds):
            batches.append(batch)
            played += batch.shape[1] * players
            if on_progress:
                on_progress(played, len(matches) * deals * players)
        results.append(_summarise(agent, opponent, players, np.concatenate(batches, axis=1)))
    return results


def _enter(spec: Spec | Agent, players: int, seed: int) -> _Entrant:
    if isinstance(spec, str | os.PathLike):
        return _Entrant(os.fspath(spec), load_for_table(spec, players, seed))
    return _Entrant(name_of(spec), spec)


def _matches(entrants: list[_Entrant], players: int) -> list[tuple[_Entrant, _Entrant]]:
    if players == 1 or len(entrants) == 1:
        return [(entrant, entrant) for entrant in entrants]
    if players == 2 or len(entrants) == 2:
        return list(itertools.combinations(entrants, 2))
    # At a larger table, A among Bs is another game than B among As.
    return list(itertools.permutations(entrants, 2))


def _play(
    agent: _Entrant, opponent: _Entrant, players: int, deals: int, first_seed: int, max_rounds: int
) -> Iterator[NDArray[np.float64]]:
    """Batches with a column for each deal: its shares won, lost and unfinished, and its rounds."""
    per_batch = min(deals, _BATCH // players)
    tables = Tables(per_batch * players, players, max_rounds, redeal=False)
    deal_at, seat_at = np.divmod(tables.everywhere, players)
    for seat in range(players):
        tables.seat(opponent.agent, seat, np.flatnonzero(seat_at != seat), opponent.name)
        tables.seat(agent.agent, seat, np.flatnonzero(seat_at == seat), agent.name)
    # With a bot in every seat, dealing plays the whole game.
    report = tables.reset([first_seed + deal for deal in deal_at.tolist()])
    for start in range(0, deals, per_batch):
        count = min(per_batch, deals - start) * players
        if start:
            tables.restart(tables.everywhere[:count], report)
        winners = tables.winners[:count]
        won, unfinished = winners == seat_at[:count], winners == NOBODY
        by_game = np.array(
            [won, ~won & ~unfinished, unfinished, tables.turns[:count] / players]
        )
        yield by_game.reshape(len(by_game), -1, players).mean(axis=2)


def _summarise(
    agent: _Entrant, opponent: _Entrant, players: int, by_deal: NDArray[np.float64]
) -> ArenaResult:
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
