"""Times ``fourkind report`` on 100 two-player games of 20 rounds, at first and a second time."""

import shutil
import sys
import tempfile
from pathlib import Path

from coaching import long_game
from timing import Target, benchmark_parser, in_turns, judge, run_fourkind

from fourkind_agents.reports.findings import CACHE_FOLDER
from fourkind_env.records import serialize_record

GAMES, GAME_ROUNDS = 100, 20
MAX_SECONDS = 120


def time_reports(folder: Path) -> tuple[float, float]:
    """The seconds of a report with no findings kept, and of the next one."""
    shutil.rmtree(folder / CACHE_FOLDER, ignore_errors=True)
    return run_fourkind("report", folder).seconds, run_fourkind("report", folder).seconds


def main() -> int:
    quick = benchmark_parser(__doc__).parse_args().quick
    games, game_rounds, rounds = (1, 2, 1) if quick else (GAMES, GAME_ROUNDS, 3)
    with tempfile.TemporaryDirectory() as folder:
        for number in range(games):
            record = long_game(2, game_rounds, seed=1_000 * number)
            Path(folder, f"{number}.json").write_bytes(serialize_record(record))
        samples = in_turns({"report": lambda: time_reports(Path(folder))}, rounds, warm_up=False)
    first, second = zip(*samples["report"], strict=True)
    targets = [
        Target("first report, s", first, at_most=MAX_SECONDS),
        Target("next report, s", second),
    ]
    return judge(targets, quick)


if __name__ == "__main__":
    sys.exit(main())
