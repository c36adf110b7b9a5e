"""What a contest's processes cost, and how that grows with the class. Or the ladder for grades."""

import contextlib
import csv
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil
from timing import (
    ROOT,
    Target,
    benchmark_parser,
    in_turns,
    judge,
    print_table,
    ratios,
    run_fourkind,
)

OPPONENTS = ("greedy", "counter", "blocker")
LADDER = ("greedy", "counter", "blocker", "master")  # above the starter
LADDER_OPPONENTS = ("greedy", "blocker")
MAX_RATIO, MAX_GROWTH = 2, 1.2  # to one trusted process; of the cost for each entry

IN_ONE_PROCESS = """
import pathlib
from fourkind_agents import run_arena
for file in sorted(pathlib.Path("class").glob("*.py")):
    for opponent in {opponents}:
        run_arena([f"class/{{file.stem}}:Collector", opponent], games={games}, seed=0)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the most that the process and its children held at once


def cost_of_marking(words: list[str], entries: int) -> Cost:
    """Run Python with these words, beside a folder ``class`` of so many entries."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "class").mkdir()
        for number in range(entries):
            shutil.copy(ROOT / "examples" / "my_bot.py", Path(folder, "class", f"entry{number}.py"))
        began, peak = time.perf_counter(), 0
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = psutil.Popen([sys.executable, *words], cwd=folder, **quiet)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                tree = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in tree))
            time.sleep(0.1)
        if process.returncode:
            sys.exit(f"it ended with status {process.returncode}")
        return Cost(time.perf_counter() - began, peak / 2**20)


def cost_targets(few: int, many: int, games: int, rounds: int) -> list[Target]:
    contest = ["-m", "fourkind_agents", "contest", "class", f"--games={games}", "--seed=0"]
    contest += [f"--against={opponent}" for opponent in OPPONENTS]
    trusted = ["-c", IN_ONE_PROCESS.format(opponents=OPPONENTS, games=games)]
    if rounds > 1:
        cost_of_marking(contest, 1)  # compiles
    sides = {
        "trusted": partial(cost_of_marking, trusted, few),
        "few": partial(cost_of_marking, contest, few),
        "many": partial(cost_of_marking, contest, many),
    }
    costs = in_turns(sides, rounds, warm_up=False)
    seconds = {side: [cost.seconds for cost in costs[side]] for side in sides}
    megabytes = {side: [cost.megabytes for cost in costs[side]] for side in sides}

    def growth(by_side: dict[str, list[float]]) -> list[float]:
        return [ratio * few / many for ratio in ratios(by_side["many"], by_side["few"])]

    overhead = ratios(seconds["few"], seconds["trusted"])
    return [
        Target(f"seconds for {few} entries", seconds["few"]),
        Target(f"seconds for {many} entries", seconds["many"]),
        Target(f"peak MB for {few} entries", megabytes["few"]),
        Target(f"peak MB for {many} entries", megabytes["many"]),
        Target("time, contest to one trusted process", overhead, at_most=MAX_RATIO),
        Target(f"time for an entry, {many} to {few}", growth(seconds), at_most=MAX_GROWTH),
        Target(f"memory for an entry, {many} to {few}", growth(megabytes), at_most=MAX_GROWTH),
    ]


def print_ladder(games: int) -> None:
    """Mark the starter and the built-in bots as if they had been handed in."""
    with tempfile.TemporaryDirectory() as folder:
        (entries := Path(folder, "class")).mkdir()
        shutil.copy(ROOT / "examples" / "starter.py", entries)
        for name in LADDER:
            source = (
                f"import fourkind_agents\ndef make(): return fourkind_agents.load_agent({name!r})"
            )
            (entries / f"as {name}.py").write_text(source, "utf-8")
        against = [f"--against={opponent}" for opponent in LADDER_OPPONENTS]
        flags = [*against, f"--games={games}", "--seed=0", "--out=marks"]
        run_fourkind("contest", "class", *flags, cwd=Path(folder))
        results, marks = (
            list(csv.DictReader(Path(folder, "marks", name).read_text("utf-8-sig").splitlines()))
            for name in ("results.csv", "marks.csv")
        )
    wins = {(row["entry"], row["opponent"]): float(row["win"]) for row in results}
    rows = [
        [
            row["entry"].removeprefix("as "),
            *(f"{wins[row['entry'], opponent]:.0%}" for opponent in LADDER_OPPONENTS),
            f"{float(row['rating']):+.0f}",
        ]
        for row in reversed(marks)
    ]
    print_table(["bot", *(f"wins against {name}" for name in LADDER_OPPONENTS), "rating"], rows)


if __name__ == "__main__":
    parser = benchmark_parser(__doc__)
    parser.add_argument("--ladder", action="store_true", help="print the ladder for grades")
    arguments = parser.parse_args()
    if arguments.ladder:
        print_ladder(games=20 if arguments.quick else 20_000)
    elif arguments.quick:
        sys.exit(judge(cost_targets(few=1, many=2, games=20, rounds=1), quick=True))
    else:
        sys.exit(judge(cost_targets(few=30, many=300, games=2_000, rounds=3)))
