"""A whole contest: who meets whom, and on which core."""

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
from fourkind_env.support.errors import InputError, whole_number
from fourkind_env.support.interrupts import defer_interrupts
from fourkind_env.support.progress import Progress, ignore_progress
from fourkind_env.support.text import quoted
from fourkind_env.support.workers import usable_cores

from ..bots.entry_files import STARTER, files_used_by
from ..bots.shipped import MASTER
from ..bots.specs import Spec, parse_spec
from ..evaluation.arena import Arena, round_robin_pairs
from ..evaluation.saving import MAX_LIMIT
from .entries import Entry, find_entries, with_distinct_names
from .entry_log import EntryLog
from .faults import Fault, Status
from .marks import ContestSettings, Marks, Standing, rank
from .matches import USUAL_OPPONENT, Job, JobContext, MatchResult, Pair, Participant
from .processes import Supervisor
from .protocol import LoadRequest
from .remarks import remarks_by_entry

MAX_TIME_LIMIT = 10**6
MIN_MEMORY_LIMIT = 64  # Python and NumPy alone need most of that.
_MAX_TILE_SIZE = 6  # entries that stay loaded in a round robin's job, while others come and go
_STARTER = ""  # the name under which the starter plays its trial; no entry has it

Plan = Callable[[Job], None]


