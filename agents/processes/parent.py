"""Other people's code in a process of its own: started, asked, held to its limits and ended.

Its time is the processor time of all its processes, so other work on the machine costs it nothing.
"""

import contextlib
import itertools
import math
import os
import pickle
import re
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
from numpy.typing import NDArray

from fourkind_env.layout import OBSERVATION_SIZE
from fourkind_env.support.errors import is_library_file
from fourkind_env.support.files import name_file_in_errors
from fourkind_env.support.interrupts import defer_interrupts

from . import child, trees
from .child import Borrowed, Fault, ImportingLibrary, Load, Loaded, Question, Reply, Setup, Status

LIBRARY_SECONDS = 60  # for Python to start, and again for the libraries that a bot imports
SLEEP_FACTOR = 2  # It may leave us waiting, with none of its processes at work, so much longer.

_TICK = 0.05  # seconds between two checks of time and memory
_TICKS_FOR_A_DUMP = 10  # that a process past a limit gets to say where it is
_DETACHED: dict[str, Any] = {  # from the terminal, whose Ctrl-C is ours to handle
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
}
_FRAME = re.compile(r'  File "(.*)", line (\d+) in (.*)')
_ESCAPE = re.compile(r"\\(?:x[0-9a-f]{2}|u[0-9a-f]{4}|U[0-9a-f]{8})")


class Stopped(Exception):
    """The supervisor has been stopped, and the processes with it."""


