"""Tables against the shipped networks, beside earlier commits'. It needs git.

The exit status is 1 if a target is missed, or if master's moves have changed.
"""

import contextlib
import subprocess
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium
import stepping
from timing import (
    LAST_RELEASE,
    Target,
    Workload,
    benchmark_parser,
    checked_out,
    in_turns,
    judge,
    rate_elsewhere,
    ratios,
    run_python,
)

from fourkind_agents import run_arena

NOW = "this checkout"
BEFORE_FAST_PATH = "0474316"  # the last commit in which master read an observation
FAST_PATH_GAIN = 1.4  # with two players
NO_SLOWER = 0.97  # Equal code gives medians this far apart.


def checksum_of_games(players: int, tables: int) -> int:
    envs = gymnasium.make_vec(stepping.ENV, tables, num_players=players, opponents="master")
    (_, info), checksum = envs.reset(seed=0), 0
    for _ in range(100):
        observations, *_, info = envs.step(info["action_mask"].argmax(axis=1))
        checksum = zlib.crc32(observations, checksum)
    return checksum


def champion_in_the_arena(games: int) -> Workload:
    return lambda: run_arena(["champion", "greedy"], games=games, seed=0)[0].games


def checksums_in(code: Path | None, tables: int) -> str:
    call = f"import rivals; print([rivals.checksum_of_games(n, {tables}) for n in (2, 4)])"
    return run_python("-c", call, code=code, cwd=Path(__file__).parent).output.splitlines()[0]


@contextlib.contextmanager
def busy_core() -> Iterator[None]:
    """NumPy's threads would wait for one another here, if a network used several."""
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            yield
        finally:
            busy.kill()


def measure(
    codes: dict[str, Path | None], rounds: int, maker: str, **arguments: Any
) -> dict[str, list[float]]:
    """A workload's rates with each commit's code, in turns."""
    with contextlib.ExitStack() as processes:
        sides = {
            name: processes.enter_context(rate_elsewhere(maker, code, **arguments))
            for name, code in codes.items()
        }
        return in_turns(sides, rounds, warm_up=False)


def main() -> int:
    quick = benchmark_parser(__doc__).parse_args().quick
    rounds, tables, games = (1, 16, 2) if quick else (31, 1024, 2_000)
    with contextlib.ExitStack() as checkouts:
        commits = [] if quick else [LAST_RELEASE, BEFORE_FAST_PATH]
        codes: dict[str, Path | None] = {NOW: None}
        codes |= {commit: checkouts.enter_context(checked_out(commit)) for commit in commits}
        checksums = {checksums_in(code, tables) for code in codes.values()}
        setup = {"count": tables, "steps": 2 if quick else 150, "opponents": "master"}
        two, four = (
            measure(codes, rounds, "stepping:many_tables", num_players=players, **setup)
            for players in (2, 4)
        )
        with busy_core():
            arena = measure(codes, min(rounds, 9), "rivals:champion_in_the_arena", games=games)

    targets = []
    for name, rates, least_gain in (
        ("steps against master, 2 players", two, FAST_PATH_GAIN),
        ("steps against master, 4 players", four, 1),
        ("champion's games, beside a busy core", arena, 1),
    ):
        targets.append(Target(f"{name}, a second", rates[NOW]))
        least = {LAST_RELEASE: NO_SLOWER, BEFORE_FAST_PATH: least_gain}
        targets += [
            Target(f"  beside {commit}", ratios(rates[NOW], rates[commit]), at_least=least[commit])
            for commit in commits
        ]
    targets.append(Target("different ways in which master played", [len(checksums)], at_most=1))
    return judge(targets, quick)


if __name__ == "__main__":
    sys.exit(main())
