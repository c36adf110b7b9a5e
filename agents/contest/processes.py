"""The bots' processes as the contest sees them: started, timed, measured and ended."""

import contextlib
import itertools
import json
import math
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, Self, TypeVar

import numpy as np

from fourkind_env.layout import Actions
from fourkind_env.support.files import name_file_in_errors
from fourkind_env.support.interrupts import defer_interrupts

from ..evaluation.arena import BATCH
from . import child, process_trees
from .crash_dumps import locate_crash
from .entry_log import EntryLog
from .faults import Fault, Status
from .protocol import (
    ImportingLibrary,
    Loaded,
    LoadRequest,
    OpenedNpz,
    Question,
    Reply,
    create_observations,
    read_greeting,
    read_reply,
    send_question,
)

Answer = TypeVar("Answer")

MIN_LOAD_SECONDS = 3
LIBRARY_SECONDS = 60  # for Python to start, and again for the libraries that an entry imports
_TICK = 0.05  # seconds between two checks of time and memory
_LONGEST_TICK = 0.25  # The rest of a longer one is a pause, as after Ctrl-Z, and is not counted.
_TICKS_FOR_A_DUMP = 10  # that a process past a limit gets to say where it is
_SINGLE_THREADED = ("OMP", "OPENBLAS", "MKL", "NUMEXPR")  # since every core has an entry
_DETACHED: dict[str, Any] = {  # from the terminal, whose Ctrl-C is ours to handle
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
}


class ContestStopped(Exception):
    """The contest was stopped before its end."""


