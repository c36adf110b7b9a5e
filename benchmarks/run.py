"""``make bench``: measures everything in docs/performance.md, and prints its tables.

The exit status is 1 if a target is missed. Run it on an idle machine.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import coaching
import commands
import memory
import stepping
from report import print_table
from timing import rates

from fourkind_env.engine.table import TABLE


class Comparison(NamedTuple):
    ours: str
    our_rate: float
    peer: str
    peer_rate: float
    target: float

    @property
    def ratio(self) -> float:
        return self.our_rate / self.peer_rate


def brief(rate: float) -> str:
    return f"{rate / 1e6:.1f}M" if rate >= 1e6 else f"{rate / 1e3:.{0 if rate >= 1e4 else 1}f}k"


def measure_rates(peers_python: str) -> dict[str, float]:
    script = Path(__file__).with_name("peers.py")
    peers: dict[str, float] = json.loads(subprocess.check_output([peers_python, script]))
    ours = rates(
        {
            "single": stepping.one_table(),
            "cartpole": stepping.one_cartpole(),
            "vector": stepping.many_tables(),
            "threaded": stepping.many_tables(num_threads=2),
            "cartpoles": stepping.many_cartpoles(),
            "writing": stepping.writing_observations(),
            "champion": stepping.many_tables(steps=100, opponents="champion"),
            "master": stepping.many_tables(steps=300, opponents="master"),
            "compact single": stepping.one_table(stepping.COMPACT),
            "compact vector": stepping.many_tables(name=stepping.COMPACT),
            "self-play": stepping.every_seat(),
            "engine": coaching.engine_alone(),
            "look-ahead": coaching.looking_ahead(),
        }
    )
    return peers | ours | {"train": commands.train_py_rate(), "stock": commands.stock_rate()}


def compare(rate: dict[str, float]) -> list[Comparison]:
    rows = [
        ("one table", "single", "CartPole-v1", "cartpole", 1.5),
        ("one table", "single", "OpenSpiel gin_rummy", "open_spiel", 5),
        ("one table", "single", "RLCard gin-rummy", "rlcard", 10),
        ("1,024 tables, one thread", "vector", "vector CartPole, 1,024", "cartpoles", 0.4),
        ("1,024 tables, up to two threads", "threaded", "Pgx leduc_holdem, 1,024", "pgx", 3),
        ("one compact table", "compact single", "CartPole-v1", "cartpole", 3),
        # A smaller view is no cheaper to write, so this only guards against getting slower.
        ("1,024 compact tables", "compact vector", "the same in the raw view", "vector", 0.7),
        ("1,024 self-play tables", "self-play", "the compact env", "compact vector", 1),
        ("1,024 tables against master", "master", "the same against champion", "champion", 4),
        ("move_values, moves", "look-ahead", "the engine alone", "engine", 0.5),
        ("train.py", "train", "stock MaskablePPO, 512 tables", "stock", 2),
    ]
    return [Comparison(a, rate[ours], b, rate[peer], target) for a, ours, b, peer, target in rows]


def print_scaling() -> None:
    setups = [(players, threads) for players in (2, 4) for threads in (1, 2)]
    rows = []
    for count in (1, 16, 256, 1024, 4096, 16_384, 65_536):
        steps = max(12, min(2000, 400_000 // count))
        workloads = {
            str(setup): stepping.many_tables(
                count, steps, num_players=setup[0], num_threads=setup[1]
            )
            for setup in setups
        }
        per_table = f"{memory.peak_bytes_per_table(count) / 1000:.1f}"
        rows.append([f"{count:,}", *map(brief, rates(workloads, 5).values()), per_table])
    names = [
        f"{players} players, {threads} thread{'s' * (threads > 1)}" for players, threads in setups
    ]
    print_table(["tables", *names, "peak KB a table"], rows)


def draw_chart(comparisons: list[Comparison], path: Path) -> None:
    from matplotlib.figure import Figure

    bars: dict[str, tuple[float, str]] = {}
    for row in (row for row in comparisons if row.peer != "the engine alone"):
        bars[f"fourkind: {row.ours}"] = (row.our_rate, "#1c7450")
        if not row.peer.startswith("the "):  # Those are our own.
            bars[row.peer] = (row.peer_rate, "#a5adb5")
    figure = Figure(figsize=(8, 4.6), dpi=110, layout="constrained")
    axes = figure.subplots()
    values, colours = zip(*bars.values(), strict=True)
    axes.bar_label(axes.barh(list(bars), values, color=colours), [*map(brief, values)], padding=3)
    axes.set(xscale="log", xlabel="steps a second (different games)", xlim=(300, 5 * max(values)))
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", required=True, help="a Python that has peers.txt installed")
    parser.add_argument("--chart", type=Path, help="where to draw the chart")
    arguments = parser.parse_args()
    print(f"{os.cpu_count()} cores, Python {sys.version.split()[0]}\n", flush=True)

    to_prompt, to_import = commands.start_up_seconds()
    early, late = memory.resident_megabytes_over(100_000_000)
    rate = measure_rates(arguments.peers)
    comparisons = compare(rate)
    print_table(
        ["fourkind", "steps a second", "beside", "steps a second", "ratio", "target"],
        [
            (
                c.ours,
                brief(c.our_rate),
                c.peer,
                brief(c.peer_rate),
                f"{c.ratio:.1f}x",
                f"{c.target}x",
            )
            for c in comparisons
        ],
    )
    print_scaling()
    shares = commands.training_shares()
    coach = {players: coaching.hint_and_review_seconds(players) for players in (2, 3, 4)}
    of_limit = rate["vector"] / rate["writing"]
    others = {
        "only writing the observations": f"{brief(rate['writing'])}; we reach {of_limit:.0%}",
        **{
            f"slowest hint, 40-round review: {players} players": f"{hint:.2f} s and {review:.1f} s"
            for players, (hint, review) in coach.items()
        },
        "a table's state": f"{TABLE.itemsize} bytes",
        "memory after 1M and after 100M steps": f"{early:.1f} MB and {late:.1f} MB",
        **{f"training time in the {part}": f"{share:.1%}" for part, share in shares.items()},
        "play.py to its first question": f"{to_prompt:.2f} s ({to_prompt / to_import:.2f}x)",
    }
    print_table(["measure", "result"], others.items())
    if arguments.chart:
        draw_chart(comparisons, arguments.chart)

    met = {f"{row.ours} beside {row.peer}": row.ratio >= row.target for row in comparisons} | {
        "flat memory": late - early < 5,
        "environment's share of training": shares["environment"] < 0.15,
        "hints and reviews": all(hint < 0.3 and review < 5 for hint, review in coach.values()),
        "start-up": to_prompt < 2 * to_import,
    }
    missed = [name for name, is_met in met.items() if not is_met]
    print(f"Missed: {', '.join(missed)}" if missed else "Every target is met.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