class Contest:
    """A folder's entries and their matches. Making one checks the settings, and starts nothing."""

    def __init__(self, path: Path, settings: ContestSettings) -> None:
        _check_settings(settings)
        self._path, self._arena = path, Arena(settings.players, settings.games, settings.seed)
        contents = find_entries(path, settings.single)
        specs = list({spec.text: spec for spec in map(parse_spec, settings.against)}.values())
        if len(contents.entries) == 1 and not specs and settings.players > 1:
            specs = [parse_spec(USUAL_OPPONENT)]
        against = [spec.given for spec in specs]
        self.settings = replace(settings, against=against, seed=self._arena.seed)
        self.contents = contents._replace(entries=with_distinct_names(contents.entries, against))
        self._opponents = [self._opponent_for(spec) for spec in specs]
        self._is_round_robin = not specs and settings.players > 1
        self._entries: list[Participant] = []
        self._file_digests: dict[str, dict[Path, str]] = {}
        self._logs: dict[str, EntryLog] = collections.defaultdict(EntryLog)
        self._results: dict[Pair, MatchResult] = {}
        self._out = {
            entry.name: Fault(Status.NOT_LOADED, entry.problem)
            for entry in self.contents.entries
            if entry.problem
        }
        self._games_played, self._counting = 0, threading.Lock()
        self._largest_process = 1  # bytes

    def run(self, on_progress: Progress = ignore_progress) -> None:
        """Play all the matches. Whether or not this gets to its end, ``marks`` has the results."""
        for entry in self.contents.entries:
            self._entries.append(self._participant_for(entry))
            self._file_digests[entry.name] = _digest_files(entry)
        self._on_progress, self._total_games = on_progress, len(self._pairs()) * self._arena.games
        _compile_kernels(self._arena.players)
        request = LoadRequest(str(STARTER), str(STARTER.parent), self._arena.players, True)
        starter = Participant(_STARTER, str(STARTER), request=request)
        with Supervisor(self.settings.time_limit, self.settings.memory_limit) as supervisor:
            self._context = JobContext(self._arena, supervisor, self._count_games, self._out)
            self._play_trials([starter, *self._opponents])
            if self._is_round_robin:
                self._play_round_robin()
            else:
                self._play_against_opponents()

    def marks(self) -> Marks:
        """The marks of the entries that have played all their matches."""
        standings = []
        results = {
            pair: self._results[pair] for pair in self._pair_names() if pair in self._results
        }
        ranking = rank(self._anchors(), results, self._arena.players) if results else []
        ratings = {rating.agent: rating for rating in ranking}
        logs = {bot.name: self._logs[bot.name] for bot in self._entries}
        remarks = remarks_by_entry(logs, self._logs[_STARTER].trial_moves)
        for entry, bot in zip(self.contents.entries, self._entries, strict=False):
            pairs = [(bot.name, rival.name) for rival in self._rivals_of(bot)]
            if all(pair in self._results for pair in pairs):
                standing = Standing(
                    entry=entry,
                    fingerprint=bot.fingerprint,
                    file_digests=self._file_digests[bot.name],
                    log=logs[bot.name],
                    results=[self._results[pair] for pair in pairs],
                    rating=ratings.get(bot.name),
                    remarks=remarks[bot.name],
                )
                standings.append(standing)
        return Marks(
            self._path, self.settings, self._opponents, standings, ranking, self.contents.left_out
        )

    # Who meets whom.

    def _participant_for(self, entry: Entry) -> Participant:
        if entry.file is None:
            return Participant(entry.name, "", is_entry=True)
        folder = entry.file.parent.resolve()
        source, fingerprint = folder / entry.file.name, ""
        with contextlib.suppress(InputError, OSError):  # Loading it will tell its author why.
            fingerprint = parse_spec(source).fingerprint()
        is_code = source.suffix.lower() == ".py"
        request = LoadRequest(
            str(source), str(folder), self._arena.players, is_code, entry.has_own_folder
        )
        return Participant(entry.name, str(source), fingerprint, request, is_entry=True)

    def _opponent_for(self, spec: Spec) -> Participant:
        request = None
        if spec.exists and spec.runs_user_code:
            # It gets a process for each match, and so carries nothing from one entry to the next.
            request = LoadRequest(spec.text, str(Path.cwd()), self._arena.players)
        else:
            spec.load(players=self._arena.players)  # One that cannot play is refused at once.
        return Participant(spec.given, spec.text, spec.fingerprint(), request)

    def _rivals_of(self, entry: Participant) -> list[Participant]:
        """Those whom an entry meets. Alone, that is itself."""
        if self._is_round_robin:
            return [other for other in self._entries if other is not entry]
        return self._opponents or [entry]

    def _pairs(self) -> list[tuple[Participant, Participant]]:
        """Every match."""
        if self._is_round_robin:
            return self._pairs_among(self._entries)
        pairs = [(entry, rival) for entry in self._entries for rival in self._rivals_of(entry)]
        return self._pairs_among(self._opponents) + pairs

    def _pair_names(self) -> list[Pair]:
        return [(first.name, second.name) for first, second in self._pairs()]

    def _pairs_among(self, bots: list[Participant]) -> list[tuple[Participant, Participant]]:
        places = round_robin_pairs(len(bots), self._arena.players, both_ways=True)
        return [(bots[first], bots[second]) for first, second in places if first != second]

    def _anchors(self) -> list[str]:
        """The bots that fix the scale of the ratings.

        Nobody knows how far below the rest an entry is that is out. As an anchor, it would widen
        every interval.
        """
        bots = self._entries if self._is_round_robin else self._opponents
        return [bot.name for bot in bots if bot.name not in self._out]

    def _share_out_saved_games(self) -> None:
        """Spread each entry's games to save evenly over the rivals that are still in."""
        for entry in self._entries:
            rivals = [rival.name for rival in self._rivals_of(entry) if rival.name not in self._out]
            for place, rival in enumerate(rivals[: self.settings.save_games]):
                count = len(range(place, self.settings.save_games, len(rivals)))
                self._context.games_to_save[entry.name, rival] = count

    # Playing.

    def _play_trials(self, bots: list[Participant]) -> None:
        self._run_jobs(partial(Job.play_trial, bot=bot) for bot in bots)

    def _play_against_opponents(self) -> None:
        def play_entry(job: Job, entry: Participant) -> None:
            job.play_trial(entry)
            for rival in self._rivals_of(entry):
                job.play_match(entry, rival)
                if rival is not entry:
                    job.unload(rival.name)

        for opponent in self._opponents:
            if incident := self._logs[opponent.name].costliest:
                raise InputError(f"cannot play against {opponent.name}: {incident.fault.message}")
        self._run_jobs(
            partial(Job.play_match, first=first, second=second)
            for first, second in self._pairs_among(self._opponents)
        )
        self._share_out_saved_games()
        self._run_jobs(partial(play_entry, entry=entry) for entry in self._entries)
        for opponent in self._opponents:
            if incident := self._logs[opponent.name].costliest:
                forfeits = f"the opponent {opponent.name} forfeited {incident.games:,} games"
                warnings.warn(f"{forfeits}: {incident.fault.message}", stacklevel=1)

    def _play_round_robin(self) -> None:
        """Play the grid of pairs in tiles, so that few processes are started and few are alive.

        The tiles do not depend on the cores, so neither does what an entry has been through.
        """

        def play_tile(job: Job, pairs: list[tuple[int, int]]) -> None:
            last_pair_of = {place: pair for pair in pairs for place in pair}
            for pair in pairs:
                job.play_match(*(self._entries[place] for place in pair))
                for place in pair:
                    if last_pair_of[place] == pair:
                        job.unload(self._entries[place].name)

        self._play_trials(self._entries)
        self._share_out_saved_games()
        size = min(max(len(self._entries) // 4, 1), _MAX_TILE_SIZE)
        tiles = collections.defaultdict(list)
        pairs = round_robin_pairs(len(self._entries), self._arena.players, both_ways=True)
        for pair in sorted(pairs, key=lambda pair: (max(pair), min(pair))):
            tiles[min(pair) // size, max(pair) // size].append(pair)
        jobs_that_fit = psutil.virtual_memory().available // ((size + 1) * self._largest_process)
        plans = (partial(play_tile, pairs=tile) for tile in tiles.values())
        self._run_jobs(plans, max(jobs_that_fit, 1))

    def _run_jobs(self, plans: Iterable[Plan], max_at_once: float = math.inf) -> None:
        """Carry out the plans, with a thread for each core. The engine releases the GIL."""
        pool = ThreadPoolExecutor(int(min(usable_cores(), max_at_once)))
        futures = collections.deque(pool.submit(self._run_job, plan) for plan in plans)
        try:
            while futures:
                while not wait([futures[0]], timeout=0.2).done:  # Windows interrupts no longer one.
                    self._on_progress(self._games_played, self._total_games)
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


def _check_settings(settings: ContestSettings) -> None:
    if not 0 < settings.time_limit <= MAX_TIME_LIMIT:
        raise InputError(
            f"the time limit must be over 0 and at most {MAX_TIME_LIMIT:,} seconds, "
            f"not {quoted(settings.time_limit)}"
        )
    whole_number("the memory limit in MB", settings.memory_limit, MIN_MEMORY_LIMIT)
    whole_number("--save-games", settings.save_games, 0, MAX_LIMIT)
    if settings.against and settings.players == 1:
        raise InputError("a lone player has no opponents, so leave out --against")


def _digest_files(entry: Entry) -> dict[Path, str]:
    digests = {}
    for file in files_used_by(entry.file) if entry.file else []:
        with contextlib.suppress(OSError), file.open("rb") as content:
            digests[file] = hashlib.file_digest(content, "sha256").hexdigest()
    return digests


def _compile_kernels(players: int) -> None:
    """Compile what bots often call, or the first entry to need it would pay with its time."""
    game = Game(players, seed=0)
    for name in (USUAL_OPPONENT, MASTER):
        parse_spec(name).load().act(game.observation()[None], game.action_mask()[None])
