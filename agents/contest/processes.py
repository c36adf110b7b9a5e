"""The entries' processes as the contest sees them: started, timed, measured and ended."""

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
from typing import IO, Any, Self

import numpy as np

from fourkind_env.layout import Actions
from fourkind_env.support.interrupts import defer_interrupts

from ..evaluation.arena import BATCH
from . import child, process_trees
from .crash_dumps import place_in
from .faults import Fault, Status
from .protocol import Message, Question, Ready, Reply, new_board, next_reply, send_question

MIN_LOAD_SECONDS = 3
LIBRARY_SECONDS = 60  # for Python to start, and again for the libraries that an entry imports
_TICK = 0.05  # seconds between two looks at clocks and memory
_DUMP_TICKS = 10
_ONE_THREAD = ("OMP", "OPENBLAS", "MKL", "NUMEXPR")  # since every core has an entry
_APART: dict[str, Any] = {  # from the terminal, whose Ctrl-C is ours to handle
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
}


class Stopped(Exception):
    """The contest is over before its end."""


class Supervisor:
    """Watches all the processes from one thread. None outlives its ``with`` block, or us."""

    def __init__(self, time_limit: float, memory_limit: int) -> None:
        self.time_limit, self.memory_limit = time_limit, memory_limit
        self._prefix, self._numbers = secrets.token_hex(8), itertools.count()
        self.families = process_trees.ProcessTrees(self._prefix)
        self._running: set[Process] = set()
        self._lock, self._closed = threading.Lock(), threading.Event()

    def __enter__(self) -> Self:
        self._scratch = tempfile.mkdtemp(prefix="fourkind-")
        self._janitor = subprocess.Popen(
            [sys.executable, "-P", "-m", process_trees.__name__, self._prefix, self._scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=_environment(),
            **_APART,
        )
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        with defer_interrupts():
            self.stop()
            self._watcher.join()
            self._janitor.communicate()

    def stop(self) -> None:
        """End every process, so that whoever waits for one gets ``Stopped``."""
        with self._lock:
            self._closed.set()
        self.families.end(None)

    def require_running(self) -> None:
        if self._closed.is_set():
            raise Stopped

    def start(self, orders: child.LoadRequest, on_output: Callable[[bytes], None]) -> "Process":
        with self._lock:
            self.require_running()
            mark = f"{self._prefix}-{next(self._numbers)}"
            process = Process(self, orders, mark, Path(self._scratch, mark), on_output)
            self._running.add(process)
        return process

    def release(self, process: "Process") -> None:
        with self._lock:
            self._running.discard(process)

    def _watch(self) -> None:
        while not self._closed.wait(_TICK):
            self.families.look_around()
            with self._lock:
                running = list(self._running)
            for process in running:
                process.check()


class Process:
    """One start of an entry. After a fault that leaves it not ``alive``, it is of no more use."""

    def __init__(
        self,
        supervisor: Supervisor,
        orders: child.LoadRequest,
        mark: str,
        crash_dump: Path,
        on_output: Callable[[bytes], None],
    ) -> None:
        self.alive, self.remembers, self.place_of_act = True, False, ""
        self._supervisor, self._mark, self._crash_dump = supervisor, mark, crash_dump
        self._inside = orders.folder + os.sep  # Files are named as their author knows them.
        self._deadline, self._ticks_left = math.inf, _DUMP_TICKS
        self._verdict: Status | None = None
        self._lock = threading.Lock()
        crash_dump.touch()
        self._board_file = crash_dump.with_suffix(".board")
        self.board = new_board(self._board_file, BATCH)  # for the observations of a question
        # Not multiprocessing, which would hand over our arguments, and with them the seed.
        command = [sys.executable, "-P", "-u", "-m", child.__name__]
        self._child = subprocess.Popen(
            [*command, json.dumps(orders), crash_dump, self._board_file],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=_environment() | {process_trees.MARK: mark},
            **_APART,
        )
        supervisor.families.adopt(self._child.pid, mark)
        assert self._child.stdin is not None
        assert self._child.stdout is not None
        self._questions, self._replies = self._child.stdin, self._child.stdout
        self._drain = threading.Thread(
            target=_drain, args=(self._child.stderr, on_output), daemon=True
        )
        self._drain.start()

    @property
    def memory(self) -> int:
        return self._supervisor.families.resident(self._mark)

    def load(self) -> Fault | None:
        own = max(self._supervisor.time_limit, MIN_LOAD_SECONDS)
        reply = self._exchange(None, LIBRARY_SECONDS)
        for expected, seconds in (
            (Reply.STARTED, own),
            (Reply.NEEDS_A_LIBRARY, own + LIBRARY_SECONDS),
        ):
            if reply is expected:
                reply = self._exchange(None, seconds)
        if isinstance(reply, Ready):
            self.remembers = reply.remembers
            self.place_of_act = reply.place_of_act.replace(self._inside, "")
            return None
        fault = reply if isinstance(reply, Fault) else self._ended(garbled=True)
        self.end()
        status = Status.NOT_LOADED if fault.status is Status.CRASHED else fault.status
        return Fault(status, f"while loading: {fault.message}", fault.trace)

    def ask(self, question: Question, seconds: float) -> Actions | Fault:
        reply = self._exchange(question, seconds)
        if isinstance(reply, np.ndarray) and len(reply) == len(question.masks):
            return reply
        return reply if isinstance(reply, Fault) else self._ended(garbled=True)

    def check(self) -> None:
        """The supervisor's look. Past a limit, it is first made to say where it is."""
        limit, ours = self._supervisor.memory_limit << 20, self._supervisor.families
        too_large = self._verdict is None and ours.uses_over(self._mark, limit)
        with self._lock:
            if not self.alive:
                return
            if self._verdict is None and (too_large or time.monotonic() > self._deadline):
                self._verdict = Status.OUT_OF_MEMORY if too_large else Status.OUT_OF_TIME
                self._child.send_signal(signal.SIGTERM if os.name == "nt" else signal.SIGABRT)
            self._ticks_left -= self._verdict is not None
        if self._ticks_left == 0:
            ours.end(self._mark)

    def end(self) -> None:
        with self._lock:
            was_alive, self.alive = self.alive, False
        if not was_alive:
            return
        self._supervisor.release(self)
        self._supervisor.families.look_around()  # while its children still have their parent
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(self._child.pid, signal.SIGKILL)
        self._supervisor.families.end(self._mark)
        self._child.kill()
        self._child.wait()
        self._drain.join(timeout=1)
        for pipe in (self._questions, self._replies):
            with contextlib.suppress(OSError):
                pipe.close()
        self.board = np.empty(0, dtype=np.float32)  # Windows deletes no file that is mapped.
        with contextlib.suppress(OSError):
            self._board_file.unlink()

    def _exchange(self, question: Question | None, seconds: float) -> Message:
        self._deadline = time.monotonic() + seconds
        try:
            if question is not None:
                send_question(self._questions, question)
            reply = next_reply(self._replies)
        except (EOFError, OSError):
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._child.wait(timeout=1)  # for its own exit status
            return self._ended()
        except (ValueError, RecursionError):
            return self._ended(garbled=True)
        with self._lock:
            if self._verdict is None and time.monotonic() > self._deadline:
                self._verdict = Status.OUT_OF_TIME
            self._deadline = math.inf
        if self._verdict:
            return self._ended()
        return self._local(reply) if isinstance(reply, Fault) else reply

    def _ended(self, garbled: bool = False) -> Fault:
        self.end()
        self._supervisor.require_running()
        if self._verdict is Status.OUT_OF_TIME:
            cause = f"it took over the time limit of {self._supervisor.time_limit:g} s"
        elif self._verdict:
            cause = f"it used over the memory limit of {self._supervisor.memory_limit:,} MB"
        elif garbled:
            cause = "it wrote into the pipe for its answers"
        elif (code := self._child.returncode) < 0:
            cause = f"its process died: {signal.strsignal(-code)}"
        else:
            cause = f"its process ended with exit status {code}"
        dump = ""
        with contextlib.suppress(OSError), self._crash_dump.open("rb") as file:
            dump = file.read(1 << 20).decode("ascii", "replace")
        place, trace = place_in(dump, child.OUR_FILES)
        return self._local(Fault(self._verdict or Status.CRASHED, cause + place, trace))

    def _local(self, fault: Fault) -> Fault:
        message, trace = (text.replace(self._inside, "") for text in fault[1:])
        return Fault(fault.status, " ".join(message.split()), trace)


def _environment() -> dict[str, str]:
    """Ours, without what may tell the seed."""
    kept = {k: v for k, v in os.environ.items() if "SEED" not in k.upper() and "--seed" not in v}
    threads = {f"{library}_NUM_THREADS": "1" for library in _ONE_THREAD}
    return kept | threads | {"PYTHONHASHSEED": "0", "PYTHONIOENCODING": "utf-8:backslashreplace"}


def _drain(pipe: IO[bytes], on_output: Callable[[bytes], None]) -> None:
    with pipe:
        while chunk := os.read(pipe.fileno(), 1 << 16):
            on_output(chunk)
            time.sleep(0.001)  # A flood then costs the time of its source, and not ours.
