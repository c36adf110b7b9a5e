"""``make bench``: the speed of stepping, beside other environments, and its memory.

It prints the tables of docs/performance.md. The exit status is 1 if a target is missed.
"""

import contextlib
import os
import sys
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import NamedTuple

import gymnasium
import numpy as np
import psutil
import workloads
from timing import (
    NOISE,
    Target,
    Workload,
    benchmark_parser,
    in_turns,
    judge,
    print_table,
    rate_elsewhere,
    rate_of,
    ratios,
    with_spread,
)

from fourkind_env.engine.table import TABLE

ONE, ONE_COMPACT = "one table", "one compact table"
MANY, MANY_COMPACT = "1,024 tables", "1,024 compact tables"
SELF_PLAY = "1,024 compact self-play tables"
MOVE_VALUES, ENGINE, WRITING = "move_values", "the engine alone", "only writing the observations"
CARTPOLE, CARTPOLES = "CartPole-v1", "1,024 CartPoles"
OPEN_SPIEL, RLCARD, PGX = "OpenSpiel gin_rummy", "RLCard gin-rummy", "1,024 Pgx leduc_holdem"

PEERS = {
    OPEN_SPIEL: "peers:open_spiel",
    RLCARD: "peers:rlcard_gin_rummy",
    PGX: "peers:pgx_leduc",
}
CHARTED = (ONE, CARTPOLE, OPEN_SPIEL, RLCARD, MANY, CARTPOLES, SELF_PLAY, PGX)


class Comparison(NamedTuple):
    ours: str
    other: str
    least_ratio: float


COMPARISONS = [
    Comparison(ONE, CARTPOLE, 1.5),
    Comparison(ONE, OPEN_SPIEL, 5),
    Comparison(ONE, RLCARD, 10),
    Comparison(ONE_COMPACT, CARTPOLE, 3),
    Comparison(MANY, CARTPOLES, 0.4),
    Comparison(SELF_PLAY, PGX, 3),
    # A smaller view is no cheaper to write, so this only guards against getting slower.
    Comparison(MANY_COMPACT, MANY, 0.7),
    # Self-play also shows the second seat its positions, so this is as many observations a second.
    Comparison(SELF_PLAY, MANY_COMPACT, 0.5),
    Comparison(MOVE_VALUES, ENGINE, 0.5),
]

Rates = dict[str, list[float]]  # each side's steps a second, in each round


def local_workloads(quick: bool) -> dict[str, Workload]:
    def sized(full: int) -> int:
        return 2 if quick else full

    tables = 16 if quick else 1024
    return {
        ONE: workloads.one_table(steps=sized(40_000)),
        ONE_COMPACT: workloads.one_table(workloads.COMPACT, sized(40_000)),
        CARTPOLE: workloads.one_cartpole(sized(40_000)),
        MANY: workloads.many_tables(tables, sized(1000)),
        MANY_COMPACT: workloads.many_tables(tables, sized(1000), workloads.COMPACT),
        SELF_PLAY: workloads.self_play(tables, sized(1000)),
        CARTPOLES: workloads.many_cartpoles(tables, sized(1000)),
        WRITING: workloads.writing_observations(tables, sized(2000)),
        MOVE_VALUES: workloads.valuing_moves(sized(64)),
        ENGINE: workloads.engine_alone(sized(4_096)),
    }


def measure_rates(peers_python: str | None, quick: bool) -> Rates:
    sides: dict[str, Callable[[], float]] = {
        name: rate_of(workload) for name, workload in local_workloads(quick).items()
    }
    with contextlib.ExitStack() as processes:
        if peers_python:
            for name, maker in PEERS.items():
                sides[name] = processes.enter_context(rate_elsewhere(maker, python=peers_python))
        return in_turns(sides, 1 if quick else 15)


def abbreviate(rate: float) -> str:
    if rate >= 1e6:
        return f"{rate / 1e6:.1f}M"
    return f"{rate / 1e3:.0f}k" if rate >= 1e4 else f"{rate / 1e3:.1f}k"


