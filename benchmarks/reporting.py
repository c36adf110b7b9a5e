"""Times ``fourkind report`` on 100 games of 20 rounds, and counts hints that say nothing."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from coaching import long_game
from habits import positions_of
from report import print_table

from fourkind_agents.coach import simulation
from fourkind_agents.coach.master_coach import MasterCoach
from fourkind_env.games.record_format import serialize_record

GAMES, ROUNDS, POSITIONS = 100, 20, 150


def report_seconds() -> list[float]:
    """The first time, and the second."""
    with tempfile.TemporaryDirectory() as folder:
        for number in range(GAMES):
            Path(folder, f"{number}.json").write_bytes(
                serialize_record(long_game(2, ROUNDS, 1_000 * number))
            )
        moments = [time.perf_counter()]
        for _ in range(2):
            command = [sys.executable, "-m", "fourkind_agents", "report", folder]
            subprocess.run(command, check=True, capture_output=True)
            moments.append(time.perf_counter())
    return list(np.diff(moments))


def hardly_matters(players: int) -> list[str]:
    """The share of choices with no clearly worse move: with few games, as it is, and with many."""
    observations, masks = positions_of("level3", players, "level3", 30)
    chosen = np.random.default_rng(0).choice(np.flatnonzero(masks.sum(axis=1) > 1), POSITIONS)
    coach, usual, shares = (
        MasterCoach(("level3",) * (players - 1)),
        simulation.MOST_GAMES[players],
        [],
    )
    for most in (0, usual, 10 * usual):
        simulation.MOST_GAMES[players] = most
        worse = [coach.advise(observations[row], masks[row]).clearly_worse for row in chosen]
        shares.append(f"{np.mean([not actions for actions in worse]):.0%}")
    return [str(players), *shares]


def main() -> None:
    first, again = report_seconds()
    print_table(["report", "seconds"], [("at first", f"{first:.0f}"), ("again", f"{again:.1f}")])
    heading = ["players", "first games only", "as it is", "ten times as many"]
    print_table(heading, map(hardly_matters, (2, 3, 4)))


if __name__ == "__main__":
    main()
