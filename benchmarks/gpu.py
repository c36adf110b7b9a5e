"""Stepping and training on a card, beside Pgx's Leduc hold'em. ``make gpu`` runs this.

Both sides choose random legal moves on the card, and each launches a hundred steps at once. The
targets in seconds are for an H100. With ``--quick`` it runs on the processor, without Pgx.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import torch
from timing import Target, Workload, benchmark_parser, in_turns, judge, rate_of, ratios, run_python

from fourkind_agents import run_arena
from fourkind_agents.training import exploit, train
from fourkind_agents.training.cuda_graphs import Graphed
from fourkind_env.selfplay import SelfPlayEnv

STEPS = 100
TIMES_PGX = {16_384: 2, 262_144: 1}  # by the number of tables


def self_play(tables: int, device: str) -> Workload:
    env: Any = SelfPlayEnv(tables, compact=True, final_obs=False, device=device)
    masks = env.reset(seed=0)[1]["action_mask"]

    def play() -> None:
        legal = masks
        for _ in range(STEPS):
            actions = (legal * (1 + torch.rand(legal.shape, device=device))).argmax(1)
            legal = env.step(actions)[-1]["action_mask"]
        masks.copy_(legal)

    at_once: Callable[[], None] = play if device == "cpu" else Graphed(play, "benchmark")

    def run() -> int:
        at_once()
        masks[0].cpu()  # This waits for the card.
        return STEPS * tables

    for _ in range(3):  # until there is a graph
        run()
    return run


def pgx_leduc(tables: int) -> Workload:
    import jax
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make("leduc_holdem")
    step = jax.vmap(auto_reset(env.step, env.init))

    def play(state: Any, key: Any) -> tuple[Any, None]:
        choice, deals = jax.random.split(key)
        masks = state.legal_action_mask
        actions = (masks * (1 + jax.random.uniform(choice, masks.shape))).argmax(1)
        return step(state, actions, jax.random.split(deals, tables)), None

    keys = jax.random.split(jax.random.PRNGKey(0), STEPS)
    start = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.PRNGKey(1), tables))
    at_once = jax.jit(lambda state: jax.lax.scan(play, state, keys)[0])

    def run() -> int:
        jax.block_until_ready(at_once(start))
        return STEPS * tables

    return run


def stepping() -> list[Target]:
    targets = []
    for tables, least in TIMES_PGX.items():
        sides = {"ours": rate_of(self_play(tables, "cuda")), "Pgx": rate_of(pgx_leduc(tables))}
        rates = in_turns(sides, rounds=9)
        name = f"compact self-play, {tables:,} tables"
        targets.append(
            Target(f"{name}, million steps a second", [it / 1e6 for it in rates["ours"]])
        )
        targets.append(Target(f"{name}, to Pgx", ratios(*rates.values()), at_least=least))
    return targets


def training(folder: str) -> list[Target]:
    marks: list[tuple[float, int]] = []
    options: dict[str, Any] = {"device": "cuda", "seed": 0}
    train(
        out=f"{folder}/warm",
        recipe="grandmaster",
        on_progress=lambda steps, *_: marks.append((time.perf_counter(), steps)),
        **options,
    )
    (began, first), (ended, last) = marks[5], marks[-1]  # once the graphs are there
    seconds = {}
    for recipe in ("grandmaster", "legend"):
        flags = "--recipe", recipe, "--device", "cuda", "--seed", 0, "--out", f"{folder}/{recipe}"
        seconds[recipe] = run_python("-m", "fourkind_agents", "train", *flags).seconds
    [match] = run_arena([f"{folder}/legend", "legend"], games=200_000, seed=0)
    own = exploit(f"{folder}/legend", out=f"{folder}/a", steps=1_200_000_000, **options)
    start = time.perf_counter()
    found = exploit("grandmaster", out=f"{folder}/b", steps=1_200_000_000, **options)
    return [
        Target("training, million steps a second", [(last - first) / (ended - began) / 1e6], 30),
        Target("--recipe grandmaster, seconds", [seconds["grandmaster"]], at_most=20),
        Target("--recipe legend, seconds", [seconds["legend"]], at_most=150),
        Target("its points against legend", [100 * (match.win - match.loss)], at_least=-1),
        Target("the edge against it", [100 * own.edge], at_most=2),
        Target("exploit grandmaster, seconds", [time.perf_counter() - start], at_most=75),
        Target("its edge", [100 * found.edge], at_least=5.5),
    ]


def main() -> int:
    if benchmark_parser(__doc__).parse_args().quick:
        return judge([Target("steps a second", [rate_of(self_play(8, "cpu"))()])], quick=True)
    print(torch.cuda.get_device_name())
    with tempfile.TemporaryDirectory() as folder:
        return judge(stepping() + training(folder))


if __name__ == "__main__":
    sys.exit(main())
