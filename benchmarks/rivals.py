"""Tables against the shipped networks, beside an earlier commit's. It needs git.

The exit status is 1 if a target is missed, or if the bots' moves have changed.
"""

import argparse
import json
import os
import subprocess
import sys
import time
import zlib
from pathlib import Path

import gymnasium
import stepping
from report import print_table
from timing import rates
from training import checked_out

from fourkind_agents import run_arena

BASELINE = "0474316"  # the last commit in which master read an observation
TARGET = 1.4  # for two players
ROUNDS = 3


def checksum_of_games(players: int) -> int:
    envs = gymnasium.make_vec(stepping.ENV, 1024, num_players=players, opponents="master")
    (_, info), checksum = envs.reset(seed=0), 0
    for _ in range(100):
        observations, *_, info = envs.step(info["action_mask"].argmax(axis=1))
        checksum = zlib.crc32(observations, checksum)
    return checksum


def arena_beside_a_busy_core() -> float:
    """Games a second."""
    run_arena(["champion", "greedy"], games=2, seed=0)
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            start = time.perf_counter()
            [result] = run_arena(["champion", "greedy"], games=2000, seed=0)
            return result.games / (time.perf_counter() - start)
        finally:
            busy.kill()


def measure() -> dict[str, tuple[float, int]]:
    """With whichever fourkind this process has imported: each rate, and a checksum of the play."""
    found = {}
    for players in (2, 4):
        tables = stepping.many_tables(steps=150, opponents="master", num_players=players)
        rate = rates({"tables": tables})["tables"]
        found[f"steps at 1,024 tables of {players}, against master"] = (
            rate,
            checksum_of_games(players),
        )
    return found | {"champion's games, beside a busy core": (arena_beside_a_busy_core(), 0)}


def measured(code: Path | None) -> dict[str, tuple[float, int]]:
    environment = os.environ | ({"PYTHONPATH": str(code)} if code else {})
    printed = subprocess.check_output([sys.executable, __file__, "--here"], env=environment)
    return dict(json.loads(printed))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", default=BASELINE, help="a commit (default: %(default)s)")
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.here:
        print(json.dumps(measure()))
        return 0
    with checked_out(arguments.baseline) as old:
        runs = [(measured(old), measured(None)) for _ in range(ROUNDS)]
    best = {name: [max(run[side][name] for run in runs) for side in (0, 1)] for name in runs[0][0]}
    ratios = {name: now[0] / before[0] for name, (before, now) in best.items()}
    print_table(
        ["a second", arguments.baseline, "now", "ratio"],
        [
            (name, f"{before[0]:,.0f}", f"{now[0]:,.0f}", f"{ratios[name]:.2f}x")
            for name, (before, now) in best.items()
        ],
    )
    same = all(before[1] == now[1] for before, now in best.values())
    is_met = next(iter(ratios.values())) >= TARGET
    print(f"Master's moves {'are the same' if same else 'have changed'}.")
    print(f"The target of {TARGET}x with two players is {'met' if is_met else 'missed'}.")
    return 0 if same and is_met else 1


if __name__ == "__main__":
    sys.exit(main())
