"""Running a whole contest on every core: who meets whom, and each thread's jobs."""

import collections
import contextlib
import hashlib
import math
import secrets
import shutil
import threading
import time
from collections.abc import Container, Iterable
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import cloudpickle
import numpy as np
import psutil

from fourkind_env import compact
from fourkind_env.engine.rng import derive_seed
from fourkind_env.game import Game
from fourkind_env.records import serialize_record
from fourkind_env.support.errors import InputError
from fourkind_env.support.interrupts import defer_interrupts

from ..bots.built_in import MASTER, SHIPPED
from ..bots.code_files import sha256_of
from ..bots.entry_files import STARTER
from ..bots.lookahead import move_values
from ..bots.specs import read_bot, short_names
from ..evaluation.arena import (
    BATCH,
    Arena,
    DealResults,
    PlayedBatch,
    SeatedBot,
    record_game,
    round_robin_pairs,
)
from ..evaluation.score import installed_versions
from ..processes.child import Fault, Setup, Status
from ..processes.confinement import Confinement, confinement_gap, readable_without
from ..processes.parent import BotProcess, Supervisor
from ..processes.workers import usable_cores
from ..progress import Progress
from .entries import Entry, find_entries, with_distinct_names
from .folder import load_progress, save_command, save_progress, write_marks
from .marks import (
    Contestant,
    ContestSettings,
    EntryResult,
    Marks,
    MatchNames,
    Standing,
    rate_against_anchors,
    remarks_by_entry,
)
from .seat import EntryLog, Incident, ProcessSeat

TRIAL_OPPONENT = "greedy"  # in the trial, and for an entry that is checked alone
_MIN_TRIAL_GAMES, _MAX_TRIAL_GAMES = 16, 256  # Within these, it has as many as a match.
_TRIAL_SEED = 0x7121A1  # Its deals are the same in every contest, and are not the contest's.
_STARTER_NAME = ""  # under which the starter plays a trial, for the remarks; no entry has it
_MAX_TILE_SIZE = 6
_WRITING_SHARE = 0.01  # of the time, for the marks so far

Match = tuple[Contestant, Contestant]
Step = tuple[Contestant] | Match  # a trial or a match


