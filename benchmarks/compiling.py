"""A first start, with nothing compiled yet, beside the last release's. It needs git."""

import sys
import tempfile
from functools import partial
from pathlib import Path

from timing import (
    LAST_RELEASE,
    Target,
    benchmark_parser,
    checked_out,
    in_turns,
    judge,
    ratios,
    run_python,
)

FIRST_STEP = """import gymnasium
env = gymnasium.make("fourkind_env:FourKindCompact-v0")
env.reset(seed=0)
env.step(0)"""
STARTS = {
    "a compact table's first step": ("-c", FIRST_STEP),
    "the default run": ("-m", "fourkind_agents", "train", "--seed", "0"),
}


def seconds_uncached(words: tuple[str, ...], code: Path | None) -> float:
    with tempfile.TemporaryDirectory() as empty_cache:
        return run_python(*words, code=code, NUMBA_CACHE_DIR=empty_cache).seconds


def main() -> int:
    quick, targets = benchmark_parser(__doc__).parse_args().quick, []
    starts = {"an import": ("-c", "import fourkind_env")} if quick else STARTS
    with checked_out(None if quick else LAST_RELEASE) as old:
        if old:  # Python's own compiling is not what is compared.
            run_python("-m", "compileall", "-q", old)
        for name, words in starts.items():
            sides = {"now": None, "before": old}
            timers = {side: partial(seconds_uncached, words, code) for side, code in sides.items()}
            seconds = in_turns(timers, rounds=1 if quick else 5, warm_up=False)
            ratio = ratios(seconds["now"], seconds["before"])
            targets += [
                Target(f"{name}, seconds", seconds["now"]),
                Target(f"{name}, to the last release's", ratio, at_most=0.7),
            ]
    return judge(targets, quick)


if __name__ == "__main__":
    sys.exit(main())
