"""The quick recipe: its wins, and its time beside stock PPO's.

It takes about five minutes, and needs a POSIX system and two idle cores.
"""

import re
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest import mock

from timing import (
    NOISE,
    Finished,
    Target,
    benchmark_parser,
    in_turns,
    judge,
    print_table,
    ratios,
    run_fourkind,
    with_spread,
)

from fourkind_agents.training.settings import Settings

SEEDS = 5  # from 0 up; the defaults are tuned on seeds from 100 up
LEAST_WINS = {2: 81.5, 3: 57.0, 4: 39.5}  # per cent against greedy, by table size
GROUP_SIZE = 4
QUICK_FLAGS = ("--steps", 1, "--eval-games", 4)


def wins_in(runs: Iterable[Finished]) -> list[float]:
    """The per cent that each run, or each run of a group, says that it wins against greedy."""
    pattern = re.compile(r"greedy it wins ([\d.]+)%")
    return [float(win) for run in runs for win in pattern.findall(run.output)]


def stock_ppo_rate(steps: int) -> float:
    """Steps a second of MaskablePPO's ``learn`` alone, on our compact tables and with our sizes."""
    import torch
    from sb3_contrib import MaskablePPO

    from fourkind_agents.training import FourKindVecEnv

    ours = Settings(recipe="quick")
    torch.set_num_threads(1)
    sizes: dict[str, Any] = {
        "n_steps": ours.n_steps,
        "batch_size": ours.batch_size,
        "n_epochs": ours.n_epochs,
        "policy_kwargs": {"net_arch": [ours.width] * ours.depth},
    }
    model = MaskablePPO("MlpPolicy", FourKindVecEnv(ours.num_envs, compact=True), **sizes)
    model.learn(1)  # The first rollout warms up.
    start = time.perf_counter()
    model.learn(steps)
    return model.num_timesteps / (time.perf_counter() - start)


def our_network(features: int, outputs: int) -> Any:
    """The quick recipe's network, as a user would write it."""
    from torch import nn

    hidden = nn.Linear(features, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU()
    return nn.Sequential(*hidden, nn.Linear(64, outputs))


def environment_share(steps: int) -> float:
    """The share of a quick run that its tables take, once torch is loaded."""
    from fourkind_agents.training import train
    from fourkind_agents.training.environment import TrainingEnv

    step, seconds = TrainingEnv.step, []

    def timed_step(env: TrainingEnv, actions: Any) -> object:
        start = time.perf_counter()
        feedback = step(env, actions)
        seconds.append(time.perf_counter() - start)
        return feedback

    with tempfile.TemporaryDirectory() as folder:
        train(out=Path(folder, "warm-up"), steps=1, eval_games=4)
        with mock.patch.object(TrainingEnv, "step", timed_step):
            start = time.perf_counter()
            train(out=Path(folder, "timed"), recipe="quick", steps=steps)
            return sum(seconds) / (time.perf_counter() - start)


def main() -> int:
    quick = benchmark_parser(__doc__).parse_args().quick
    rounds, steps = (1, 1) if quick else (SEEDS, Settings(recipe="quick").steps)

    def train(*flags: object) -> Finished:
        return run_fourkind("train", "--recipe", "quick", *flags, *(QUICK_FLAGS if quick else ()))

    def with_each_seed(*flags: object) -> Any:
        seeds = iter(range(rounds))
        return lambda: train(*flags, "--seed", next(seeds))

    if not quick:  # The first run compiles.
        train("--steps", 1, "--eval-against", "master")
    sides = {
        "default": with_each_seed(),
        "measured": with_each_seed("--eval-against", "master"),
        "own": with_each_seed("--network", f"{Path(__file__).with_name('training')}:our_network"),
        "group": lambda: train("--seeds", 1 if quick else GROUP_SIZE),
        "stock": lambda: stock_ppo_rate(steps // 6 + 1),
    }
    samples = in_turns(sides, rounds, warm_up=False)
    stock_rates = samples.pop("stock")
    seconds = {name: [run.seconds for run in runs] for name, runs in samples.items()}
    by_players = {2: samples["default"]}
    if not quick:
        by_players |= {
            n: [train("--players", n, "--seed", s) for s in range(SEEDS)] for n in (3, 4)
        }

    print_table(
        ["players", "won %", "by seed", "seconds", "peak MB"],
        [
            [
                str(players),
                f"{fmean(wins_in(runs)):.1f}",
                ", ".join(map(str, wins_in(runs))),
                with_spread([run.seconds for run in runs], 1),
                f"{max(run.peak_megabytes for run in runs):.0f}",
            ]
            for players, runs in by_players.items()
        ],
    )
    default = seconds["default"]
    one_by_one = [GROUP_SIZE * each for each in default]
    our_rates = [steps / each for each in default]
    own_rates = [steps / each for each in seconds["own"]]
    targets = [
        Target(f"mean won % at a table of {n}", [fmean(wins_in(runs))], at_least=LEAST_WINS[n])
        for n, runs in by_players.items()
    ]
    timed = [
        Target("--eval-against master, to none", ratios(seconds["measured"], default), at_most=1.1),
        Target("--seeds 4, to four commands", ratios(seconds["group"], one_by_one), at_most=0.6),
        Target("steps a second, to stock PPO's", ratios(our_rates, stock_rates), at_least=2),
        Target("--network, to ours", ratios(seconds["own"], default), at_most=2.2),
        Target("its steps a second, to stock PPO's", ratios(own_rates, stock_rates), at_least=2),
        Target("the environment's share", [environment_share(steps)], at_most=0.15),
    ]
    targets += [target._replace(room=NOISE) for target in timed]
    return judge(targets, quick)


if __name__ == "__main__":
    sys.exit(main())