class Supervisor:
    """Checks the processes from one thread. None outlives its ``with`` block, or this process.

    Attributes:
        scratch: A folder that lasts as long.
    """

    def __init__(self) -> None:
        self._tag_prefix, self._numbers = secrets.token_hex(8), itertools.count()
        self.trees = trees.ProcessTrees(self._tag_prefix)
        self.running: set[BotProcess] = set()
        self.lock, self._stopped = threading.Lock(), threading.Event()

    def __enter__(self) -> Self:
        self.scratch = Path(tempfile.mkdtemp(prefix="fourkind-")).resolve()
        self._cleaner = subprocess.Popen(  # It does its work even if this process is killed.
            [sys.executable, "-P", "-m", trees.__name__, self._tag_prefix, self.scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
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

    def stop(self) -> None:
        """End every process, so that whoever waits for one gets ``Stopped``."""
        with self.lock:
            self._stopped.set()
        self.trees.kill()

    def require_running(self) -> None:
        if self._stopped.is_set():
            raise Stopped

    def new_tag(self) -> str:
        return f"{self._tag_prefix}-{next(self._numbers)}"

    def _check_until_stopped(self) -> None:
        while not self._stopped.wait(_TICK):
            if running := self.running.copy():
                self.trees.refresh()
            for process in running:
                process.check_limits()


class BotProcess:
    """One start of a bot. After a fault that leaves it not ``alive``, it is of no more use.

    Attributes:
        observations: Where a question's observations are to be put.
        borrowed: The built-in bots that it has loaded, and the .npz files that it has opened.
        was_stuck: Whether it ran out of time in one call, rather than over many.
    """

    def __init__(
        self,
        supervisor: Supervisor,
        setup: Setup,
        max_rows: int,
        on_output: Callable[[bytes], object],
        memory_limit: float = math.inf,
    ) -> None:
        self.alive, self.was_stuck, self.borrowed = True, False, set[str]()
        self._supervisor, self._setup, self._tag = supervisor, setup, supervisor.new_tag()
        self._memory_limit, self._ticks_left = memory_limit, _TICKS_FOR_A_DUMP
        self._exceeded: Status | None = None  # the limit that it has passed
        self._lock, self._has_greeted = threading.Lock(), False
        # In seconds, a sleep's divided by SLEEP_FACTOR.
        self._worked = self._slept = self._used_before_call = 0.0
        self._deadline = self._allowed = math.inf
        self._is_awaited = False
        self._dump_file, self._observations_file = (
            supervisor.scratch / f"{self._tag}{suffix}" for suffix in (".dump", ".data")
        )
        self._dump_file.touch()
        with name_file_in_errors(self._observations_file):
            # Written out, since a full disk would otherwise show only later, as a bus error.
            self._observations_file.write_bytes(bytes(4 * max_rows * OBSERVATION_SIZE))
            self.observations = child.map_observations(self._observations_file, writable=True)
        environment = setup.confinement.environment() if setup.confinement else dict(os.environ)
        environment["PYTHONIOENCODING"] = "utf-8:backslashreplace"
        # Not multiprocessing, which would hand over our arguments, and with them the seed.
        command = [sys.executable, "-P", "-u", "-c", f"from {child.__name__} import main; main()"]
        with supervisor.lock:
            supervisor.require_running()
            self._child: Any = subprocess.Popen(
                [*command, self._dump_file, self._observations_file],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=environment | {trees.TAG_VARIABLE: self._tag},
                **_DETACHED,
            )
            supervisor.trees.add_root(self._child.pid, self._tag)
            supervisor.running.add(self)
        self._output_reader = threading.Thread(
            target=_read_output, args=(self._child.stderr, on_output), daemon=True
        )
        self._output_reader.start()

    @property
    def resident_bytes(self) -> int:
        return self._supervisor.trees.resident_bytes(self._tag)

    @property
    def seconds_used(self) -> float:
        return self._worked + self._slept

    @property
    def seconds_left(self) -> float:
        return self._deadline - self.seconds_used

    def allow(self, seconds: float, of: float | None = None) -> None:
        """Give it so much time from now on. Messages name the limit that this is a part ``of``."""
        worked = self._supervisor.trees.usage(self._tag).seconds
        with self._lock:
            self._worked = max(self._worked, worked)
            self._deadline, self._allowed = self.seconds_used + seconds, of or seconds

    def load(self, request: Load, seconds: float) -> Loaded | Fault:
        """Have it make an Agent."""
        reply: Reply | None = None
        if not self._has_greeted:
            self.allow(LIBRARY_SECONDS)
            reply, self._has_greeted = self._exchange(self._setup, child.read_greeting), True
        if reply is None:
            self.allow(seconds)
            reply = self._exchange(request, self._read_reply)
        if isinstance(reply, ImportingLibrary):
            self.allow(seconds + LIBRARY_SECONDS)
            reply = self._exchange(None, self._read_reply)
        if isinstance(reply, Loaded):
            reply.act_location = self._with_short_paths(reply.act_location)
            return reply
        fault = reply if isinstance(reply, Fault) else self._end_with_fault(garbled=True)
        status = Status.NOT_LOADED if fault.status is Status.CRASHED else fault.status
        return Fault(status, f"while loading: {fault.message}", fault.trace)

    def ask(self, question: Question) -> NDArray[Any] | Fault:
        """The numbers that the method returns, flattened. Those of ``act`` are one for each row."""
        reply = self._exchange(question, self._read_reply)
        if isinstance(reply, np.ndarray):
            is_a_move_each = reply.dtype == np.int64 and len(reply) == len(question.masks)
            if is_a_move_each or question.method != "act":
                return reply
        return reply if isinstance(reply, Fault) else self._end_with_fault(garbled=True)

    def check_limits(self) -> None:
        """Past a limit, have the process say where it is, and kill it a few checks later."""
        trees = self._supervisor.trees
        usage = trees.usage(self._tag)
        too_large = self._exceeded is None and trees.uses_over(
            self._tag, self._memory_limit * 2**20
        )
        with self._lock:
            if not self.alive:
                return
            # Counting checks, and not the clock, leaves out the time for which we were paused.
            if self._is_awaited and not usage.is_at_work and usage.seconds <= self._worked:
                self._slept += _TICK / SLEEP_FACTOR
            self._worked = max(self._worked, usage.seconds)
            if self._exceeded is None and (too_large or self.seconds_left < 0):
                self._exceeded = Status.OUT_OF_MEMORY if too_large else Status.OUT_OF_TIME
                self.was_stuck = self.seconds_used - self._used_before_call > self._allowed / 2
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
        self._supervisor.running.discard(self)
        self._supervisor.trees.refresh()  # while its children still have their parent
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(self._child.pid, signal.SIGKILL)
        self._supervisor.trees.kill(self._tag)
        self._child.kill()
        self._child.wait()
        self._output_reader.join(timeout=1)
        for pipe in (self._child.stdin, self._child.stdout):
            with contextlib.suppress(OSError):
                pipe.close()
        self.observations = np.empty(0, dtype=np.float32)  # Windows deletes no mapped file.
        with contextlib.suppress(OSError):
            self._observations_file.unlink()

    def _read_reply(self, pipe: IO[bytes]) -> Reply:
        while isinstance(reply := child.read_reply(pipe), Borrowed):
            if len(self.borrowed) < 1_000:
                self.borrowed.add(reply.name)
        if isinstance(reply, Fault):
            return self._fault(reply.status, reply.message, reply.trace)
        return reply

    def _exchange(self, request: object, read: Callable[[IO[bytes]], Any]) -> Any:
        """Send a request, if any, and read. If that fails, end the process and say why."""
        self._is_awaited, self._used_before_call = True, self.seconds_used
        try:
            if request is not None:
                self._child.stdin.write(pickle.dumps(request, protocol=5))
                self._child.stdin.flush()
            reply = read(self._child.stdout)
        except (EOFError, OSError):
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._child.wait(timeout=1)  # for its own exit status
            return self._end_with_fault()
        except ValueError:
            return self._end_with_fault(garbled=True)
        finally:
            self._is_awaited = False
        return self._end_with_fault() if self._exceeded else reply

    def _end_with_fault(self, garbled: bool = False) -> Fault:
        self.end()
        self._supervisor.require_running()
        if self._exceeded is Status.OUT_OF_TIME:
            cause = f"it took over the time limit of {self._allowed:g} s"
        elif self._exceeded:
            cause = f"it used over the memory limit of {self._memory_limit:,} MB"
        elif garbled:
            cause = "it wrote into the pipe for its answers"
        elif (code := self._child.returncode) < 0:
            cause = f"its process died: {signal.strsignal(-code)}"
        else:
            cause = f"its process ended with exit status {code}"
        dump = ""
        with contextlib.suppress(OSError), self._dump_file.open("rb") as file:
            dump = file.read(1 << 20).decode("ascii", "replace")
        place, trace = _locate_crash(dump)
        return self._fault(self._exceeded or Status.CRASHED, cause + place, trace)

    def _fault(self, status: Status, message: str, trace: str) -> Fault:
        one_line = " ".join(self._with_short_paths(message).split())
        return Fault(status, one_line, self._with_short_paths(trace))

    def _with_short_paths(self, text: str) -> str:
        """The text, with an entry's files named as their author knows them."""
        file = self._setup.bot
        return text.replace(f"{file.parent}{os.sep}", "") if isinstance(file, Path) else text


def _locate_crash(dump: str) -> tuple[str, str]:
    """From ``faulthandler``'s text, the bot's own file and line, and the calls that led there."""
    dump = _ESCAPE.sub(lambda match: chr(min(int(match[0][2:], 16), 0x10FFFF)), dump)
    main_thread = re.split(r"(?:Current thread|Thread) 0x", dump)[-1]  # It is listed last.
    frames = [
        (file, line, function)
        for file, line, function in _FRAME.findall(main_thread)
        if not child.is_our_file(file) and not is_library_file(file)
    ][: child.MAX_FRAMES]
    if not frames:
        return "", ""
    trace = "\n".join('  File "{}", line {}, in {}'.format(*frame) for frame in reversed(frames))
    file, line, _ = frames[0]
    return f" ({file}, line {line})", trace


def _read_output(pipe: IO[bytes], on_output: Callable[[bytes], object]) -> None:
    with pipe:
        while chunk := os.read(pipe.fileno(), 1 << 16):
            on_output(chunk)
            time.sleep(0.001)  # A flood then costs the time of its source, and not ours.
