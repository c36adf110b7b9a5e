"""The wait for play.py's first question, and for a table's first step with nothing compiled."""

import subprocess
import sys
import tempfile
import time

from timing import ROOT, Target, benchmark_parser, in_turns, judge, ratios, run_python

FIRST_STEP = """import gymnasium
env = gymnasium.make("fourkind_env:FourKindCompact-v0")
env.reset(seed=0)
env.step(0)"""


def seconds_to_compile() -> float:
    with tempfile.TemporaryDirectory() as empty_cache:
        return run_python("-c", FIRST_STEP, NUMBA_CACHE_DIR=empty_cache).seconds


def seconds_to_first_question() -> float:
    """The computer has the first turn, so this includes loading a bot and asking it."""
    start = time.perf_counter()
    command = [sys.executable, str(ROOT / "play.py"), "--first", "2", "--seed", "0"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as game:
        next(line for line in game.stdout or () if line.rstrip().endswith(b"?"))
        seconds = time.perf_counter() - start
        game.communicate()
    return seconds


def seconds_to_import() -> float:
    return run_python("-c", "import numba, gymnasium").seconds


def main() -> int:
    quick = benchmark_parser(__doc__).parse_args().quick
    sides = {"play": seconds_to_first_question, "import": seconds_to_import}
    seconds = in_turns(sides, 1 if quick else 11, warm_up=not quick)
    to_imports = ratios(seconds["play"], seconds["import"])
    targets = [
        Target("seconds to the first question", seconds["play"]),
        Target("beside importing numba and Gymnasium", to_imports, at_most=2),
    ]
    if not quick:
        cold = [seconds_to_compile() for _ in range(5)]
        targets.append(Target("seconds to a first step, with nothing compiled", cold))
    return judge(targets, quick)


if __name__ == "__main__":
    sys.exit(main())
