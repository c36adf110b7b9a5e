"""Finding and ending all the processes that an entry has started.

Run as a program, this is the janitor: it waits for the contest to end in any way, and clears up.
"""

import contextlib
import shutil
import sys
import threading
import time

import psutil

MARK = "FOURKIND_ENTRY"  # in the environment, which a process keeps when it leaves its parent
_PATIENCE = 5  # seconds for the killed to go


class ProcessTrees:
    """A family is the processes whose mark is the same, and their children."""

    def __init__(self, prefix: str) -> None:
        self._prefix, self._since = prefix, psutil.Process().create_time()
        self._seen: set[int] = set()
        self._members: dict[int, tuple[str, psutil.Process]] = {}
        self._lock = threading.Lock()

    def adopt(self, pid: int, mark: str) -> None:
        with self._lock, contextlib.suppress(psutil.Error):
            self._members[pid] = mark, psutil.Process(pid)

    def look_around(self) -> None:
        with self._lock:
            pids = set(psutil.pids())
            self._members = {pid: it for pid, it in self._members.items() if pid in pids}
            for pid in sorted(pids - self._seen - self._members.keys()):
                with contextlib.suppress(psutil.Error, OSError):
                    self._consider(psutil.Process(pid))
            self._seen = pids

    def members(self, mark: str | None) -> list[psutil.Process]:
        with self._lock:
            return [process for its, process in self._members.values() if mark in (None, its)]

    def resident(self, mark: str) -> int:
        return sum(map(_resident, self.members(mark)))

    def uses_over(self, mark: str, limit: int) -> bool:
        """Memory that is resident, where shared pages count once."""
        # The exact figure takes a walk through all the pages, so the quick bound goes first.
        return self.resident(mark) > limit and sum(map(_own_share, self.members(mark))) > limit

    def end(self, mark: str | None) -> None:
        """One family, or all."""
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            self.look_around()
            if not any([_killed(process) for process in self.members(mark)]):  # noqa: C419
                return
            time.sleep(0.002)

    def _consider(self, process: psutil.Process) -> None:
        if process.create_time() >= self._since:
            parent = self._members.get(process.ppid())
            mark = parent[0] if parent else process.environ().get(MARK, "")
            if mark.startswith(self._prefix):
                self._members[process.pid] = mark, process


def _killed(process: psutil.Process) -> bool:
    """Return whether it was still there."""
    with contextlib.suppress(psutil.Error):
        process.kill()
        return bool(process.status() != psutil.STATUS_ZOMBIE)
    return False


def _resident(process: psutil.Process) -> int:
    with contextlib.suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0


def _own_share(process: psutil.Process) -> int:
    with contextlib.suppress(psutil.Error):
        memory = process.memory_full_info()
        return int(getattr(memory, "pss", memory.uss))  # Only Linux tells the first.
    return _resident(process)


if __name__ == "__main__":
    families = ProcessTrees(sys.argv[1])
    sys.stdin.buffer.read()
    families.end(None)
    shutil.rmtree(sys.argv[2], ignore_errors=True)
