"""How well the coach reads hands, on games that it was not fitted to.

The question is whether a rival holds three of a rank of which I hold one, and it has shown one.
"""

from typing import NamedTuple

import numpy as np
from fit_reader import OBSERVERS, real_hands
from timing import benchmark_parser, print_table

from fourkind_agents import hand_chances
from fourkind_env.layout import HAND_SIZE, HELD, MAX_REACH, NUM_RANKS, SHOWN, rank_rows
from fourkind_env.observations import hand_probabilities

KNOWN_RIVALS = ("master", "champion", "level1", "greedy", "blocker")
UNMET_RIVALS = ("style:clinger", "style:picker")
TABLES, MAX_POSITIONS = 640, 4_000


class Accuracy(NamedTuple):
    """How often the answer was yes, and for each forecaster its mean and its Brier score."""

    truth: float
    means: list[float]
    brier_scores: list[float]


def measure_accuracy(rival: str, players: int, tables: int, rng: np.random.Generator) -> Accuracy:
    """The forecasters are a random deal, the coach told the name, and the coach not told."""
    parts = [real_hands(bot, [rival] * (players - 1), tables, rng) for bot in OBSERVERS[1:]]
    seen, hands = map(np.concatenate, zip(*parts, strict=True))
    rows = rank_rows(seen)
    shown = rows[..., list(SHOWN[1:players])].swapaxes(1, 2)
    asked = (rows[:, None, :, HELD] == 1) & (shown == 1)
    kept = rng.permutation(np.flatnonzero(asked.any(axis=(1, 2))))[:MAX_POSITIONS]
    seen, asked, truth = seen[kept], asked[kept], hands[kept][asked[kept]] == 3
    at_random = hand_probabilities(seen, np.zeros((len(seen), MAX_REACH, NUM_RANKS, HAND_SIZE)))
    forecasts = [
        chances[:, : players - 1, :, 3][asked]
        for chances in (at_random, hand_chances(seen, rival), hand_chances(seen))
    ]
    return Accuracy(
        float(truth.mean()),
        [float(forecast.mean()) for forecast in forecasts],
        [float(np.mean((forecast - truth) ** 2)) for forecast in forecasts],
    )


def table_row(players: int, name: str, accuracies: list[Accuracy]) -> list[str]:
    """The mean of one or more rivals' accuracies."""
    truth, means, scores = (np.mean(column, axis=0) for column in zip(*accuracies, strict=True))
    cells = (f"{mean:.0%} ({score:.3f})" for mean, score in zip(means, scores, strict=True))
    return [str(players), name, f"{truth:.0%}", *cells]


def main() -> None:
    quick = benchmark_parser(__doc__).parse_args().quick
    rng, rows = np.random.default_rng(2026), []
    for players in (2,) if quick else (2, 3, 4):
        found = {
            rival: measure_accuracy(rival, players, 8 if quick else TABLES, rng)
            for rival in (*KNOWN_RIVALS, *UNMET_RIVALS)
        }
        rows += [table_row(players, f"`{rival}`", [found[rival]]) for rival in found]
        rows.append(table_row(players, "five known bots", [found[bot] for bot in KNOWN_RIVALS]))
    print_table(["players", "rival", "truth", "a random deal", "told the name", "not told"], rows)


if __name__ == "__main__":
    main()
