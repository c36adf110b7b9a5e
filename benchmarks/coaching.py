"""Times the slowest hint of a long game, that game's review, and a report on many games."""

import shutil
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from timing import Target, benchmark_parser, in_turns, judge, run_fourkind
from workloads import long_game

from fourkind_agents.coach.review import review_record
from fourkind_agents.reports.findings import CACHE_FOLDER
from fourkind_env.records import Record, serialize_record

GAME_ROUNDS = 40
MAX_HINT_SECONDS, MAX_REVIEW_SECONDS, MAX_REPORT_SECONDS = 0.3, 5, 120


class ReviewSeconds(NamedTuple):
    slowest_hint: float
    whole: float


def time_review(record: Record) -> ReviewSeconds:
    """A review asks for the same advice as a hint at each move would."""
    moments = [time.perf_counter()]
    review_record(record, lambda done, total: moments.append(time.perf_counter()))
    return ReviewSeconds(float(np.diff(moments).max()), moments[-1] - moments[0])


def time_reports(folder: Path) -> tuple[float, float]:
    """The seconds of a report with no findings kept, and of the next one."""
    shutil.rmtree(folder / CACHE_FOLDER, ignore_errors=True)
    return run_fourkind("report", folder).seconds, run_fourkind("report", folder).seconds


def report_targets(games: int, game_rounds: int, rounds: int) -> list[Target]:
    with tempfile.TemporaryDirectory() as folder:
        for number in range(games):
            record = long_game(2, game_rounds, seed=1_000 * number)
            Path(folder, f"{number}.json").write_bytes(serialize_record(record))
        first, second = zip(*(time_reports(Path(folder)) for _ in range(rounds)), strict=True)
    return [
        Target(f"first report on {games} games, s", first, at_most=MAX_REPORT_SECONDS),
        Target("next report, s", second),
    ]


def main() -> int:
    quick = benchmark_parser(__doc__).parse_args().quick
    records = {players: long_game(players, 2 if quick else GAME_ROUNDS) for players in (2, 3, 4)}
    sides = {players: partial(time_review, record) for players, record in records.items()}
    targets = []
    for players, samples in in_turns(sides, rounds=1 if quick else 5).items():
        hints, reviews = zip(*samples, strict=True)
        targets += [
            Target(f"slowest hint with {players} players, s", hints, at_most=MAX_HINT_SECONDS),
            Target(f"review with {players} players, s", reviews, at_most=MAX_REVIEW_SECONDS),
        ]
    targets += report_targets(1, 2, 1) if quick else report_targets(100, 20, 3)
    return judge(targets, quick)


if __name__ == "__main__":
    sys.exit(main())
