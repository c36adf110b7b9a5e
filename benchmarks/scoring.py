"""How long ``fourkind score`` takes for one two-player policy, beside the run that trains it."""

import sys
import tempfile
from pathlib import Path

from timing import Target, benchmark_parser, in_turns, judge, ratios, run_fourkind


def main() -> int:
    quick = benchmark_parser(__doc__).parse_args().quick
    training = ["train", "--recipe", "quick", *(["--steps", 1, "--eval-games", 2] if quick else [])]
    scoring = ["score", "runs/1", "--games", 2] if quick else ["score", "runs/1"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sides = {  # Training has the first turn, and so makes runs/1.
            "train": lambda: run_fourkind(*training, cwd=folder).seconds,
            "score": lambda: run_fourkind(*scoring, cwd=folder).seconds,
        }
        seconds = in_turns(sides, 1 if quick else 5, warm_up=not quick)
    targets = [
        Target("seconds to score", seconds["score"]),
        Target("beside a quick run", ratios(seconds["score"], seconds["train"]), at_most=1.5),
    ]
    return judge(targets, quick)


if __name__ == "__main__":
    sys.exit(main())
