"""Each thing that users call, small and large: envs, adapters, rivals, measures and commands.

Every side of a target is timed in the same round.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import workloads
from peers import open_spiel
from timing import (
    NOISE,
    ROOT,
    Target,
    Workload,
    benchmark_parser,
    in_turns,
    judge,
    rate_of,
    ratios,
    run_fourkind,
    run_python,
    seconds_of,
)
from workloads import COMPACT, ENV, many_tables, one_table

import fourkind_env.openspiel  # noqa: F401  (It registers the game.)
from fourkind_agents import run_arena, score
from fourkind_agents.cli import COMMANDS

RIVALS = ("greedy", "style:any", "master", "legend", "level3", "champion")
AT_LEAST = {  # the first one's speed, over the second's
    ("FourKindVecEnv, 1,024 tables", "against greedy, 1,024 tables"): 0.5,
    ("against champion, one table", "against master, one table"): 0.4,
    ("against champion, 1,024 tables", "against master, 1,024 tables"): 0.25,
    ("against level3, one table", "against master, one table"): 0.7,
    ("against master, one table", "against greedy, one table"): 0.3,
    ("OpenSpiel", "OpenSpiel's gin rummy"): 1,
}
AT_MOST = {  # the first one's time, over the second's
    ("play.py's first question", "importing numba and Gymnasium"): 2,
    ("score of a run", "a quick run"): 1.5,
}
FIRST_STEP = """import gymnasium
env = gymnasium.make("fourkind_env:FourKindCompact-v0")
env.reset(seed=0)
env.step(0)"""


def engines(scale: float) -> dict[str, Workload]:
    few, many, games = (max(1, round(count * scale)) for count in (10_000, 200, 30))
    sides = {"FourKind-v0, one table": one_table(ENV, few)}
    for rival in RIVALS:
        sides[f"against {rival}, one table"] = one_table(COMPACT, few, rival)
        sides[f"against {rival}, 1,024 tables"] = many_tables(1024, many, COMPACT, opponents=rival)
    for count, steps in ((8, few // 4 + 1), (1024, many)):
        sides[f"FourKind-v0, {count:,} tables"] = many_tables(count, steps)
        sides[f"SelfPlayEnv, {count:,} tables"] = workloads.self_play(count, steps)
        sides[f"FourKindVecEnv, {count:,} tables"] = workloads.sb3_tables(count, steps)
    return sides | {
        "PettingZoo": workloads.pettingzoo(few),
        "OpenSpiel": open_spiel(games, "fourkind"),
        "OpenSpiel's gin rummy": open_spiel(games),
    }


def measures(folder: Path, quick: bool) -> dict[str, Callable[[], float]]:
    """What is timed in seconds. The commands are whole processes."""
    command = partial(run_fourkind, cwd=folder)
    calls: dict[str, Callable[[], object]] = {}
    for games in (4,) if quick else (200, 20_000):
        calls[f"arena, {games:,} games"] = partial(run_arena, ["master", "blocker"], games=games)
        calls[f"score, {games:,} games a rival"] = partial(score, "blocker", games=games)
    command("arena", "counter", "greedy", "--seed", 0, "--games", 20, "--save-games", "games")
    record = min(
        folder.glob("games/*.json"), key=lambda it: it.stat().st_size if quick else it.name
    )
    calls["a review"] = partial(command, "replay", record, "--review", "--json")

    def report(games: int) -> None:
        with tempfile.TemporaryDirectory() as unjudged:
            for path in sorted(folder.glob("games/*.json"))[:games]:
                shutil.copy(path, unjudged)
            command("report", unjudged)

    calls["importing numba and Gymnasium"] = partial(run_python, "-c", "import numba, gymnasium")
    if not quick:
        calls |= {f"report, {games} games": partial(report, games) for games in (2, 20)}
        calls["a quick run"] = partial(command, "train", "--recipe", "quick")
        calls["score of a run"] = partial(command, "score", "runs/1")
        calls |= {f"{name} --help": partial(command, name, "--help") for name in COMMANDS}
        calls["a first step, with nothing compiled"] = compile_afresh
    timed = {name: seconds_of(call) for name, call in calls.items()}
    return timed | {"play.py's first question": seconds_to_first_question}


def compile_afresh() -> None:
    with tempfile.TemporaryDirectory() as empty_cache:
        run_python("-c", FIRST_STEP, NUMBA_CACHE_DIR=empty_cache)


def seconds_to_first_question() -> float:
    """The computer has the first turn, so this includes loading a bot and asking it."""
    start = time.perf_counter()
    command = [sys.executable, str(ROOT / "play.py"), "--first", "2", "--seed", "0"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as game:
        next(line for line in game.stdout or () if line.rstrip().endswith(b"?"))
        seconds = time.perf_counter() - start
        game.communicate()
    return seconds


def main() -> int:
    quick = benchmark_parser(__doc__).parse_args().quick
    sides = {name: rate_of(it) for name, it in engines(0.001 if quick else 1).items()}
    rates = in_turns(sides, 1 if quick else 15)
    with tempfile.TemporaryDirectory() as folder:
        seconds = in_turns(measures(Path(folder), quick), 1 if quick else 3, warm_up=not quick)
    targets = [
        Target(f"{name}, 1,000 steps a second", [rate / 1e3 for rate in by_round])
        for name, by_round in rates.items()
    ]
    targets += [Target(f"{name}, seconds", by_round) for name, by_round in seconds.items()]
    targets += [
        Target(
            f"{ours} beside {other}", ratios(rates[ours], rates[other]), at_least=least, room=NOISE
        )
        for (ours, other), least in AT_LEAST.items()
    ]
    targets += [
        Target(
            f"{ours} beside {other}",
            ratios(seconds[ours], seconds[other]),
            at_most=most,
            room=NOISE,
        )
        for (ours, other), most in AT_MOST.items()
        if ours in seconds
    ]
    return judge(targets, quick)


if __name__ == "__main__":
    sys.exit(main())
