"""A whole contest: who meets whom, on which core, and how it came out."""

import collections
import math
import secrets
import statistics
import threading
import warnings
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import psutil

from fourkind_env.model.game import Game
from fourkind_env.support.errors import InputError, whole_number
from fourkind_env.support.interrupts import defer_interrupts
from fourkind_env.support.text import quoted
from fourkind_env.support.workers import usable_cores

from ..bots.loading import is_data, load_agent
from ..bots.shipped import MASTER
from ..bots.specs import pinned
from ..evaluation.arena import Arena, match_for_rating, round_robin_pairs
from ..evaluation.ranking import Rating, fit_ratings
from .child import LoadRequest
from .entries import Entry, LeftOut, find_entries
from .entry_log import EntryLog
from .faults import Fault, Status
from .matches import SPARRING_PARTNER, Job, JobContext, MatchResult, Participant
from .processes import Supervisor

MAX_TIME_LIMIT = 10**6
MIN_MEMORY_LIMIT = 64  # Python and NumPy alone need most of that.
MAX_HELD = 6  # entries that stay loaded in a round robin's job, while others come and go

Plan = Callable[[Job], None]
Progress = Callable[[int, int], None]  # the games played so far, and their total


@dataclass(frozen=True)
class ContestSettings:
    against: Sequence[str] = ()
    players: int = 2
    games: int = 2_000
    seed: int | None = None
    time_limit: float = 60  # seconds of thinking, for one match
    memory_limit: int = 2_048  # MB


@dataclass(frozen=True)
class Marks:
    rules: ContestSettings  # with the seed and the yardsticks that were used
    conducts: dict[str, EntryLog]  # by entry
    results: list[MatchResult]  # each entry's, against each of its opponents
    ranking: list[Rating]
    left_out: list[LeftOut]


