"""The arena: bots against bots, on the same deals from every seat."""

import contextlib
import itertools
import os
import re
import secrets
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from fourkind_env.batch.seats import Seat
from fourkind_env.batch.tables import MoveLog, Tables
from fourkind_env.engine.rng import derive_seed
from fourkind_env.engine.rules import lone_reward, mean_reward
from fourkind_env.engine.table import NOBODY
from fourkind_env.game import checked_players
from fourkind_env.records import MAX_BYTES, MAX_NAME, Record, serialize_record, short_name
from fourkind_env.support.errors import InputError, whole_number
from fourkind_env.support.files import REPEATED, distinct_names, free_paths, write_new
from fourkind_env.support.text import quoted

from ..bots.lookahead import LONE_MAX_ROUNDS, MAX_ROUNDS
from ..bots.solver import solve
from ..bots.specs import Bot, Spec, read_bot
from ..progress import Progress
from .statistics import (
    Interval,
    MatchScore,
    Rating,
    bounded_interval,
    fit_ratings,
    mean_interval,
    share_interval,
)

MAX_GAMES = 20_000_000
DEFAULT_GAMES = 10_000
BATCH = 4_096  # games in play at once
_DRAWN_SEEDS = 10**15  # too many to guess, and still exact in JavaScript's numbers

Values = NDArray[np.float64]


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
    reward: float | None = None  # the env's mean reward; None in results stored without it
    reward_interval: Interval | None = None


@dataclass(frozen=True)
class Tournament:
    """The matches among some bots, their ranking, and the settings that repeat them."""

    results: list[ArenaResult]
    ranking: list[Rating]  # best first; empty alone, or with one bot
    seed: int
    players: int
    max_rounds: int


class SeatedBot(NamedTuple):
    """A loaded bot, with its name for results and its spec and fingerprint for records."""

    name: str
    seat: Seat
    spec: str
    fingerprint: str


class DealResults(NamedTuple):
    """The first bot's results in a match: for each deal, the mean over that deal's games."""

    won: Values
    lost: Values
    unfinished: Values
    rounds: Values
    forfeited: Values  # part of ``lost``; only a contest's bots can forfeit
    opponent_forfeited: Values  # part of ``won``

    def rewards(self, players: int) -> Values:
        """The env's mean reward in each deal."""
        if players == 1:
            return np.asarray(lone_reward(self.won, self.rounds))
        return mean_reward(self.won, self.lost, players)

    def for_opponent(self) -> "DealResults":
        """The same games as the other bot of two players had them."""
        return self._replace(
            won=self.lost,
            lost=self.won,
            forfeited=self.opponent_forfeited,
            opponent_forfeited=self.forfeited,
        )


class PlayedBatch(NamedTuple):
    """Games of one match that were played at once, with all their moves."""

    move_log: MoveLog
    agent: SeatedBot
    opponent: SeatedBot
    seats: NDArray[np.int64]  # the agent's, at each table
    results: DealResults  # with a value for each table


class MatchObserver(Protocol):
    """Something that looks into a match's games, such as to save them."""

    def begin_match(self) -> None: ...

    def observe(self, batch: PlayedBatch) -> bool:
        """Look at a batch, and return whether the match's next batch is wanted too."""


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
    saver: MatchObserver | None = None,
) -> Tournament:
    """Play as ``run_arena`` does, and return the ranking and the seed beside the ``results``."""
    arena = Arena(players, games, seed, max_rounds)
    if isinstance(specs, str | os.PathLike) or not isinstance(specs, Sequence) or not specs:
        raise InputError("the arena needs a list of one or more bots")
    read = list(map(read_bot, specs))
    names = distinct_names((bot.given for bot in read), REPEATED)
    bots = [arena.enter(bot, at, deterministic, names[at]) for at, bot in enumerate(read)]
    pairs = round_robin_pairs(len(bots), arena.players)
    played = 0

    def count_games(more: int) -> None:
        nonlocal played
        played += more
        if on_progress:
            on_progress(played, len(pairs) * arena.games)

    results, matches = [], []
    for first, second in pairs:
        deals = arena.play_match(bots[first], bots[second], count_games, saver)
        results.append(arena.summarize(bots[first].name, bots[second].name, deals))
        if first != second:
            matches.append(match_score(first, second, results[-1], arena.players))
    ranking = fit_ratings([bot.name for bot in bots], matches, arena.players)
    return Tournament(results, ranking, arena.seed, arena.players, int(arena.max_rounds))