@dataclass(frozen=True)
class Schedule:
    """Every entry meets each opponent. Without any, the entries meet one another, or play alone."""

    entries: list[Contestant]
    opponents: list[Contestant]
    players: int

    @property
    def is_round_robin(self) -> bool:
        return not self.opponents and self.players > 1

    @property
    def anchors(self) -> list[Contestant]:
        """The bots that all meet one another, and so fix the scale of the ratings."""
        return self.entries if self.is_round_robin else self.opponents

    @property
    def tile_size(self) -> int:
        """How many entries stay loaded in a tile of a round robin, while others come and go."""
        return min(max(len(self.entries) // 4, 1), _MAX_TILE_SIZE)

    def rivals_of(self, entry: Contestant) -> list[Contestant]:
        """Those whom an entry meets. Alone, that is itself."""
        if self.is_round_robin:
            return [other for other in self.entries if other is not entry]
        return self.opponents or [entry]

    def anchor_matches(self) -> list[Match]:
        return [(self.anchors[first], self.anchors[second]) for first, second in self._pairs()]

    def all_matches(self) -> list[Match]:
        if self.is_round_robin:
            return self.anchor_matches()
        of_entries = [(entry, rival) for entry in self.entries for rival in self.rivals_of(entry)]
        return self.anchor_matches() + of_entries

    def tiles(self) -> list[list[Match]]:
        """A round robin's grid in squares, so that few processes are started and few are alive.

        The tiles do not depend on the cores, so neither does what an entry has been through.
        """
        tiles = collections.defaultdict(list)
        for first, second in sorted(self._pairs(), key=lambda pair: (max(pair), min(pair))):
            square = frozenset({first // self.tile_size, second // self.tile_size})
            tiles[square].append((self.entries[first], self.entries[second]))
        return list(tiles.values())

    def games_to_save(self, for_each_entry: int, out: Container[str]) -> dict[MatchNames, int]:
        """Each entry's games to save, spread evenly over its rivals that are not out."""
        counts = {}
        for entry in self.entries:
            rivals = [rival.name for rival in self.rivals_of(entry) if rival.name not in out]
            for place, rival in enumerate(rivals[:for_each_entry]):
                counts[entry.name, rival] = len(range(place, for_each_entry, len(rivals)))
        return counts

    def _pairs(self) -> list[tuple[int, int]]:
        """The matches among the anchors, as their places."""
        pairs = round_robin_pairs(len(self.anchors), self.players, both_ways=True)
        return [(first, second) for first, second in pairs if first != second]


@dataclass
class JobResult:
    """What a job has found. It is kept on disk until the marking is complete."""

    results: list[tuple[MatchNames, EntryResult]] = field(default_factory=list)
    logs: dict[str, EntryLog] = field(default_factory=dict)
    out: dict[str, Fault] = field(default_factory=dict)  # the entries that it has taken out
    largest_process: int = 1  # bytes, after a trial


class Contest:
    """A folder's entries and their matches. Making one reads the folder, and starts nothing.

    Attributes:
        contents: The entries, what is left out, and how the folder was read.
        out: The entries that play no more, and why.
    """

    def __init__(self, path: Path, settings: ContestSettings) -> None:
        self._path, self.settings = path, settings
        players = Arena(settings.players, settings.games, settings.seed).players
        contents = find_entries(path, settings.single)
        bots = list({bot.spec: bot for bot in map(read_bot, settings.against)}.values())
        if not bots and players > 1 and sum(entry.holds_bot for entry in contents.entries) < 2:
            bots = [read_bot(TRIAL_OPPONENT)]  # A round robin would be all walkovers.
        for bot in (bot for bot in bots if not bot.runs_user_code):
            bot.load(players=players)  # One that cannot play is refused at once.
        names = short_names([bot.spec for bot in bots])
        entries = with_distinct_names(contents.entries, names)
        self.contents = contents._replace(entries=entries)
        self._schedule = Schedule(
            [Contestant(entry.name, _fingerprint_of(entry), entry) for entry in entries],
            [
                Contestant(name, it.fingerprint, bot=it)
                for name, it in zip(names, bots, strict=True)
            ],
            players,
        )
        self._file_digests = {entry.name: _digest_files(entry) for entry in entries}
        self.out = {it.name: Fault(Status.NOT_LOADED, it.problem) for it in entries if it.problem}
        self.games_to_save: dict[MatchNames, int] = {}
        # In the order of the jobs, for marks that repeat.
        self._results: list[JobResult | None] = []
        self._games_played, self._counting = 0, threading.Lock()
        self._versions = installed_versions()
        self._written, self._next_writing = set[str](), 0.0

    def run(self, folder: Path, settings: ContestSettings, on_progress: Progress) -> None:
        """Play what the folder does not have yet. However this ends, the marks so far are there."""
        self.arena = Arena(settings.players, settings.games, settings.seed)
        self.settings = replace(settings, seed=self.arena.seed)
        self._folder, self._on_progress, schedule = folder, on_progress, self._schedule
        self._total_games = len(schedule.all_matches()) * self.arena.games
        save_command(folder, self._path, self.settings)
        _compile_kernels(schedule.players)
        [starter] = find_entries(STARTER).entries
        trials = [Contestant(_STARTER_NAME, "", starter), *schedule.anchors]
        with Supervisor() as self.supervisor:
            self.readable = readable_without([self._path, folder, self.supervisor.scratch])
            try:
                self._run_jobs([(bot,)] for bot in trials if bot.entry)
                self.games_to_save = schedule.games_to_save(settings.save_games, self.out)
                if schedule.is_round_robin:
                    largest = max(it.largest_process for it in self._results if it)
                    fit = psutil.virtual_memory().available // ((schedule.tile_size + 1) * largest)
                    self._run_jobs(map(list[Step], schedule.tiles()), max(fit, 1))
                else:
                    self._run_jobs([match] for match in schedule.anchor_matches())
                    self._run_jobs(
                        [(entry,), *((entry, rival) for rival in schedule.rivals_of(entry))]
                        for entry in schedule.entries
                    )
            finally:
                self._write_marks()

    def marks(self) -> Marks:
        """The marks of the entries that have played all their matches."""
        schedule, results = self._schedule, dict[MatchNames, EntryResult]()
        logs: dict[str, EntryLog] = collections.defaultdict(EntryLog)
        for outcome in filter(None, self._results):
            results.update(outcome.results)
            for name, log in outcome.logs.items():
                logs[name].extend(log)
        pairs = [(first.name, second.name) for first, second in schedule.all_matches()]
        played = {pair: results[pair] for pair in pairs if pair in results}
        # Nobody knows how far below the rest one is that is out, which would widen every interval.
        anchors = [bot.name for bot in schedule.anchors if bot.name not in self.out]
        ratings = rate_against_anchors(anchors, played, schedule.players)
        by_name, names = {it.agent: it for it in ratings}, [it.name for it in schedule.entries]
        remarks = remarks_by_entry({it: logs[it] for it in names}, logs[_STARTER_NAME].trial_moves)
        standings = []
        for entry, bot in zip(self.contents.entries, schedule.entries, strict=True):
            own_pairs = [(bot.name, rival.name) for rival in schedule.rivals_of(bot)]
            if all(pair in results for pair in own_pairs):
                standing = Standing(
                    entry=entry,
                    fingerprint=bot.fingerprint,
                    file_digests=self._file_digests[bot.name],
                    log=logs[bot.name],
                    results=[results[pair] for pair in own_pairs],
                    rating=by_name.get(bot.name),
                    remarks=remarks[bot.name],
                )
                standings.append(standing)
        return Marks(
            self._path,
            replace(self.settings, against=[it.bot.given for it in schedule.opponents if it.bot]),
            schedule.opponents,
            names,
            standings,
            ratings,
            self.contents.left_out,
            confinement_gap(),
        )

    def count_games(self, games: int) -> None:
        self.supervisor.require_running()
        with self._counting:
            self._games_played += games

    def _run_jobs(self, jobs: Iterable[list[Step]], max_at_once: float = math.inf) -> None:
        """Carry them out, with a thread for each core. The engine releases the GIL."""
        with ThreadPoolExecutor(int(min(usable_cores(), max_at_once))) as pool:
            waiting, has_news = set(), False
            try:
                for steps in jobs:
                    self._results.append(None)
                    waiting.add(pool.submit(self._run_job, steps, len(self._results) - 1))
                while waiting:
                    # In short waits, since on Windows Ctrl-C cannot interrupt one.
                    done, waiting = wait(waiting, 0.2, FIRST_COMPLETED)
                    for future in done:
                        has_news |= future.result()
                    self._on_progress(self._games_played, self._total_games)
                    if has_news and time.monotonic() > self._next_writing:
                        self._write_marks()
                        has_news = False
            except BaseException:
                with defer_interrupts():
                    pool.shutdown(wait=False, cancel_futures=True)
                    self.supervisor.stop()
                raise

    def _run_job(self, steps: list[Step], place: int) -> bool:
        """Play the steps, unless their outcome is on disk. Return whether it has any result."""
        bots = [(it.name, it.fingerprint, self.out.get(it.name)) for step in steps for it in step]
        to_save = [self.games_to_save.get((step[0].name, step[-1].name)) for step in steps]
        described = ascii((self.settings, bots, to_save, self._versions))
        key = hashlib.sha256(described.encode()).hexdigest()[:24]
        if outcome := load_progress(self._folder, key, JobResult):
            self.out |= outcome.out
            self.count_games(self.arena.games * sum(len(step) == 2 for step in steps))
            self._results[place] = outcome
        else:
            self._results[place] = outcome = Job(self).play(steps)
            save_progress(self._folder, key, outcome)
        return bool(outcome.results)

    def _write_marks(self) -> None:
        began = time.monotonic()
        with defer_interrupts():
            if (marks := self.marks()).standings:
                write_marks(marks, self._folder, self._written)
        self._next_writing = began + (time.monotonic() - began) / _WRITING_SHARE


class Job:
    """One thread's trials and matches, in a fixed order."""

    def __init__(self, contest: Contest) -> None:
        self._contest, self._result = contest, JobResult()
        self._logs: dict[str, EntryLog] = collections.defaultdict(EntryLog)
        self._seats: dict[str, ProcessSeat] = {}
        self._copies: dict[str, Path] = {}  # the entries' private folders

    def play(self, steps: list[Step]) -> JobResult:
        """A process lasts until its bot's last step, so an opponent's serves one entry alone."""
        last_step_of = {bot.name: number for number, step in enumerate(steps) for bot in step}
        try:
            for number, step in enumerate(steps):
                self._play_match(*step) if len(step) == 2 else self._play_trial(*step)
                for bot in (bot for bot in step if last_step_of[bot.name] == number):
                    self._unload(bot.name)
        finally:
            for name in list(self._seats):
                self._unload(name)
        return replace(self._result, logs=dict(self._logs))

    def _play_trial(self, bot: Contestant) -> None:
        """Play a short match that counts for nothing, and take out a bot that is wholly broken."""
        if bot.name in self._contest.out:
            return
        games = min(max(self._contest.arena.games, _MIN_TRIAL_GAMES), _MAX_TRIAL_GAMES)
        arena = Arena(self._contest.arena.players, games, _TRIAL_SEED)
        usual = Contestant(TRIAL_OPPONENT, "", bot=read_bot(TRIAL_OPPONENT))
        deals = self._play(arena, bot, usual, is_trial=True)
        seat, log = self._seats[bot.name], self._logs[bot.name]
        self._result.largest_process = max(self._result.largest_process, seat.resident_bytes)
        if seat.gave_up:
            failure = "finish a short trial match" if seat.is_loaded else "be loaded"
            self._take_out(bot.name, seat.gave_up, f"it could not {failure}")
        elif (deals.lost == 1).all() and deals.forfeited.mean() > 0.9:
            reason = "it forfeited a short trial match game after game"
            self._take_out(bot.name, log.incidents[0].fault, reason)
        else:
            log.trial_moves = seat.moves_digest

    def _play_match(self, first: Contestant, second: Contestant) -> None:
        """Add the first bot's result, and with two players that of the second too."""
        arena, out = self._contest.arena, self._contest.out
        absent = {bot.name: out[bot.name] for bot in (first, second) if bot.name in out}
        if absent:
            deals = arena.walkover(first.name in absent, second.name in absent)
            for name, fault in absent.items():
                self._logs[name].add_incident(Incident(fault, games=arena.games))
            self._contest.count_games(arena.games)
        else:
            deals = self._play(arena, first, second, is_trial=False)
            self._take_out_if_slow(first.name, deals.forfeited.mean())
            self._take_out_if_slow(second.name, deals.opponent_forfeited.mean())
        self._add_result(first.name, second.name, deals)
        if arena.players == 2 and second.entry:
            both_lost = len(absent) == 2
            self._add_result(second.name, first.name, deals if both_lost else deals.for_opponent())

    def _play(
        self, arena: Arena, first: Contestant, second: Contestant, is_trial: bool
    ) -> DealResults:
        sides, observer = [], _Observer(self._logs)
        for number, (bot, rival) in enumerate([(first, second), (second, first)][: arena.players]):
            if bot.bot and not bot.bot.runs_user_code:
                side = arena.enter(bot.bot, number, name=bot.name)
                sides.append(side._replace(spec=bot.name))
                continue
            if bot.name not in self._seats:
                self._seats[bot.name] = self._new_seat(bot)
            seat, seed = self._seats[bot.name], derive_seed(arena.seed, f"side {number}")
            seat.begin_match(None if arena.players == 1 else rival.name, seed, is_trial)
            sides.append(SeatedBot(bot.name, seat, bot.name, bot.fingerprint))
            observer.agents.append(seat)
            if not is_trial and (bot is first or arena.players == 2):
                wanted = self._contest.games_to_save.get((bot.name, rival.name), 0)
                observer.games_to_save[bot.name] = wanted

        def count_games(games: int) -> None:
            self._contest.count_games(0 if is_trial else games)

        return arena.play_match(sides[0], sides[-1], count_games, observer)

    def _new_seat(self, bot: Contestant) -> ProcessSeat:
        contest, log = self._contest, self._logs[bot.name]
        if bot.entry:
            own = contest.supervisor.scratch / f"entry-{secrets.token_hex(8)}"
            (self._copies.setdefault(bot.name, own)).mkdir()
            file = own / "work" / bot.entry.path.name
            # Loading it tells its author of a file that cannot be read. A full disk is our fault.
            with contextlib.suppress(shutil.Error, PermissionError, FileNotFoundError):
                file = bot.entry.copy_to(file.parent)
            file.parent.mkdir(exist_ok=True)
            setup = Setup(file, Confinement(own, contest.readable), bot.entry.has_own_folder)
        else:
            setup = Setup(cloudpickle.dumps(bot.bot))
        settings = contest.settings
        start = partial(
            BotProcess, contest.supervisor, setup, BATCH, log.add_output, settings.memory_limit
        )
        its_log = log if bot.entry else None
        return ProcessSeat(bot.name, start, contest.arena.players, settings.time_limit, its_log)

    def _unload(self, name: str) -> None:
        if seat := self._seats.pop(name, None):
            seat.close()
        if copy := self._copies.pop(name, None):
            shutil.rmtree(copy, ignore_errors=True)

    def _take_out_if_slow(self, name: str, forfeited: float) -> None:
        if (seat := self._seats.get(name)) and seat.gave_up and seat.was_slow and forfeited > 0.5:
            self._take_out(name, seat.gave_up, "it was too slow to finish half of a match")

    def _take_out(self, name: str, fault: Fault, reason: str) -> None:
        self._contest.out[name] = self._result.out[name] = fault
        self._logs[name].add_incident(Incident(fault))
        self._logs[name].why_out = reason
        self._unload(name)

    def _add_result(self, agent: str, opponent: str, deals: DealResults) -> None:
        summary = self._contest.arena.summarize(agent, opponent, deals)
        result = EntryResult(**vars(summary), forfeited=float(deals.forfeited.mean()))
        self._result.results.append(((agent, opponent), result))


class _Observer:
    """Records a match's games: those with new faults, and the first that were played out."""

    def __init__(self, logs: dict[str, EntryLog]) -> None:
        self.agents: list[ProcessSeat] = []
        self.games_to_save: dict[str, int] = {}  # by entry
        self._logs = logs

    def begin_match(self) -> None:
        pass

    def observe(self, batch: PlayedBatch) -> bool:
        for agent in self.agents:
            agent.record_incidents(batch)
        played_out = np.flatnonzero(batch.results.forfeited + batch.results.opponent_forfeited == 0)
        for name, wanted in self.games_to_save.items():
            seats = batch.seats if name == batch.agent.name else 1 - batch.seats
            records = [
                record_game(batch, at, int(seats[at])) for at in played_out[:wanted].tolist()
            ]
            self._logs[name].saved_games += map(serialize_record, records)
            self.games_to_save[name] -= len(records)
        return True


def _fingerprint_of(entry: Entry) -> str:
    with contextlib.suppress(InputError, OSError):  # Loading it will tell its author why.
        if entry.file:
            return read_bot(entry.file.parent.resolve() / entry.file.name).fingerprint
    return ""


def _digest_files(entry: Entry) -> dict[Path, str]:
    digests = {}
    for file in entry.files_used():
        with contextlib.suppress(OSError):
            digests[file] = sha256_of(file).hex()
    return digests


def _compile_kernels(players: int) -> None:
    """Compile what bots often call. An entry cannot keep it, so each would pay with its time."""
    game = Game(players, seed=0)
    observations, masks = game.observation()[None], game.action_mask()[None]
    for name in (TRIAL_OPPONENT, *SHIPPED):
        read_bot(name).load().act(observations, masks)
    compact.encode(observations, masks)
    move_values(observations, masks, MASTER, samples=1)
