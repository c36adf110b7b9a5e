"""Worker processes. Those of ``multiprocessing`` would run a user's unguarded script again."""

import _thread
import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import IO, Any, Self, TypeVar

import cloudpickle

from fourkind_env.support.interrupts import defer_interrupts, sigterm_as_interrupt

Result = TypeVar("Result")
Callback = Callable[..., object]

_ANSWER_FOLLOWS = b"fourkind worker answers\n"
GRACE_SECONDS = 30  # for an interrupted call to save its work

# Ctrl-C is for the parent, which passes it on by closing the pipe.
_WORKER_SCRIPT = f"""import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.path[:] = sys.argv[1:]
from {__name__} import _serve
_serve()"""


class WorkerDied(RuntimeError):
    """The process that ran a call ended before it had answered."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Workers:
    """Runs calls of functions, in processes that start when they are first needed.

    Use it in a ``with`` block, or ``close`` it. That, like this process's death, raises
    ``KeyboardInterrupt`` once in each running call. Any thread may submit.
    """

    def __init__(self, count: int | None = None) -> None:
        self._threads = ThreadPoolExecutor(count or usable_cores())  # Each waits for one process.
        self._closed = False
        self._processes: dict[int, subprocess.Popen[bytes]] = {}
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def submit(
        self, function: Callable[..., Result], *args: Any, on_progress: Callback | None = None
    ) -> Future[Result]:
        """Run the function in a worker.

        With ``on_progress``, the function gets that keyword, whose calls arrive in a thread.
        """
        call = cloudpickle.dumps((function, args, on_progress is not None))
        return self._threads.submit(self._run, call, on_progress)

    def close(self) -> None:
        """Cancel the calls that wait, interrupt those that run, and wait for the processes."""
        with defer_interrupts():
            with self._lock:
                self._closed = True
            self._threads.shutdown(wait=False, cancel_futures=True)
            for process in list(self._processes.values()):
                _close_input(process)
            self._threads.shutdown()
            for process in self._processes.values():
                _finish(process)

    def _run(self, call: bytes, on_progress: Any) -> Any:
        process: Any = self._process_of_this_thread()
        try:
            _send(process.stdin, call)
            # Some installations print a line as Python starts.
            while (line := process.stdout.readline()) and not line.endswith(_ANSWER_FOLLOWS):
                pass
            while (message := _receive(process.stdout)) and message[0] in ("progress", "warning"):
                (on_progress if message[0] == "progress" else warnings.warn)(*message[1])
        except BaseException:
            _finish(process)
            raise
        if message is None:
            status = _finish(process)
            raise (
                CancelledError
                if self._closed
                else WorkerDied(f"its process {_describe_exit(status)}")
            )
        if message[0] == "error":
            raise message[1]
        return message[1]

    def _process_of_this_thread(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._closed:
                raise CancelledError
            process = self._processes.get(threading.get_ident())
            if process is None or process.poll() is not None:
                if process:
                    _finish(process)
                command = [sys.executable, "-P", "-c", _WORKER_SCRIPT, *map(str, sys.path)]
                process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
                self._processes[threading.get_ident()] = process
            return process


def _describe_exit(status: int) -> str:
    return f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"


def _close_input(process: Any) -> None:
    with contextlib.suppress(OSError):
        process.stdin.close()


def _finish(process: Any) -> int:
    """Wait for the process to end, and return its exit status."""
    _close_input(process)
    with contextlib.suppress(ValueError), process.stdout as unread:
        unread.read()
    return int(process.wait())


def _send(pipe: IO[bytes], message: object) -> None:
    """Write a message. That the other end has gone shows when reading."""
    content = pickle.dumps(message)
    with contextlib.suppress(OSError, ValueError):
        pipe.write(content)
        pipe.flush()


def _receive(pipe: IO[bytes]) -> Any:
    try:
        return pickle.load(pipe)
    except (EOFError, pickle.UnpicklingError):
        return None


def _serve() -> None:
    """Answer calls until the parent leaves. What they print goes to the standard error."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    calls: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()

    def listen() -> None:
        while call := _receive(requests):
            calls.put(call)
        calls.put(None)
        # A signal that comes just before a blocking call does not wake it. Only the first raises.
        for _ in range(GRACE_SECONDS):
            if sys.platform == "win32":
                _thread.interrupt_main(signal.SIGTERM)
            else:  # This also wakes a call that sleeps.
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
            time.sleep(1)
        os._exit(1)

    def tell(kind: str, content: object) -> None:
        with defer_interrupts():
            _send(answers, (kind, content))

    warnings.showwarning = lambda message, *_, **__: tell("warning", [str(message)])
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # The parent may ignore it.
    try:
        with sigterm_as_interrupt():
            threading.Thread(target=listen, daemon=True).start()
            while call := calls.get():
                answers.write(_ANSWER_FOLLOWS)
                try:
                    function, args, reports = pickle.loads(call)
                    extra = {"on_progress": lambda *news: tell("progress", news)} if reports else {}
                    tell("result", function(*args, **extra))
                except Exception as error:
                    error.add_note(f"In a worker:\n{traceback.format_exc()}")
                    tell("error", error)
    except SystemExit as stop:  # Unloading torch is slow, and the listener holds a lock.
        sys.stdout.flush()
        os._exit(stop.code if isinstance(stop.code, int) else 1)
    os._exit(0)