class Arena:
    """One set of deals, on which every match is played. Without a seed, it draws one."""

    def __init__(
        self, players: int, games: int, seed: int | None, max_rounds: int | None = None
    ) -> None:
        self.players = checked_players(players)
        deals = -(-whole_number("the number of games", games, 1, MAX_GAMES) // self.players)
        self.deals = max(deals, 2)  # One deal would say nothing about spread.
        self.games = self.deals * self.players
        usual = LONE_MAX_ROUNDS if self.players == 1 else MAX_ROUNDS
        self.max_rounds = usual if max_rounds is None else max_rounds
        if seed is None:
            seed = secrets.randbelow(_DRAWN_SEEDS)
        self.seed = whole_number("the seed", seed, 0)

    def enter(
        self, bot: Bot, number: int, deterministic: bool = False, name: str = ""
    ) -> SeatedBot:
        """Load a bot for this table size. Each ``number`` has a random stream of its own."""
        seed, name = derive_seed(self.seed, f"entrant {number}"), name or bot.given
        agent = bot.load(seed, players=self.players, deterministic=deterministic)
        return SeatedBot(name, Seat(agent, name), bot.spec, bot.fingerprint)

    def play_match(
        self,
        agent: SeatedBot,
        opponent: SeatedBot,
        on_games: Callable[[int], None] | None = None,
        observer: MatchObserver | None = None,
    ) -> DealResults:
        """Play every deal from every seat. ``on_games`` hears how many more games are over."""
        batches = []
        for batch in self._play_batches(agent, opponent, observer):
            batches.append(batch)
            if on_games:
                on_games(len(batch.won) * self.players)
        return DealResults(*np.concatenate(batches, axis=1))

    def walkover(self, agent_is_out: bool, opponent_is_out: bool) -> DealResults:
        """The results of a match that is not played, in which whoever is out loses every game."""

        def always(value: float) -> Values:
            return np.full(self.deals, float(value))

        return DealResults(
            won=always(not agent_is_out),
            lost=always(agent_is_out),
            unfinished=always(0),
            rounds=always(self.max_rounds if self.players == 1 else 0),
            forfeited=always(agent_is_out),
            opponent_forfeited=always(opponent_is_out),
        )

    def summarize(self, agent: str, opponent: str, deals: DealResults) -> ArenaResult:
        """A match's means and their intervals, under the names of its bots."""
        regret = deals.rounds - solve().expected_turns if self.players == 1 else None
        rewards = deals.rewards(self.players)
        return ArenaResult(
            agent=agent,
            opponent=None if self.players == 1 else opponent,
            games=self.games,
            win=float(deals.won.mean()),
            loss=float(deals.lost.mean()),
            unfinished=float(deals.unfinished.mean()),
            win_interval=share_interval(deals.won),
            loss_interval=share_interval(deals.lost),
            unfinished_interval=share_interval(deals.unfinished),
            mean_rounds=float(deals.rounds.mean()),
            mean_rounds_interval=mean_interval(deals.rounds),
            regret=None if regret is None else float(regret.mean()),
            regret_interval=None if regret is None else mean_interval(regret),
            reward=float(rewards.mean()),
            reward_interval=reward_interval(rewards, self.players),
        )

    def _play_batches(
        self, agent: SeatedBot, opponent: SeatedBot, observer: MatchObserver | None
    ) -> Iterator[DealResults]:
        """Play a match, and yield the results of each batch of its deals."""
        players, per_batch = self.players, min(self.deals, BATCH // self.players)
        # Nobody sees this view. It is training's, whose kernel then need not be compiled twice.
        tables = Tables(per_batch * players, players, self.max_rounds, compact=True)
        deal_at, seat_at = np.divmod(tables.everywhere, players)
        for seat in range(players):
            tables.seat(opponent.seat, seat, np.flatnonzero(seat_at != seat))
            tables.seat(agent.seat, seat, np.flatnonzero(seat_at == seat))
        if observer:
            observer.begin_match()
            tables.move_log = MoveLog()
        first_deal = derive_seed(self.seed, "arena deals")
        tables.play([first_deal + deal for deal in deal_at.tolist()])
        for start in range(0, self.deals, per_batch):
            count = min(per_batch, self.deals - start) * players
            if start:
                tables.play_again(count)
            by_table = self._read_results(tables, seat_at[:count])
            if observer and tables.move_log:
                batch = PlayedBatch(tables.move_log, agent, opponent, seat_at, by_table)
                if not observer.observe(batch):
                    tables.move_log = None
            yield DealResults(*(values.reshape(-1, players).mean(axis=1) for values in by_table))

    def _read_results(self, tables: Tables, seats: NDArray[np.int64]) -> DealResults:
        """The result for a seat at each of the first tables."""
        count = len(seats)
        winners, rounds = tables.winners[:count], tables.turns[:count] / self.players
        unfinished = (winners == NOBODY) & (rounds >= self.max_rounds)
        broken_off = (winners == NOBODY) & ~unfinished
        forfeited = broken_off & (tables.seats_to_move[:count] == seats)
        opponent_forfeited = broken_off & ~forfeited
        won = (winners == seats) | opponent_forfeited
        if self.players == 1:  # Few rounds are the aim, so giving up must not save any.
            rounds[forfeited] = self.max_rounds
        return DealResults(
            won=won.astype(np.float64),
            lost=(~won & ~unfinished).astype(np.float64),
            unfinished=unfinished.astype(np.float64),
            rounds=rounds,
            forfeited=forfeited.astype(np.float64),
            opponent_forfeited=opponent_forfeited.astype(np.float64),
        )


def reward_interval(rewards: Values, players: int) -> Interval:
    """The 95% interval for the mean of deals' rewards."""
    if players == 1:  # It is a game's length on another scale.
        turn_cost = -lone_reward(0, 1)
        low, high = mean_interval(rewards / turn_cost)
        return low * turn_cost, high * turn_cost
    return bounded_interval(rewards, lowest=float(mean_reward(0, 1, players)))


def round_robin_pairs(bots: int, players: int, both_ways: bool = False) -> list[tuple[int, int]]:
    """The matches of a round robin. Two bots at a larger table meet once, unless ``both_ways``."""
    if players == 1 or bots == 1:
        return [(bot, bot) for bot in range(bots)]
    if players == 2 or (bots == 2 and not both_ways):
        return list(itertools.combinations(range(bots), 2))
    # At a larger table, A among Bs is another game than B among As.
    return list(itertools.permutations(range(bots), 2))


def match_score(first: int, second: int, result: ArenaResult, players: int) -> MatchScore:
    """A result as ratings count it, with its unfinished games shared among the seats."""
    return MatchScore(first, second, result.games, result.win + result.unfinished / players)


# Saving some of an arena's games as ordinary records.


OUTCOMES = ("won", "lost", "unfinished")  # as ``DealResults`` names them
DEFAULT_LIMIT = 20
MAX_LIMIT = 10_000
_MAX_MOVES = MAX_BYTES // 32  # No move's line is shorter.


def record_game(batch: PlayedBatch, table: int, seat: int | None = None) -> Record:
    """The game at a table, seen from a seat, or else from that of the bot that broke it off."""
    deal, moves, end = batch.move_log.game_at(table, _MAX_MOVES)
    if seat is None:
        seat = end.current_player
    player, *rivals = (
        batch.agent if (seat + turn) % deal.num_players == batch.seats[table] else batch.opponent
        for turn in range(deal.num_players)
    )
    opponents = tuple(rival.spec for rival in rivals)
    record = Record.of_deal(deal, table, short_name(player.name), opponents)
    record.moves, record.bot = moves, player.spec
    record.rivals = tuple(short_name(rival.name) for rival in rivals)
    record.fingerprints = tuple(bot.fingerprint for bot in (player, *rivals))
    return record.seen_from(seat)


class GameSaver:
    """Saves the first ``limit`` games of each match, from the seat of its first bot.

    ``only`` chooses those that this bot won or lost, or that were unfinished.
    """

    def __init__(self, folder: Path, only: str | None = None, limit: int = DEFAULT_LIMIT) -> None:
        if only not in (None, *OUTCOMES):
            raise InputError(f"--only must be won, lost or unfinished, not {quoted(only)}")
        self.saved: list[Path] = []
        self._folder, self._only = folder, only
        self._limit = whole_number("--save-limit", limit, 1, MAX_LIMIT)
        self._games_left = 0
        self._free_paths: dict[Path, Iterator[Path]] = {}  # Each goes on where it stopped.

    def begin_match(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        self._games_left = self._limit

    def observe(self, batch: PlayedBatch) -> bool:
        outcomes = np.select(
            [getattr(batch.results, outcome) == 1 for outcome in OUTCOMES], OUTCOMES, default=""
        )
        wanted = np.flatnonzero(np.isin(outcomes, self._only or OUTCOMES))
        for table in wanted[: self._games_left].tolist():
            self._games_left -= 1
            try:
                self._save(record_game(batch, table, int(batch.seats[table])), outcomes[table])
            except InputError:
                warnings.warn(
                    f"games too long for a record's {MAX_BYTES >> 20} MB are counted but not saved",
                    stacklevel=1,
                )
        return self._games_left > 0

    def _save(self, record: Record, outcome: str) -> None:
        match = "-vs-".join(map(_file_name_part, (record.name or "", *record.opponents[:1])))
        usual = self._folder / f"{match}-{outcome}.json"
        for path in self._free_paths.setdefault(usual, free_paths(usual)):
            with contextlib.suppress(FileExistsError):  # Another arena has been quicker.
                write_new(path, serialize_record(record))
                self.saved.append(path)
                return


def _file_name_part(spec: str) -> str:
    return re.sub(r"\W+", "_", Path(spec).name.removesuffix(".zip"))[-MAX_NAME:]
