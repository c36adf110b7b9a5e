"""What styles and pools cost at 1,024 tables, and how widely the family of styles is spread."""

import sys

import numpy as np
from timing import NOISE, Target, benchmark_parser, in_turns, judge, print_table, rate_of, ratios
from workloads import COMPACT, many_tables

from fourkind_agents import run_arena

MEMBERS = ("greedy", "counter", "blocker")


def speed_targets(quick: bool) -> list[Target]:
    opponents: dict[str, object] = {spec: spec for spec in (*MEMBERS, "style:any")}
    opponents["pool"] = dict.fromkeys(MEMBERS, 1)
    count, steps, rounds = (8, 2, 1) if quick else (1024, 1000, 15)
    sides = {
        name: rate_of(many_tables(count, steps, COMPACT, opponents=given))
        for name, given in opponents.items()
    }
    rates = in_turns(sides, rounds)
    seconds_alone = np.mean([1 / np.array(rates[member]) for member in MEMBERS], axis=0)
    pool_cost = ratios(1 / np.array(rates["pool"]), seconds_alone)
    against_blocker = ratios(rates["style:any"], rates["blocker"])
    return [
        Target("steps against style:any, to blocker", against_blocker, at_least=0.8, room=NOISE),
        Target("time of a pool's step, to its members' mean", pool_cost, at_most=1.1, room=NOISE),
    ]


def print_spread(members: int, games: int) -> None:
    """Print the quantiles of the first members' rewards, in points."""
    shares, rows = (0, 0.05, 0.25, 0.5, 0.75, 0.95, 1), []
    for rival in ("greedy", "blocker"):
        matches = ([f"style:{member}", rival] for member in range(members))
        results = (run_arena(bots, games=games, seed=0)[0] for bots in matches)
        rewards = [100 * (result.win - result.loss) for result in results]
        rows.append([rival, *(f"{points:+.0f}" for points in np.quantile(rewards, shares))])
    print_table(["against", *(f"{share:.0%}" for share in shares)], rows)


def main() -> int:
    quick = benchmark_parser(__doc__).parse_args().quick
    print_spread(*((2, 4) if quick else (300, 4_000)))
    return judge(speed_targets(quick), quick)


if __name__ == "__main__":
    sys.exit(main())
