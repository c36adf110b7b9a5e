"""The default training run beside an earlier commit's, a group of four, and a yardstick's cost.

It takes about nine minutes, and needs git, a POSIX system and two idle cores.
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
from statistics import fmean
from typing import NamedTuple

from report import print_table

ROOT = Path(__file__).parent.parent
BASELINE = "0474316"  # the last commit whose default was Adam
SEEDS = 5  # from 0 up; the defaults are tuned on seeds above 100
TARGETS = {2: (81.5, 0.6), 3: (57.0, 0.55), 4: (39.5, 0.55)}  # percent won, and share of the time
GROUP_TARGET, YARDSTICK_TARGET = 0.6, 1.1


class Measured(NamedTuple):
    wins: list[float]  # percent against greedy, for each seed
    seconds: float
    gigabytes: float


def measured(*flags: object, code: Path | None = None) -> Measured:
    """The whole process of ``fourkind train``, from this checkout or from other code."""
    environment = os.environ | ({"PYTHONPATH": str(code)} if code else {})
    command = [sys.executable, "-m", "fourkind_agents", "train", *map(str, flags)]
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as printed:
        start = time.perf_counter()
        run = subprocess.Popen(command, cwd=folder, env=environment, stdout=printed, stderr=printed)
        (_, status, usage), seconds = os.wait4(run.pid, 0), time.perf_counter() - start
        printed.seek(0)
        text = printed.read()
    if status:
        sys.exit(text)
    wins = [float(win) for win in re.findall(r"greedy it wins ([\d.]+)%", text)]
    return Measured(
        wins, seconds, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    )


@contextlib.contextmanager
def checked_out(commit: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        Path(folder, "agents").rename(Path(folder, "fourkind_agents"))
        yield Path(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", default=BASELINE, help="a commit (default: %(default)s)")
    baseline, rows, met = parser.parse_args().baseline, [], []

    def against(value: float, target: float, is_met: bool) -> str:
        met.append(is_met)
        return f"{value:.2f} ({target:g}{'' if is_met else ', missed'})"

    def ratio(seconds: float, other: float, target: float) -> str:
        return against(seconds / other, target, seconds / other <= target)

    with checked_out(baseline) as old:
        measured("--steps", 1, code=old)  # The first run of each compiles.
        measured("--steps", 1, "--eval-against", "master")
        for players, (share, time_share) in TARGETS.items():
            timed = 4 if players == 2 else 1  # The other seeds only give their shares.
            before, alone, watched = [], [], []
            for seed in range(timed):  # In turns, since a machine's speed drifts.
                before.append(measured("--players", players, "--seed", seed, code=old))
                alone.append(measured("--players", players, "--seed", seed))
                if players == 2:
                    watched.append(measured("--seed", seed, "--eval-against", "master"))
            rest = measured("--players", players, "--seed", timed, "--seeds", SEEDS - timed)
            wins = [win for run in (*alone, rest) for win in run.wins]
            seconds, old_seconds = (fmean(run.seconds for run in it) for it in (alone, before))
            if players == 2:
                group, usual = measured("--seeds", 4), seconds
                yardstick = fmean(run.seconds for run in watched)
                assert group.wins == wins[:4], "a group's runs are not those of its seeds alone"
            rows.append(
                [
                    *(str(players), against(fmean(wins), share, fmean(wins) >= share)),
                    *(", ".join(map(str, wins)), f"{seconds:.1f}"),
                    *(ratio(seconds, old_seconds, time_share), f"{alone[0].gigabytes:.2f}"),
                    f"{fmean(run.wins[0] for run in before):.1f}% in {old_seconds:.1f} s",
                ]
            )
    heading = ["players", "won % (target)", "by seed", "seconds", "time ratio (target)", "peak GB"]
    print_table([*heading, baseline], rows)
    others = [
        ("`--seeds 4`", "four commands", group.seconds, 4 * usual, GROUP_TARGET),
        ("`--eval-against master`", "the default run", yardstick, usual, YARDSTICK_TARGET),
    ]
    print_table(
        ["with", "beside", "seconds", "time ratio (target)"],
        [[name, other, f"{own:.1f}", ratio(own, *rest)] for name, other, own, *rest in others],
    )
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
