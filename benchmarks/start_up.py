"""How long a person waits for play.py's first question, beside importing what it needs."""

import subprocess
import sys
import time

from timing import ROOT, Target, benchmark_parser, in_turns, judge, ratios, run_python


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
    return judge(targets, quick)


if __name__ == "__main__":
    sys.exit(main())