class Contest:
    """Making one checks the rules and finds the entries. It starts nothing."""

    def __init__(self, path: Path, rules: ContestSettings) -> None:
        if not 0 < rules.time_limit <= MAX_TIME_LIMIT:
            raise InputError(
                f"the time limit must be over 0 and at most {MAX_TIME_LIMIT:,} seconds, "
                f"not {quoted(rules.time_limit)}"
            )
        whole_number("the memory limit in MB", rules.memory_limit, MIN_MEMORY_LIMIT)
        self._seed = secrets.randbelow(10**15) if rules.seed is None else rules.seed
        self._arena = Arena(rules.players, rules.games, self._seed)
        if rules.against and rules.players == 1:
            raise InputError("a lone player has no opponents, so leave out --against")
        against = list({pinned(spec): spec for spec in rules.against}.values())
        found = find_entries(path, against)
        if len(found.entries) == 1 and not against and rules.players > 1:
            against = [SPARRING_PARTNER]
            found = find_entries(path, against)
        self.entries, self.left_out = found
        self.rules = replace(rules, against=against, seed=self._seed)
        self._players = [Participant(entry.name, self._orders_for(entry)) for entry in self.entries]
        self._yardsticks = [self._yardstick(spec) for spec in against]
        self._pairs = self._all_pairs()

    def run(self, on_progress: Progress | None = None) -> Marks:
        self._on_progress, self._played, self._counting = on_progress, 0, threading.Lock()
        self._conducts = {player.name: EntryLog() for player in self._players + self._yardsticks}
        self._results: dict[tuple[str, str], MatchResult] = {}
        self._heaviest = 1
        out = {e.name: Fault(Status.NOT_LOADED, e.problem) for e in self.entries if e.problem}
        _compile_kernels(self._arena.players)
        with Supervisor(self.rules.time_limit, self.rules.memory_limit) as supervisor:
            self._ground = JobContext(self._arena, self._seed, supervisor, self._count, out)
            if self._yardsticks or self._arena.players == 1:
                self._against_yardsticks()
            else:
                self._round_robin()
        return self._outcome()

    def _orders_for(self, entry: Entry) -> LoadRequest:
        folder = entry.file.parent.resolve()
        source = str(folder / entry.file.name)
        return LoadRequest(source, str(folder), entry.has_own_folder, self._arena.players)

    def _yardstick(self, spec: str) -> Participant:
        if is_data(spec):
            self._arena.enter(spec, 0)
            return Participant(spec, pinned(spec), is_entry=False)
        # Code of its own would carry its state from one entry's match to the next.
        orders = LoadRequest(pinned(spec), str(Path.cwd()), False, self._arena.players)
        return Participant(spec, orders, is_entry=False)

    def _all_pairs(self) -> list[tuple[int, int]]:
        """Places among the entries, and then the yardsticks."""
        entries = len(self._players)
        if not self._yardsticks:
            return round_robin_pairs(entries, self._arena.players, both_ways=True)
        return [(e, entries + y) for e in range(entries) for y in range(len(self._yardsticks))]

    def _against_yardsticks(self) -> None:
        def meet_all(job: Job, entry: Participant) -> None:
            job.trial(entry)
            for opponent in self._yardsticks or [entry]:
                job.match(entry, opponent)
                if opponent is not entry:
                    job.send_home(opponent.name)

        self._work(partial(Job.trial, player=yardstick) for yardstick in self._yardsticks)
        self._require_sound_yardsticks()
        self._work(partial(meet_all, entry=entry) for entry in self._players)

    def _require_sound_yardsticks(self) -> None:
        for name in self.rules.against:
            for incident in self._conducts[name].costliest_first[:1]:
                raise InputError(f"cannot play against {name}: {incident.fault.message}")

    def _round_robin(self) -> None:
        """In tiles of the table of pairs, so that few processes are started and few are alive.

        The tiles do not depend on the cores, so neither does what an entry has been through.
        """

        def play_tile(job: Job, pairs: list[tuple[int, int]]) -> None:
            last_needed = {place: pair for pair in pairs for place in pair}
            for pair in pairs:
                job.match(*(self._players[place] for place in pair))
                for place in pair:
                    if last_needed[place] == pair:
                        job.send_home(self._players[place].name)

        self._work(partial(Job.trial, player=entry) for entry in self._players)
        held = min(max(len(self._players) // 4, 1), MAX_HELD)
        tiles: dict[tuple[int, int], list[tuple[int, int]]] = {}
        for pair in sorted(self._pairs, key=lambda pair: (max(pair), min(pair))):
            tiles.setdefault((min(pair) // held, max(pair) // held), []).append(pair)
        room = psutil.virtual_memory().available // ((held + 1) * self._heaviest)
        self._work((partial(play_tile, pairs=pairs) for pairs in tiles.values()), max(room, 1))

    def _work(self, plans: Iterable[Plan], max_jobs: float = math.inf) -> None:
        """A thread for each core. The engine and the waiting for entries release the GIL."""
        pool = ThreadPoolExecutor(int(min(usable_cores(), max_jobs)))
        try:
            jobs = collections.deque(pool.submit(self._done, plan) for plan in plans)
            while jobs:
                while not wait([jobs[0]], timeout=0.2).done:  # Windows interrupts no longer wait.
                    self._show_progress()
                self._take_in(jobs.popleft().result())
                self._show_progress()
        except BaseException:
            with defer_interrupts():
                self._ground.supervisor.stop()
            raise
        finally:
            pool.shutdown(cancel_futures=True)

    def _done(self, plan: Plan) -> Job:
        with Job(self._ground) as job:
            plan(job)
        return job

    def _take_in(self, job: Job) -> None:
        self._results |= job.results
        self._heaviest = max(self._heaviest, job.memory)
        for name, conduct in job.conducts.items():
            self._conducts[name].absorb(conduct)

    def _count(self, games: int) -> None:
        with self._counting:
            self._played += games

    def _show_progress(self) -> None:
        if self._on_progress:
            self._on_progress(self._played, len(self._pairs) * self._arena.games)

    def _outcome(self) -> Marks:
        for name in self.rules.against:
            for incident in self._conducts.pop(name).costliest_first[:1]:
                warnings.warn(
                    f"the yardstick {name} forfeited {incident.games:,} games: "
                    + incident.fault.message,
                    stacklevel=1,
                )
        names = [player.name for player in self._players + self._yardsticks]
        results = [
            self._results[entry, other]
            for entry in self._conducts
            for other in (self.rules.against or names)
            if (entry, other) in self._results
        ]
        return Marks(self.rules, self._conducts, results, self._ranking(names), self.left_out)

    def _ranking(self, names: list[str]) -> list[Rating]:
        """Nobody knows how far below the rest an entry is that loses every game. That doubt would
        widen every interval, so the rest are rated among themselves."""
        out = self._ground.out
        if all(name in out for name in names):
            return []
        sound = self._rated([name for name in names if name not in out])
        if sound and not out:
            return sound
        everybody = self._rated(names)
        if not sound:
            return everybody
        shift = statistics.fmean(r.rating for r in everybody if r.agent not in out)
        return sound + [
            Rating(r.agent, r.rating - shift, (low - shift, high - shift))
            for r in everybody
            if r.agent in out
            for low, high in [r.rating_interval]
        ]

    def _rated(self, names: list[str]) -> list[Rating]:
        """A match that both sides lost says nothing of which is the better."""
        everybody, places = self._players + self._yardsticks, {n: i for i, n in enumerate(names)}
        met = [(everybody[first].name, everybody[second].name) for first, second in self._pairs]
        met = [
            pair for pair in met if places.keys() >= {*pair} and {*pair} - self._ground.out.keys()
        ]
        players = self._arena.players
        matches = [
            match_for_rating(places[first], places[second], self._results[first, second], players)
            for first, second in met
            if first != second
        ]
        return fit_ratings(names, matches, players)


def _compile_kernels(players: int) -> None:
    """After a fresh install, the first entry to need them would pay with its thinking time."""
    game = Game(players, seed=0)
    for name in (SPARRING_PARTNER, MASTER):
        load_agent(name).act(game.observation()[None], game.action_mask()[None])
