"""How every benchmark measures, and how it reaches a verdict.

A machine's speed drifts, so the sides of a comparison take turns. Each round gives one ratio, and
the verdict is on the median of those ratios, which is printed with their lowest and highest:

    samples = in_turns({"ours": rate_of(ours), "theirs": rate_of(theirs)}, rounds=9)
    target = Target("ours to theirs", ratios(samples["ours"], samples["theirs"]), at_least=2)
    sys.exit(judge([target], arguments.quick))

This file needs only the standard library, since it also runs in the peers' environment.
"""

import argparse
import contextlib
import importlib
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

ROOT = Path(__file__).resolve().parent.parent

NOISE = 0.15  # the room for a ratio of two times, which an idle machine still moves so far

Name = TypeVar("Name")
Value = TypeVar("Value")
Workload = Callable[[], int]  # Does some work, and returns how many steps that was.


class Target(NamedTuple):
    """A figure with its value in each round, and the bounds that their median must keep."""

    name: str
    by_round: Sequence[float]
    at_least: float = -math.inf
    at_most: float = math.inf
    room: float = 0  # the share by which it may miss a bound before the benchmark fails

    @property
    def verdict(self) -> str:
        median, room = statistics.median(self.by_round), self.room
        if self.at_least <= median <= self.at_most:
            return "met"
        is_near = self.at_least * (1 - room) <= median <= self.at_most * (1 + room)
        return "missed, within the noise" if is_near else "missed"


class Finished(NamedTuple):
    """What a whole process took and printed."""

    seconds: float
    peak_megabytes: float  # of its largest process
    output: str  # the standard output, and then the standard error


def benchmark_parser(description: str | None) -> argparse.ArgumentParser:
    """A parser with ``--quick``, under which the tests run every benchmark."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--quick", action="store_true", help="only show that it runs: tiny sizes, and no verdict"
    )
    return parser


def parse_table_sizes(description: str | None, offered: Collection[int]) -> tuple[list[int], bool]:
    """The table sizes that the command line asks for, and whether it says ``--quick``."""
    parser = benchmark_parser(description)
    parser.add_argument(
        "--players", type=int, choices=offered, action="append", help="repeatable (default: all)"
    )
    arguments = parser.parse_args()
    return arguments.players or ([2] if arguments.quick else list(offered)), arguments.quick


def in_turns(
    sides: Mapping[Name, Callable[[], Value]], rounds: int, warm_up: bool = True
) -> dict[Name, list[Value]]:
    """Call each side once a round, and return its values. Every other round runs backwards.

    With ``warm_up``, there is one more round at the start, which does not count.
    """
    if warm_up:
        for side in sides.values():
            side()
    samples: dict[Name, list[Value]] = {name: [] for name in sides}
    order = list(sides)
    for _ in range(rounds):
        for name in order:
            samples[name].append(sides[name]())
        order.reverse()
    return samples


def rate_of(workload: Workload) -> Callable[[], float]:
    """A side that measures a workload's steps a second."""

    def measure() -> float:
        start = time.perf_counter()
        return workload() / (time.perf_counter() - start)

    return measure


def seconds_of(action: Callable[[], object]) -> Callable[[], float]:
    """A side that measures how long a call takes."""

    def measure() -> float:
        start = time.perf_counter()
        action()
        return time.perf_counter() - start

    return measure


def ratios(first: Iterable[float], second: Iterable[float]) -> list[float]:
    """In each round, the first side's value over the second's."""
    return [ours / theirs for ours, theirs in zip(first, second, strict=True)]


def with_spread(by_round: Sequence[float], digits: int = 2) -> str:
    """The median, and in brackets the lowest and the highest round."""
    median = f"{statistics.median(by_round):,.{digits}f}"
    if len(by_round) == 1:
        return median
    return f"{median} ({min(by_round):,.{digits}f} to {max(by_round):,.{digits}f})"


def print_table(heading: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    """Print a table in the form that the docs use."""
    heading = list(heading)
    for row in (heading, ["---"] * len(heading), *rows):
        print(f"| {' | '.join(row)} |")
    print(flush=True)


def judge(targets: Sequence[Target], quick: bool = False) -> int:
    """Print the figures beside their targets. Return the exit status: 1 if any is missed."""
    rows = []
    for target in targets:
        bounds = {"at least": target.at_least, "at most": target.at_most}
        wanted = [f"{words} {bound:g}" for words, bound in bounds.items() if math.isfinite(bound)]
        verdict = target.verdict if wanted and not quick else ""
        rows.append([target.name, with_spread(target.by_round), ", ".join(wanted), verdict])
    print_table(["measure", "median (lowest to highest)", "target", "verdict"], rows)
    return int(not quick and any(target.verdict == "missed" for target in targets))


def run_python(*words: object, cwd: Path | None = None, **variables: str) -> Finished:
    """Time a whole Python process, in an empty folder unless ``cwd`` is given. It must succeed.

    ``variables`` are added to its environment. This needs a POSIX system.
    """
    with (
        tempfile.TemporaryDirectory() as empty,
        tempfile.TemporaryFile("w+") as out,
        tempfile.TemporaryFile("w+") as err,
    ):
        start = time.perf_counter()
        with subprocess.Popen(
            [sys.executable, *map(str, words)],
            cwd=cwd or empty,
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
        ) as process:
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        out.seek(0)
        err.seek(0)
        output = out.read() + err.read()
    if status:
        sys.exit(output)
    unit = 1 if sys.platform == "darwin" else 1024
    return Finished(seconds, usage.ru_maxrss * unit / 1e6, output)


def run_fourkind(*words: object, **options: Any) -> Finished:
    """As ``run_python``, for the ``fourkind`` command."""
    return run_python("-m", "fourkind_agents", *words, **options)


@contextlib.contextmanager
def rate_elsewhere(maker: str, python: str, **arguments: Any) -> Iterator[Callable[[], float]]:
    """As ``rate_of``, in a process of another Python.

    ``maker`` is ``module:function`` in this folder, and makes the workload from the arguments,
    which must be JSON. The process sleeps between its turns.
    """
    command = [python, __file__, maker, json.dumps(arguments)]
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:

        def measure() -> float:
            print(file=process.stdin, flush=True)
            answer = process.stdout.readline() if process.stdout else ""
            return float(answer or sys.exit(f"{maker} failed"))

        measure()  # Its start must not fall into another side's turn.
        yield measure


def _measure_on_request(maker: str, arguments: str) -> None:
    """The other end of ``rate_elsewhere``: answer each line with a rate."""
    answers, sys.stdout = sys.stdout, sys.stderr
    module, function = maker.split(":")
    measure = rate_of(getattr(importlib.import_module(module), function)(**json.loads(arguments)))
    for _ in sys.stdin:
        print(measure(), file=answers, flush=True)


if __name__ == "__main__":
    _measure_on_request(*sys.argv[1:])