class Supervisor:
    """Starts the processes and checks them from one thread. None outlives its ``with`` block."""

    def __init__(self, time_limit: float, memory_limit: int) -> None:
        self.time_limit, self.memory_limit = time_limit, memory_limit
        self._tag_prefix, self._numbers = secrets.token_hex(8), itertools.count()
        self.trees = process_trees.ProcessTrees(self._tag_prefix)
        self._running: set[BotProcess] = set()
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._clock_lock, self._seconds, self._last_read = threading.Lock(), 0.0, time.monotonic()

    def __enter__(self) -> Self:
        self._scratch = tempfile.mkdtemp(prefix="fourkind-")
        self._cleaner = subprocess.Popen(  # It does its work even if this process is killed.
            [sys.executable, "-P", "-m", process_trees.__name__, self._tag_prefix, self._scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=_child_environment(),
            **_DETACHED,
        )
        self._checker = threading.Thread(target=self._check_until_stopped, daemon=True)
        self._checker.start()
        return self

    def __exit__(self, *_: object) -> None:
        with defer_interrupts():
            self.stop()
            self._checker.join()
            self._cleaner.communicate()

    def clock(self) -> float:
        """The seconds for which the contest has run. They stand still while it is paused."""
        with self._clock_lock:
            now = time.monotonic()
            self._seconds += min(now - self._last_read, _LONGEST_TICK)
            self._last_read = now
            return self._seconds

    def stop(self) -> None:
        """End every process, so that whoever waits for one gets ``ContestStopped``."""
        with self._lock:
            self._stopped.set()
        self.trees.kill()

    def require_running(self) -> None:
        if self._stopped.is_set():
            raise ContestStopped

    def start(self, request: LoadRequest, log: EntryLog) -> "BotProcess":
        with self._lock:
            self.require_running()
            tag = f"{self._tag_prefix}-{next(self._numbers)}"
            process = BotProcess(self, request, log, tag, Path(self._scratch))
            self._running.add(process)
        return process

    def release(self, process: "BotProcess") -> None:
        with self._lock:
            self._running.discard(process)

    def _check_until_stopped(self) -> None:
        while not self._stopped.wait(_TICK):
            now = self.clock()
            self.trees.refresh()
            with self._lock:
                running = list(self._running)
            for process in running:
                process.check_limits(now)


class BotProcess:
    """One start of a bot. After a fault that leaves it not ``alive``, it is of no more use."""

    def __init__(
        self, supervisor: Supervisor, request: LoadRequest, log: EntryLog, tag: str, scratch: Path
    ) -> None:
        self.alive = True
        self._supervisor, self._log, self._tag = supervisor, log, tag
        self._own_folder = request.folder + os.sep
        self._deadline, self._ticks_left = math.inf, _TICKS_FOR_A_DUMP
        self._exceeded: Status | None = None  # the limit that it has passed
        self._lock = threading.Lock()
        self._dump_file, self._observations_file = scratch / f"{tag}.dump", scratch / f"{tag}.data"
        self._dump_file.touch()
        with name_file_in_errors(self._observations_file):
            self.observations = create_observations(self._observations_file, BATCH)
        # Not multiprocessing, which would hand over our arguments, and with them the seed.
        command = [sys.executable, "-P", "-u", "-c", f"from {child.__name__} import main; main()"]
        self._child = subprocess.Popen(
            [*command, json.dumps(request), self._dump_file, self._observations_file],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=_child_environment() | {process_trees.TAG_VARIABLE: tag},
            **_DETACHED,
        )
        supervisor.trees.add_root(self._child.pid, tag)
        assert self._child.stdin is not None
        assert self._child.stdout is not None
        self._questions, self._replies = self._child.stdin, self._child.stdout
        self._output_reader = threading.Thread(
            target=_read_output, args=(self._child.stderr, log), daemon=True
        )
        self._output_reader.start()

    @property
    def resident_bytes(self) -> int:
        return self._supervisor.trees.resident_bytes(self._tag)

    def load(self) -> Loaded | Fault:
        """Wait until the bot is made. If that fails, the process is ended."""
        seconds = max(self._supervisor.time_limit, MIN_LOAD_SECONDS)
        reply: Reply | None = self._within(LIBRARY_SECONDS, lambda: read_greeting(self._replies))
        if reply is None:
            reply = self._within(seconds, self._read_reply)
        if isinstance(reply, ImportingLibrary):
            reply = self._within(seconds + LIBRARY_SECONDS, self._read_reply)
        if isinstance(reply, Loaded):
            reply.act_location = reply.act_location.replace(self._own_folder, "")
            return reply
        fault = reply if isinstance(reply, Fault) else self._end_with_fault(garbled=True)
        self.end()
        status = Status.NOT_LOADED if fault.status is Status.CRASHED else fault.status
        return Fault(status, f"while loading: {fault.message}", fault.trace)

    def ask(self, question: Question, seconds: float) -> Actions | Fault:
        """The bot's moves. The question's observations must be in ``observations`` already."""

        def exchange() -> Reply:
            send_question(self._questions, question)
            return self._read_reply()

        reply = self._within(seconds, exchange)
        if isinstance(reply, np.ndarray) and len(reply) == len(question.masks):
            return reply
        return reply if isinstance(reply, Fault) else self._end_with_fault(garbled=True)

    def check_limits(self, now: float) -> None:
        """Past a limit, have the process say where it is, and kill it a few checks later."""
        limit, trees = self._supervisor.memory_limit << 20, self._supervisor.trees
        too_large = self._exceeded is None and trees.uses_over(self._tag, limit)
        with self._lock:
            if not self.alive:
                return
            if self._exceeded is None and (too_large or now > self._deadline):
                self._exceeded = Status.OUT_OF_MEMORY if too_large else Status.OUT_OF_TIME
                self._child.send_signal(signal.SIGTERM if os.name == "nt" else signal.SIGABRT)
            if self._exceeded:
                self._ticks_left -= 1
        if self._ticks_left == 0:
            trees.kill(self._tag)

    def end(self) -> None:
        """Kill the process and all that it has started."""
        with self._lock:
            was_alive, self.alive = self.alive, False
        if not was_alive:
            return
        self._supervisor.release(self)
        self._supervisor.trees.refresh()  # while its children still have their parent
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(self._child.pid, signal.SIGKILL)
        self._supervisor.trees.kill(self._tag)
        self._child.kill()
        self._child.wait()
        self._output_reader.join(timeout=1)
        for pipe in (self._questions, self._replies):
            with contextlib.suppress(OSError):
                pipe.close()
        self.observations = np.empty(0, dtype=np.float32)  # Windows deletes no mapped file.
        with contextlib.suppress(OSError):
            self._observations_file.unlink()

    def _read_reply(self) -> Reply:
        while isinstance(reply := read_reply(self._replies), OpenedNpz):
            self._log.add_npz_file(reply.path)
        return self._with_short_paths(reply) if isinstance(reply, Fault) else reply

    def _within(self, seconds: float, use_pipes: Callable[[], Answer]) -> Answer | Fault:
        """Use the pipes under a deadline. If that fails, end the process and say why."""
        self._deadline = self._supervisor.clock() + seconds
        try:
            answer = use_pipes()
        except (EOFError, OSError):
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._child.wait(timeout=1)  # for its own exit status
            return self._end_with_fault()
        except ValueError:
            return self._end_with_fault(garbled=True)
        with self._lock:
            if self._exceeded is None and self._supervisor.clock() > self._deadline:
                self._exceeded = Status.OUT_OF_TIME
            self._deadline = math.inf
        return self._end_with_fault() if self._exceeded else answer

    def _end_with_fault(self, garbled: bool = False) -> Fault:
        self.end()
        self._supervisor.require_running()
        if self._exceeded is Status.OUT_OF_TIME:
            cause = f"it took over the time limit of {self._supervisor.time_limit:g} s"
        elif self._exceeded:
            cause = f"it used over the memory limit of {self._supervisor.memory_limit:,} MB"
        elif garbled:
            cause = "it wrote into the pipe for its answers"
        elif (code := self._child.returncode) < 0:
            cause = f"its process died: {signal.strsignal(-code)}"
        else:
            cause = f"its process ended with exit status {code}"
        dump = ""
        with contextlib.suppress(OSError), self._dump_file.open("rb") as file:
            dump = file.read(1 << 20).decode("ascii", "replace")
        place, trace = locate_crash(dump)
        return self._with_short_paths(Fault(self._exceeded or Status.CRASHED, cause + place, trace))

    def _with_short_paths(self, fault: Fault) -> Fault:
        """The fault, with the bot's files named as their author knows them."""
        message = " ".join(fault.message.replace(self._own_folder, "").split())
        return Fault(fault.status, message, fault.trace.replace(self._own_folder, ""))


def _child_environment() -> dict[str, str]:
    """This process's environment, without what may tell the seed."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if "SEED" not in name.upper() and "--seed" not in value
    }
    threads = {f"{library}_NUM_THREADS": "1" for library in _SINGLE_THREADED}
    return kept | threads | {"PYTHONHASHSEED": "0", "PYTHONIOENCODING": "utf-8:backslashreplace"}


def _read_output(pipe: IO[bytes], log: EntryLog) -> None:
    with pipe:
        while chunk := os.read(pipe.fileno(), 1 << 16):
            log.add_output(chunk)
            time.sleep(0.001)  # A flood then costs the time of its source, and not ours.
