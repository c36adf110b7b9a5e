"""How well the coach reads hands, on games that it was not fitted to, beside an earlier commit's.

The question is whether a rival holds three of a rank of which I hold one, and it has shown one.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from fit_reader import OBSERVERS, real_hands
from numpy.typing import NDArray
from report import print_table
from styles import Clinger, RandomPicker
from training import checked_out

from fourkind_agents import hand_chances
from fourkind_env.layout import HELD, SHOWN, Observations, rank_rows

BASELINE = "0474316"  # Its coach had six clues, and told no chances: they are counted in its games.
RIVALS = ("master", "champion", "level1", "greedy", "blocker")
TABLES, MOST_POSITIONS = 640, 4_000
_OLD_FORECASTS = """
import numpy as np
from fourkind_agents.coach.hunches import hand_log_odds
from fourkind_env.model.positions import sample_tables
seen, games = np.load("seen.npy"), 200
tables = sample_tables(seen, np.arange(len(seen)).repeat(games), 0, hand_log_odds(seen))
held = tables["held"].reshape(len(seen), games, 4, 1)[:, :, 1:] >> 4 * np.arange(13)
np.save("forecasts.npy", (np.bitwise_count(held & 15) == 3).mean(axis=1))
"""


def old_forecasts(seen: Observations, code: Path) -> NDArray[np.float64]:
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "seen.npy"), seen)
        environment = os.environ | {"PYTHONPATH": str(code)}
        subprocess.run(
            [sys.executable, "-c", _OLD_FORECASTS], cwd=folder, env=environment, check=True
        )
        return np.asarray(np.load(Path(folder, "forecasts.npy")))


def scores(rival: object, players: int, old: Path, rng: np.random.Generator) -> NDArray[np.float64]:
    """The truth; then the mean forecast and Brier score of the old, the named and the unnamed."""
    parts = [real_hands(it, [rival] * (players - 1), TABLES, rng) for it in OBSERVERS[1:]]
    seen, hands = map(np.concatenate, zip(*parts, strict=True))
    rows = rank_rows(seen)
    shown = rows[..., list(SHOWN[1:players])].swapaxes(1, 2)
    asked = (rows[:, None, :, HELD] == 1) & (shown == 1)
    kept = rng.permutation(np.flatnonzero(asked.any(axis=(1, 2))))[:MOST_POSITIONS]
    seen, asked, truth = seen[kept], asked[kept], hands[kept][asked[kept]] == 3
    everyones = old_forecasts(seen, old), *(hand_chances(seen, it)[..., 3] for it in (rival, None))
    forecasts = [it[:, : players - 1][asked] for it in everyones]
    return np.array(
        [truth.mean(), *(x for it in forecasts for x in (it.mean(), np.mean((it - truth) ** 2)))]
    )


def row(players: int, name: str, numbers: NDArray[np.float64]) -> list[str]:
    pairs = (f"{mean:.0%} ({brier:.3f})" for mean, brier in numbers[1:].reshape(-1, 2))
    return [str(players), name, f"{numbers[0]:.0%}", *pairs, f"{numbers[4] / numbers[2]:.2f}"]


def main() -> None:
    rng, rows = np.random.default_rng(2026), []
    with checked_out(BASELINE) as old:
        for players in (2, 3, 4):
            known = {name: scores(name, players, old, rng) for name in RIVALS}
            rows += [row(players, f"`{name}`", numbers) for name, numbers in known.items()]
            rows.append(row(players, "all five", np.mean(list(known.values()), axis=0)))
            for style in (Clinger(), RandomPicker()):
                rows.append(row(players, style.name, scores(style, players, old, rng)))
    heading = ["players", "rival", "truth", BASELINE, "told the name", "not told", "Brier ratio"]
    print_table(heading, rows)


if __name__ == "__main__":
    main()
