"""Running a whole contest, on every core."""

import collections
import contextlib
import hashlib
import math
import threading
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial
from pathlib import Path

import psutil

from fourkind_env.model.game import Game
from fourkind_env.support.errors import InputError
from fourkind_env.support.interrupts import defer_interrupts
from fourkind_env.support.progress import Progress, ignore_progress
from fourkind_env.support.text import pluralize
from fourkind_env.support.workers import usable_cores

from ..bots.code_files import files_used_by
from ..bots.entry_files import STARTER
from ..bots.shipped import MASTER
from ..bots.specs import Bot, read_bot
from ..evaluation.arena import Arena
from .entries import Entry, find_entries, with_distinct_names
from .entry_log import EntryLog
from .faults import Fault, Status
from .marks import Marks, Standing, rate_against_anchors
from .matches import USUAL_OPPONENT, Job, JobContext, MatchResult, Pair, Participant
from .processes import Supervisor
from .protocol import LoadRequest
from .remarks import remarks_by_entry
from .schedule import Pairing, Schedule
from .settings import ContestSettings

_STARTER_NAME = ""  # under which the starter plays a trial, for the remarks; no entry has it

Plan = Callable[[Job], None]


class Contest:
    """A folder's entries and their matches. Making one reads the folder, and starts nothing.

    Attributes:
        settings: With the seed and the opponents that are used.
        contents: The entries, what is left out, and how the folder was read.
    """

    def __init__(self, path: Path, settings: ContestSettings) -> None:
        self._path, self._arena = path, Arena(settings.players, settings.games, settings.seed)
        players, contents = self._arena.players, find_entries(path, settings.single)
        bots = list({bot.spec: bot for bot in map(read_bot, settings.against)}.values())
        if not bots and players > 1 and sum(entry.holds_bot for entry in contents.entries) < 2:
            bots = [read_bot(USUAL_OPPONENT)]  # A round robin would be all walkovers.
        against = [bot.given for bot in bots]
        entries = with_distinct_names(contents.entries, against)
        self.settings = replace(settings, against=against, seed=self._arena.seed)
        self.contents = contents._replace(entries=entries)
        self._schedule = Schedule(
            [_entry_participant(entry, players) for entry in entries],
            [_opponent_participant(bot, players) for bot in bots],
            players,
        )
        self._file_digests = {entry.name: _digest_files(entry) for entry in entries}
        self._out = {it.name: Fault(Status.NOT_LOADED, it.problem) for it in entries if it.problem}
        self._logs: dict[str, EntryLog] = collections.defaultdict(EntryLog)
        self._results: dict[Pair, MatchResult] = {}
        self._games_played, self._counting = 0, threading.Lock()
        self._total_games = len(self._schedule.all_matches()) * self._arena.games
        self._largest_process = 1  # bytes

    def run(self, on_progress: Progress = ignore_progress) -> None:
        """Play all the matches. Whether or not this gets to its end, ``marks`` has the results."""
        self._on_progress = on_progress
        _compile_kernels(self._arena.players)
        request = LoadRequest(
            str(STARTER), str(STARTER.parent), self._arena.players, is_entry_code=True
        )
        starter = Participant(_STARTER_NAME, str(STARTER), request=request)
        with Supervisor(self.settings.time_limit, self.settings.memory_limit) as supervisor:
            self._context = JobContext(self._arena, supervisor, self._count_games, self._out)
            trials = [starter, *self._schedule.anchors]
            self._run_jobs(partial(Job.play_trial, bot=bot) for bot in trials)
            self._context.games_to_save = self._schedule.games_to_save(
                self.settings.save_games, self._out
            )
            if self._schedule.is_round_robin:
                self._play_round_robin()
            else:
                self._play_against_opponents()

    def marks(self) -> Marks:
        """The marks of the entries that have played all their matches."""
        schedule = self._schedule
        pairs = [(first.name, second.name) for first, second in schedule.all_matches()]
        played = {pair: self._results[pair] for pair in pairs if pair in self._results}
        # Nobody knows how far below the rest one is that is out, which would widen every interval.
        anchors = [bot.name for bot in schedule.anchors if bot.name not in self._out]
        ranking = rate_against_anchors(anchors, played, schedule.players)
        ratings = {rating.agent: rating for rating in ranking}
        logs = {bot.name: self._logs[bot.name] for bot in schedule.entries}
        remarks = remarks_by_entry(logs, self._logs[_STARTER_NAME].trial_moves)
        standings = []
        for entry, bot in zip(self.contents.entries, schedule.entries, strict=True):
            own_pairs = [(bot.name, rival.name) for rival in schedule.rivals_of(bot)]
            if all(pair in self._results for pair in own_pairs):
                standing = Standing(
                    entry=entry,
                    fingerprint=bot.fingerprint,
                    file_digests=self._file_digests[bot.name],
                    log=logs[bot.name],
                    results=[self._results[pair] for pair in own_pairs],
                    rating=ratings.get(bot.name),
                    remarks=remarks[bot.name],
                )
                standings.append(standing)
        left_out = self.contents.left_out
        return Marks(self._path, self.settings, schedule.opponents, standings, ranking, left_out)

    def _play_against_opponents(self) -> None:
        def play_entry(job: Job, entry: Participant) -> None:
            job.play_trial(entry)
            for rival in self._schedule.rivals_of(entry):
                job.play_match(entry, rival)
                if rival is not entry:
                    job.unload(rival.name)

        for name in self.settings.against:
            if incident := self._logs[name].costliest:
                raise InputError(f"cannot play against {name}: {incident.fault.message}")
        self._run_jobs(
            partial(Job.play_match, first=first, second=second)
            for first, second in self._schedule.anchor_matches()
        )
        self._run_jobs(partial(play_entry, entry=entry) for entry in self._schedule.entries)
        for name in self.settings.against:
            if incident := self._logs[name].costliest:
                forfeits = f"the opponent {name} forfeited {pluralize(incident.games, 'game')}"
                warnings.warn(f"{forfeits}: {incident.fault.message}", stacklevel=1)

    def _play_round_robin(self) -> None:
        def play_tile(job: Job, tile: list[Pairing]) -> None:
            last_match_of = {bot.name: match for match in tile for bot in match}
            for match in tile:
                job.play_match(*match)
                for bot in match:
                    if last_match_of[bot.name] == match:
                        job.unload(bot.name)

        bytes_for_a_job = (self._schedule.tile_size + 1) * self._largest_process
        jobs_that_fit = max(psutil.virtual_memory().available // bytes_for_a_job, 1)
        plans = (partial(play_tile, tile=tile) for tile in self._schedule.tiles())
        self._run_jobs(plans, jobs_that_fit)

    def _run_jobs(self, plans: Iterable[Plan], max_at_once: float = math.inf) -> None:
        """Carry out the plans, with a thread for each core. The engine releases the GIL."""
        pool = ThreadPoolExecutor(int(min(usable_cores(), max_at_once)))
        futures = collections.deque(pool.submit(self._run_job, plan) for plan in plans)
        try:
            while futures:
                # In short waits, since on Windows Ctrl-C cannot interrupt one.
                if wait([futures[0]], timeout=0.2).done:
                    self._merge(futures.popleft().result())
                self._on_progress(self._games_played, self._total_games)
        except BaseException:
            with defer_interrupts():
                finished = [future for future in futures if future.done()]
                self._context.supervisor.stop()
                for future in finished:
                    if not future.exception():
                        self._merge(future.result())
            raise
        finally:
            pool.shutdown(cancel_futures=True)

    def _run_job(self, plan: Plan) -> Job:
        with Job(self._context) as job:
            plan(job)
        return job

    def _merge(self, job: Job) -> None:
        self._results |= job.results
        self._largest_process = max(self._largest_process, job.largest_process)
        for name, log in job.logs.items():
            self._logs[name].extend(log)

    def _count_games(self, games: int) -> None:
        with self._counting:
            self._games_played += games


def _entry_participant(entry: Entry, players: int) -> Participant:
    if entry.file is None:
        return Participant(entry.name, "", is_entry=True)
    folder = entry.file.parent.resolve()
    source, fingerprint = folder / entry.file.name, ""
    with contextlib.suppress(InputError, OSError):  # Loading it will tell its author why.
        fingerprint = read_bot(source).fingerprint
    is_code = source.suffix.lower() == ".py"
    request = LoadRequest(str(source), str(folder), players, is_code, entry.has_own_folder)
    return Participant(entry.name, str(source), fingerprint, request, is_entry=True)


def _opponent_participant(bot: Bot, players: int) -> Participant:
    request = None
    if bot.runs_user_code:
        # It gets a process for each match, and so carries nothing from one entry to the next.
        request = LoadRequest(bot.spec, str(Path.cwd()), players)
    else:
        bot.load(players=players)  # One that cannot play is refused at once.
    return Participant(bot.given, bot.spec, bot.fingerprint, request, bot=bot)


def _digest_files(entry: Entry) -> dict[Path, str]:
    digests = {}
    if entry.file is None or entry.file.suffix.lower() != ".py":
        files = [entry.file] if entry.file else []
    else:
        used = files_used_by(entry.file, entry.file.parent)
        files = [file for file in used if file.is_relative_to(entry.file.parent)]
    for file in files:
        with contextlib.suppress(OSError), file.open("rb") as content:
            digests[file] = hashlib.file_digest(content, "sha256").hexdigest()
    return digests


def _compile_kernels(players: int) -> None:
    """Compile what bots often call, or the first entry to need it would pay with its time."""
    game = Game(players, seed=0)
    for name in (USUAL_OPPONENT, MASTER):
        read_bot(name).load().act(game.observation()[None], game.action_mask()[None])
