"""``--recipe strong`` on seeds 5 to 9: its results beside master's, and its time.

The unit of time is a run of the quick recipe, which takes turns with it. All three table sizes
take about 25 minutes, and need a POSIX system and an idle core.
"""

import sys
import tempfile
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from timing import (
    Target,
    in_turns,
    judge,
    parse_table_sizes,
    print_table,
    ratios,
    run_fourkind,
    with_spread,
)

from fourkind_agents import run_arena, score

SEEDS = range(5, 10)  # These played no part in the tuning.
MAX_LAG = 2  # points against master, by which the worst seed may be behind the mean
ARENA_SEED = 2026
QUICK_FLAGS = ("--steps", 1, "--eval-games", 4)


class Goal(NamedTuple):
    against_master: float  # in points: won minus lost with two players, and else the share won
    behind_masters_score: float  # in points
    time: float


GOALS = {2: Goal(-5, 3, 3.75), 3: Goal(29, 4, 15), 4: Goal(21.5, 4, 15)}


def points_against_master(run: Path, players: int, games: int) -> float:
    [result] = run_arena([run, "master"], players, games, ARENA_SEED)
    return 100 * (result.win - result.loss if players == 2 else result.win)


def measure(players: int, folder: Path, quick: bool) -> list[Target]:
    """Train the seeds at one table size, print their figures, and return the targets."""
    seeds, tiny = (SEEDS[:1], QUICK_FLAGS) if quick else (SEEDS, ())
    runs: list[Path] = []

    def train_next_seed() -> float:
        seed = seeds[len(runs)]
        runs.append(folder / f"strong-{players}-{seed}")
        flags = ("--recipe", "strong", "--players", players, "--seed", seed, "--out", runs[-1])
        return run_fourkind("train", *flags, *tiny).seconds

    sides = {
        "strong": train_next_seed,
        "unit": lambda: run_fourkind("train", "--recipe", "quick", *tiny).seconds,
    }
    seconds = in_turns(sides, len(seeds), warm_up=False)
    points = [points_against_master(run, players, 4 if quick else 20_000) for run in runs]
    suite = score([*runs, "master"], players, 4 if quick else 4_000)
    *scores, masters_score = (100 * bot.score for bot in suite.bots)
    print(f"{players} players: {with_spread(seconds['strong'], 0)} seconds.")
    rows = [[str(seed), f"{points[at]:.1f}", f"{scores[at]:.1f}"] for at, seed in enumerate(seeds)]
    print_table(
        ["seed", "against master", "score"], [*rows, ["master", "", f"{masters_score:.1f}"]]
    )

    goal, behind = GOALS[players], masters_score - fmean(scores)
    return [
        Target(f"{players}: against master", [fmean(points)], at_least=goal.against_master),
        Target(f"{players}: the worst seed's lag", [fmean(points) - min(points)], at_most=MAX_LAG),
        Target(f"{players}: behind master's score", [behind], at_most=goal.behind_masters_score),
        Target(f"{players}: time", ratios(seconds["strong"], seconds["unit"]), at_most=goal.time),
    ]


def main() -> int:
    sizes, quick = parse_table_sizes(__doc__, GOALS)
    targets = []
    with tempfile.TemporaryDirectory() as folder:
        if not quick:  # The first run of each compiles.
            run_fourkind("train", *QUICK_FLAGS)
            run_fourkind("train", "--recipe", "strong", *QUICK_FLAGS)
        for players in sizes:
            targets += measure(players, Path(folder), quick)
    return judge(targets, quick)


if __name__ == "__main__":
    sys.exit(main())
