"""The default training run: its strength, time and memory, beside an earlier commit's.

It takes about eight minutes, and needs git and a POSIX system.
"""

import argparse
import contextlib
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from report import print_table

ROOT = Path(__file__).parent.parent
BASELINE = "f281f20"  # the last commit whose default was RankPolicy on SB3's own loop


class Measured(NamedTuple):
    win: float  # percent, against greedy
    seconds: float
    gigabytes: float


def measured(*flags: object, code: Path | None = None) -> Measured:
    """The whole process of ``fourkind train``, from this checkout or from other code."""
    environment = os.environ | ({"PYTHONPATH": str(code)} if code else {})
    command = [sys.executable, "-m", "fourkind_agents", "train", *map(str, flags)]
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as printed:
        start = time.perf_counter()
        run = subprocess.Popen(command, cwd=folder, env=environment, stdout=printed, stderr=printed)
        usage, seconds = os.wait4(run.pid, 0)[2], time.perf_counter() - start
        printed.seek(0)
        [win] = re.findall(r"it wins ([\d.]+)%", printed.read())
    return Measured(
        float(win), seconds, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    )


@contextlib.contextmanager
def checked_out(commit: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        Path(folder, "agents").rename(Path(folder, "fourkind_agents"))
        yield Path(folder)


def beside_a_busy_core() -> Measured:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            return measured()
        finally:
            busy.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", default=BASELINE, help="a commit (default: %(default)s)")
    baseline, rows = parser.parse_args().baseline, []

    def add(name: str, run: Measured, other: Measured | None = None) -> Measured:
        ratio = f"{run.seconds / other.seconds:.2f}" if other else ""
        rows.append([name, f"{run.win:.1f}", f"{run.seconds:.1f}", ratio, f"{run.gigabytes:.2f}"])
        return run

    with checked_out(baseline) as old:
        for code in (None, old):  # The first run of each compiles.
            measured("--steps", 1, code=code)
        before = add(f"{baseline}, 2 players", measured(code=old))
        idle, *_ = [add(f"seed {seed}", measured("--seed", seed), before) for seed in range(3)]
        add("seed 0 beside a busy core, over idle", beside_a_busy_core(), idle)
        for players in (3, 4):
            before = add(f"{baseline}, {players} players", measured("--players", players, code=old))
            add(f"{players} players", measured("--players", players), before)
    print_table(["run", "won %", "seconds", "time ratio", "peak GB"], rows)


if __name__ == "__main__":
    main()
