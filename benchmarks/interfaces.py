"""Each thing that users call, small and large: envs, adapters, rivals, measures and commands.

The learner makes random legal moves, which are worked out beforehand. Every side of a target is
timed in the same round.
"""

import copy
import random
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from peers import open_spiel
from stepping import COMPACT, ENV
from timing import (
    Target,
    Workload,
    benchmark_parser,
    in_turns,
    judge,
    rate_of,
    ratios,
    run_fourkind,
    seconds_of,
)

import fourkind_env.openspiel  # noqa: F401  (It registers the game.)
from fourkind_agents import run_arena, score
from fourkind_agents.cli import COMMANDS
from fourkind_agents.training import FourKindVecEnv
from fourkind_env import aec
from fourkind_env.selfplay import SelfPlayEnv

RIVALS = ("greedy", "style:any", "master", "legend", "level3", "champion")
LARGE = 1_024
AT_LEAST = {  # the first one's speed, over the second's
    (f"FourKindVecEnv, {LARGE} tables", f"against greedy, {LARGE} tables"): 0.5,
    ("against champion, one table", "against master, one table"): 0.4,
    (f"against champion, {LARGE} tables", f"against master, {LARGE} tables"): 0.25,
    ("against level3, one table", "against master, one table"): 0.7,
    ("against master, one table", "against greedy, one table"): 0.3,
    ("OpenSpiel", "OpenSpiel's gin rummy"): 1,
}


def any_legal(masks: Any, rng: np.random.Generator) -> Any:
    return (masks * (1 + rng.random(masks.shape))).argmax(axis=-1)


def one_table(name: str, opponents: str, steps: int) -> Workload:
    env, rng = gymnasium.make(name, opponents=opponents), np.random.default_rng(0)
    script: list[int] = []

    def run() -> int:
        _, info = env.reset(seed=0)
        for step in range(steps):
            if step == len(script):
                script.append(int(any_legal(info["action_mask"], rng)))
            _, _, terminated, truncated, info = env.step(script[step])
            if terminated or truncated:
                _, info = env.reset()
        return steps

    return run


def many_tables(envs: Any, steps: int) -> Workload:
    """A vector env of ours, or Stable-Baselines3's. Each run begins at the same seed."""
    rng, script, is_sb3 = np.random.default_rng(0), list[Any](), isinstance(envs, FourKindVecEnv)
    if is_sb3:
        envs.seed(0)
    first = envs.reset() if is_sb3 else envs.reset(seed=0)[1]
    native = envs._envs if is_sb3 else envs
    masks, tables = envs.action_masks() if is_sb3 else first["action_mask"], native.tables

    def run() -> int:
        native.tables, legal = copy.deepcopy(tables), masks
        for step in range(steps):
            if step == len(script):
                script.append(any_legal(legal, rng))
            info = envs.step(script[step])[-1]
            legal = envs.action_masks() if is_sb3 else info["action_mask"]
        return steps * int(envs.num_envs)

    return run


def pettingzoo(steps: int) -> Workload:
    env: Any = aec.env()

    def run() -> int:
        rng = random.Random(0)
        env.reset(seed=0)
        for _ in range(steps):
            seen, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.reset()
            else:
                env.step(rng.choice(seen["action_mask"].nonzero()[0]))
        return steps

    return run


def engines(scale: float) -> dict[str, Workload]:
    few, many = max(1, round(10_000 * scale)), max(1, round(150 * scale))
    sides = {"FourKind-v0, one table": one_table(ENV, "greedy", few)}
    for rival in RIVALS:
        envs = gymnasium.make_vec(COMPACT, LARGE, opponents=rival)
        sides[f"against {rival}, one table"] = one_table(COMPACT, rival, few)
        sides[f"against {rival}, {LARGE} tables"] = many_tables(envs, many)
    for count in (8, LARGE):
        sides[f"FourKind-v0, {count} tables"] = many_tables(gymnasium.make_vec(ENV, count), many)
        sides[f"SelfPlayEnv, {count} tables"] = many_tables(SelfPlayEnv(count, compact=True), many)
        adapter = FourKindVecEnv(count, compact=True)
        sides[f"FourKindVecEnv, {count} tables"] = many_tables(adapter, many)
    games = max(1, round(30 * scale))
    return sides | {
        "PettingZoo": pettingzoo(few),
        "OpenSpiel": open_spiel(games, "fourkind"),
        "OpenSpiel's gin rummy": open_spiel(games),
    }


def seconds_of_measures(folder: Path, quick: bool) -> list[Target]:
    command = partial(run_fourkind, cwd=folder)
    calls: dict[str, Any] = {}
    for games in (4,) if quick else (200, 20_000):
        calls[f"arena, {games:,} games"] = partial(run_arena, ["master", "blocker"], games=games)
        calls[f"score, {games:,} games"] = partial(score, "blocker", games=games)
    for games in () if quick else (2, 20):
        flags = "--games", games, "--seed", 0, "--max-rounds", 30, "--save-games", games
        command("arena", "counter", "greedy", *flags)
        calls[f"report, {games} games"] = partial(command, "report", games)
    for record in sorted(folder.glob("2/*.json"))[:1]:
        calls["a review"] = partial(command, "replay", record, "--review", "--json")
    calls |= {f"{it} --help": partial(command, it, "--help") for it in list(COMMANDS)[quick * -1 :]}
    return [Target(f"{name}, seconds", [seconds_of(call)()]) for name, call in calls.items()]


def main() -> int:
    quick = benchmark_parser(__doc__).parse_args().quick
    sides = {name: rate_of(it) for name, it in engines(0.001 if quick else 1).items()}
    rates = in_turns(sides, rounds=1 if quick else 5)
    targets = [
        Target(f"{name}, 1,000 steps a second", ratios(it, [1e3] * len(it)))
        for name, it in rates.items()
    ]
    with tempfile.TemporaryDirectory() as folder:
        targets += seconds_of_measures(Path(folder), quick)
    targets += [
        Target(" to ".join(pair), ratios(*(rates[name] for name in pair)), at_least=least)
        for pair, least in AT_LEAST.items()
    ]
    return judge(targets, quick)


if __name__ == "__main__":
    sys.exit(main())
