"""Finding, measuring and killing all the processes that a bot has started.

Run as a program, this waits for its parent to end in any way, and then cleans up after it.
"""

import contextlib
import shutil
import sys
import threading
import time
from typing import NamedTuple

import psutil

TAG_VARIABLE = "FOURKIND_ENTRY"  # A process keeps its environment when it leaves its parent.
_AT_WORK = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
_KILL_SECONDS = 5  # for the killed to go


class _Member(NamedTuple):
    tag: str
    process: psutil.Process


class Usage(NamedTuple):
    seconds: float  # on a processor
    is_at_work: bool  # whether any process runs, or waits for a processor or a disk


class ProcessTrees:
    """A supervisor's processes. A tree is those that have one tag, with their descendants."""

    def __init__(self, tag_prefix: str) -> None:
        self._tag_prefix, self._since = tag_prefix, psutil.Process().create_time()
        self._seen: set[int] = set()
        self._members: dict[int, _Member] = {}
        self._seconds: dict[str, dict[int, float]] = {}  # by tag and process, even one that is gone
        self._lock = threading.Lock()

    def add_root(self, pid: int, tag: str) -> None:
        with self._lock, contextlib.suppress(psutil.Error):
            self._members[pid] = _Member(tag, psutil.Process(pid))

    def refresh(self) -> None:
        """Drop the processes that have ended, and add the new ones that belong to a tree."""
        with self._lock:
            pids = set(psutil.pids())
            self._members = {pid: member for pid, member in self._members.items() if pid in pids}
            for pid in sorted(pids - self._seen - self._members.keys()):
                with contextlib.suppress(psutil.Error, OSError):
                    self._add_if_ours(psutil.Process(pid))
            self._seen = pids

    def usage(self, tag: str) -> Usage:
        """A process that comes and goes between two calls is missed."""
        seconds, is_at_work = self._seconds.setdefault(tag, {}), False
        for process in self._processes(tag):
            with contextlib.suppress(psutil.Error), process.oneshot():
                times = process.cpu_times()
                seconds[process.pid] = times.user + times.system
                # Elsewhere, the status does not tell sleep from work.
                is_at_work |= psutil.LINUX and process.status() in _AT_WORK
        return Usage(sum(list(seconds.values())), is_at_work)

    def resident_bytes(self, tag: str) -> int:
        return sum(map(_resident_bytes, self._processes(tag)))

    def uses_over(self, tag: str, limit: float) -> bool:
        """Whether a tree has more resident bytes than this, with shared pages counted once."""
        # The exact figure takes a walk through all the pages, so the quick bound goes first.
        if self.resident_bytes(tag) <= limit:
            return False
        return sum(map(_unshared_bytes, self._processes(tag))) > limit

    def kill(self, tag: str | None = None) -> None:
        """Kill one tree, or all, and wait until it is gone."""
        deadline = time.monotonic() + _KILL_SECONDS
        while time.monotonic() < deadline:
            self.refresh()
            were_running = [_kill(process) for process in self._processes(tag)]
            if not any(were_running):
                return
            time.sleep(0.002)

    def _processes(self, tag: str | None) -> list[psutil.Process]:
        with self._lock:
            return [it.process for it in self._members.values() if tag in (None, it.tag)]

    def _add_if_ours(self, process: psutil.Process) -> None:
        if process.create_time() >= self._since:
            parent = self._members.get(process.ppid())
            tag = parent.tag if parent else process.environ().get(TAG_VARIABLE, "")
            if tag.startswith(self._tag_prefix):
                self._members[process.pid] = _Member(tag, process)


def _kill(process: psutil.Process) -> bool:
    """Kill a process, and return whether it is still running."""
    with contextlib.suppress(psutil.Error):
        process.kill()
        return bool(process.status() != psutil.STATUS_ZOMBIE)
    return False


def _resident_bytes(process: psutil.Process) -> int:
    with contextlib.suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0


def _unshared_bytes(process: psutil.Process) -> int:
    with contextlib.suppress(psutil.Error):
        memory = process.memory_full_info()
        return int(getattr(memory, "pss", memory.uss))  # Only Linux tells the first.
    return _resident_bytes(process)


if __name__ == "__main__":
    tag_prefix, scratch_folder = sys.argv[1:]
    trees = ProcessTrees(tag_prefix)
    sys.stdin.buffer.read()
    trees.kill()
    shutil.rmtree(scratch_folder, ignore_errors=True)
