"""The arena: bots against bots, on the same deals from every seat."""

import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fourkind_env.batch.agent import Agent, name_of
from fourkind_env.batch.bot_games import BotGames
from fourkind_env.batch.move_log import MoveLog
from fourkind_env.batch.tables import NOBODY
from fourkind_env.model.game import checked_players
from fourkind_env.support.errors import InputError, whole_number
from fourkind_env.support.seeds import derive_seed

from ..bots.loading import Spec, load_for_table
from ..bots.lookahead import LONE_MAX_ROUNDS, MAX_ROUNDS
from ..bots.solver import solve
from ..bots.specs import pinned
from .intervals import Interval, mean_interval, share_interval
from .ranking import Match, Rating, rated
from .saving import Batch, GameSaver, Keeper

MAX_GAMES = 20_000_000
DEFAULT_GAMES = 10_000
BATCH = 4_096  # games in play at once

Progress = Callable[[int, int], None]  # the games played so far, and their total
# A column for each deal. Its rows are the shares won, lost and unfinished, the rounds, and the
# shares that the agent and that the opponent forfeited, which only a contest's entries can do.
ByDeal = NDArray[np.float64]
WON, LOST, UNFINISHED, ROUNDS, FORFEITED, HANDED_OVER = range(6)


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
    pairs, results, played = pairings(len(entrants), arena.players), [], 0
    for first, second in pairs:
        batches = []
        for batch in arena.play(entrants[first], entrants[second], saver):
            batches.append(batch)
            played += batch.shape[1] * arena.players
            if on_progress:
                on_progress(played, len(pairs) * arena.games)
        names = entrants[first].name, entrants[second].name
        results.append(summarize_match(*names, arena.players, np.concatenate(batches, axis=1)))
    names_in_order = [entrant.name for entrant in entrants]
    return Tournament(results, ranking_of(names_in_order, pairs, results, arena.players))


class Arena:
    """One set of deals, on which every match is played."""

    def __init__(
        self, players: int, games: int, seed: int | None, max_rounds: int | None = None
    ) -> None:
        self.players = checked_players(players)
        deals = -(-whole_number("the number of games", games, 1, MAX_GAMES) // self.players)
        self.deals = max(deals, 2)  # One deal would say nothing about spread.
        self.games = self.deals * self.players
        usual = LONE_MAX_ROUNDS if self.players == 1 else MAX_ROUNDS
        self.max_rounds = usual if max_rounds is None else max_rounds
        self._seed, self._first_deal = seed, derive_seed(seed, "arena deals")

    def enter(self, spec: Spec, number: int, deterministic: bool = False) -> Entrant:
        seed = derive_seed(self._seed, f"entrant {number}")
        agent = load_for_table(spec, self.players, seed, deterministic)
        if isinstance(spec, str | os.PathLike):
            return Entrant(os.fspath(spec), agent, pinned(spec))
        return Entrant(name_of(agent), agent, name_of(agent))

    def play(
        self, agent: Entrant, opponent: Entrant, keeper: Keeper | None = None
    ) -> Iterator[ByDeal]:
        """A match, in batches."""
        players, per_batch = self.players, min(self.deals, BATCH // self.players)
        tables = BotGames(per_batch * players, players, self.max_rounds)
        deal_at, seat_at = np.divmod(tables.everywhere, players)
        for seat in range(players):
            tables.seat(opponent.agent, seat, np.flatnonzero(seat_at != seat), opponent.name)
            tables.seat(agent.agent, seat, np.flatnonzero(seat_at == seat), agent.name)
        if keeper:
            keeper.begin_match()
            tables.move_log = MoveLog()
        tables.play([self._first_deal + deal for deal in deal_at.tolist()])
        for start in range(0, self.deals, per_batch):
            count = min(per_batch, self.deals - start) * players
            if start:
                tables.play_again(count)
            by_game = self._by_game(tables, seat_at)[:, :count]
            if keeper and tables.move_log:
                outcomes = by_game[:ROUNDS].argmax(axis=0)
                if not keeper.keep(Batch(tables.move_log, agent, opponent, seat_at, outcomes)):
                    tables.move_log = None
            yield by_game.reshape(len(by_game), -1, players).mean(axis=2)

    def walkover(self, agent_is_out: bool, opponent_is_out: bool) -> ByDeal:
        """A match that is not played. Whoever is out loses every game."""
        by_deal = np.zeros((HANDED_OVER + 1, self.deals))
        by_deal[[LOST, FORFEITED]], by_deal[WON] = agent_is_out, not agent_is_out
        by_deal[HANDED_OVER], by_deal[ROUNDS] = opponent_is_out, self._rounds_of_a_forfeit(0)
        return by_deal

    def _by_game(self, tables: BotGames, seats: NDArray[np.int64]) -> NDArray[np.float64]:
        winners, rounds = tables.winners, tables.turns / self.players
        unfinished = (winners == NOBODY) & (rounds >= self.max_rounds)
        broken_off = (winners == NOBODY) & ~unfinished
        forfeited = broken_off & (tables.seats_to_move == seats)
        handed_over = broken_off & ~forfeited
        won = (winners == seats) | handed_over
        rounds[forfeited] = self._rounds_of_a_forfeit(rounds[forfeited])
        return np.array([won, ~won & ~unfinished, unfinished, rounds, forfeited, handed_over])

    def _rounds_of_a_forfeit(self, played: ArrayLike) -> ArrayLike:
        """Alone, few rounds are the aim, so giving up must not save any."""
        return self.max_rounds if self.players == 1 else played


def pairings(entrants: int, players: int, both_ways: bool = False) -> list[tuple[int, int]]:
    """The matches of a round robin. Two bots at a larger table meet once, unless ``both_ways``."""
    if players == 1 or entrants == 1:
        return [(entrant, entrant) for entrant in range(entrants)]
    if players == 2 or (entrants == 2 and not both_ways):
        return list(itertools.combinations(range(entrants), 2))
    # At a larger table, A among Bs is another game than B among As.
    return list(itertools.permutations(range(entrants), 2))


def ranking_of(
    names: Sequence[str],
    pairs: Sequence[tuple[int, int]],
    results: Sequence[ArenaResult],
    players: int,
) -> list[Rating]:
    """``pairs`` has each result's bots, as places in ``names``. An unfinished game is shared."""
    matches = [
        Match(first, second, result.games, result.win + result.unfinished / players)
        for (first, second), result in zip(pairs, results, strict=True)
        if first != second
    ]
    return rated(names, matches, players)


def summarize_match(agent: str, opponent: str, players: int, by_deal: ByDeal) -> ArenaResult:
    won, lost, unfinished, rounds = by_deal[:FORFEITED]
    regret = rounds - solve().expected_turns if players == 1 else None
    return ArenaResult(
        agent=agent,
        opponent=None if players == 1 else opponent,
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
