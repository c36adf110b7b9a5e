"""What a contest's processes cost, and how it grows.

python benchmarks/contest.py [ENTRIES [MORE_ENTRIES]]
"""

import contextlib
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from report import print_table

BOT = Path(__file__).parents[1] / "examples" / "my_bot.py"
YARDSTICKS = ("greedy", "counter", "blocker")
GAMES = 2_000
MAX_RATIO, MAX_GROWTH = 2, 1.2  # to one trusted process; of the cost for each entry

TRUSTED = f"""
import pathlib
from fourkind_agents import run_arena
for file in sorted(pathlib.Path("class").glob("*.py")):
    for yardstick in {YARDSTICKS}:
        run_arena([f"class/{{file.stem}}:Collector", yardstick], games={GAMES}, seed=0)
"""
CONTEST = ["-m", "fourkind_agents", "contest", "class", f"--games={GAMES}", "--seed=0"]
CONTEST += [f"--against={yardstick}" for yardstick in YARDSTICKS]


def measured(words: list[str], entries: int) -> tuple[float, float]:
    """The whole process's seconds, and the most MB that it and its children held at once."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "class").mkdir()
        for number in range(entries):
            shutil.copy(BOT, Path(folder, "class", f"entry{number}.py"))
        began, peak = time.perf_counter(), 0
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = psutil.Popen([sys.executable, *words], cwd=folder, **quiet)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.1)
        if process.returncode:
            sys.exit(f"it ended with status {process.returncode}")
        return time.perf_counter() - began, peak / 2**20


def main(few: int = 30, many: int = 300) -> bool:
    measured(CONTEST, 1)  # compiles
    trusted = measured(["-c", TRUSTED], few)
    small, large = measured(CONTEST, few), measured(CONTEST, many)
    runs = [
        ("one trusted process", few, trusted),
        ("contest", few, small),
        ("contest", many, large),
    ]
    print_table(
        ["how", "entries", "seconds", "peak MB"],
        [[how, str(entries), f"{s:.1f}", f"{mb:.0f}"] for how, entries, (s, mb) in runs],
    )
    ratios = [
        ("time, contest to trusted", small[0] / trusted[0], MAX_RATIO),
        (f"time for an entry, {many} to {few}", large[0] / small[0] * few / many, MAX_GROWTH),
        (f"memory for an entry, {many} to {few}", large[1] / small[1] * few / many, MAX_GROWTH),
    ]
    print_table(
        ["ratio", "measured", "at most"],
        [[what, f"{r:.2f}", str(most)] for what, r, most in ratios],
    )
    return all(ratio <= most for _, ratio, most in ratios)


if __name__ == "__main__":
    sys.exit(0 if main(*map(int, sys.argv[1:])) else "a target is missed")