def print_comparisons(comparisons: list[Comparison], rates: Rates) -> None:
    rows = [
        (
            *(ours, abbreviate(median(rates[ours]))),
            *(other, abbreviate(median(rates[other]))),
            with_spread(ratios(rates[ours], rates[other])),
        )
        for ours, other, _ in comparisons
    ]
    print_table(["fourkind", "steps a second", "beside", "steps a second", "ratio"], rows)


def peak_bytes_per_table(count: int) -> float:
    """From making the environment through a few steps, the returned arrays included."""
    tracemalloc.start()
    envs = gymnasium.make_vec(workloads.ENV, count)
    _, info = envs.reset(seed=0)
    for _ in range(3):
        *_, info = _step = envs.step(info["action_mask"].argmax(axis=1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / count


def resident_megabytes_over(steps: int, count: int = 1024) -> tuple[float, float]:
    """This process's memory after the first hundredth of the steps, and after all."""
    envs, readings = gymnasium.make_vec(workloads.ENV, count), []
    _, info = envs.reset(seed=0)
    for _ in range(100):
        for _ in range(-(-steps // (100 * count))):
            *_, info = envs.step(np.argmax(info["action_mask"], axis=1))
        readings.append(psutil.Process().memory_info().rss / 1e6)
    return readings[0], readings[-1]


def print_scaling(quick: bool) -> None:
    setups = {
        "2 players": {"num_players": 2},
        "2 players, 2 threads": {"num_players": 2, "num_threads": 2},
        "4 players": {"num_players": 4},
        "4 players, 2 threads": {"num_players": 4, "num_threads": 2},
    }
    rows = []
    for count in (16,) if quick else (1, 16, 256, 4096, 16_384, 65_536):
        steps = 2 if quick else max(12, min(2000, 400_000 // count))
        sides = {
            name: rate_of(workloads.many_tables(count, steps, workloads.ENV, **setup))
            for name, setup in setups.items()
        }
        rates = [abbreviate(median(by_round)) for by_round in in_turns(sides, 5).values()]
        rows.append([f"{count:,}", *rates, f"{peak_bytes_per_table(count) / 1000:.1f}"])
    print_table(["tables", *setups, "peak KB a table"], rows)


def draw_chart(rates: Rates, path: Path) -> None:
    from matplotlib.figure import Figure

    shown = {name: median(rates[name]) for name in CHARTED if name in rates}
    ours = {comparison.ours for comparison in COMPARISONS}
    labels = [f"fourkind: {name}" if name in ours else name for name in shown]
    colours = ["#1c7450" if name in ours else "#a5adb5" for name in shown]
    figure = Figure(figsize=(8, 3.4), dpi=110, layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(labels, list(shown.values()), color=colours)
    axes.bar_label(bars, [abbreviate(rate) for rate in shown.values()], padding=3)
    axes.set(xscale="log", xlabel="steps a second (different games)")
    axes.set_xlim(300, 5 * max(shown.values()))
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)


def main() -> int:
    parser = benchmark_parser(__doc__)
    parser.add_argument("--peers", help="a Python with peers.txt installed; else they are left out")
    parser.add_argument("--chart", type=Path, help="where to draw the chart")
    arguments = parser.parse_args()
    print(f"{os.cpu_count()} cores, Python {sys.version.split()[0]}\n", flush=True)

    early, late = resident_megabytes_over(1 if arguments.quick else 100_000_000)
    rates = measure_rates(arguments.peers, arguments.quick)
    comparisons = [comparison for comparison in COMPARISONS if comparison.other in rates]
    print_comparisons(comparisons, rates)
    print_scaling(arguments.quick)
    if arguments.chart:
        draw_chart(rates, arguments.chart)
    targets = [
        Target(
            f"{ours} beside {other}",
            ratios(rates[ours], rates[other]),
            at_least=least_ratio,
            room=NOISE,
        )
        for ours, other, least_ratio in comparisons
    ]
    targets += [
        Target(f"{MANY} beside {WRITING}", ratios(rates[MANY], rates[WRITING])),
        Target("bytes in a table's state", [TABLE.itemsize]),
        Target("MB of memory after 1M steps", [early]),
        Target("MB more after 100M steps", [late - early], at_most=5),
    ]
    return judge(targets, arguments.quick)


if __name__ == "__main__":
    sys.exit(main())
