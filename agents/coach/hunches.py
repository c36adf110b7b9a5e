"""Which hands a sensible rival is likely to have, beyond what is known for sure.

Uniformly sampled rivals hardly ever hold a hidden three of a kind, so a discard would look safe
until it is known to lose. benchmarks/hunches.py fits the weights to master's games.
"""

import numpy as np
from numpy.typing import NDArray

from fourkind_env.layout import (
    DECK_SIZE,
    DISCARDED,
    DRAW_PILE,
    HAND_SIZE,
    MAX_DRAW_PILE,
    PASSED,
    RESHUFFLED,
    SHOWN,
    THROWN,
    Observations,
    rank_rows,
    table_features,
)
from fourkind_env.model.positions import Hunches, table_sizes

WEIGHTS = {
    "a pair, as the game goes on": 1.3,
    "three of a kind, as the game goes on": 4.0,
    "an unseen card of a rank that it threw": -0.9,
    "an unseen card of a rank that it passed over": -1.7,
    "a group of a rank that has been discarded": -0.6,
    "a card that blocks a group of mine": 0.8,
}
_SETTLED = 12  # rounds, after which hands are about as good as they get


def hunches_about(observations: Observations) -> Hunches:
    return np.asarray(clues_in(observations) @ list(WEIGHTS.values()))


def clues_in(observations: Observations) -> NDArray[np.float64]:
    """By position, rival, rank, copies that the rival might hold, and entry of ``WEIGHTS``."""
    rows, table, players = (
        rank_rows(observations),
        table_features(observations),
        table_sizes(observations),
    )
    drawn = DECK_SIZE - HAND_SIZE * players - table[:, DRAW_PILE] * MAX_DRAW_PILE
    rounds = np.where(table[:, RESHUFFLED], _SETTLED, drawn.clip(0) / players)
    progress = np.sqrt(rounds.clip(max=_SETTLED) / _SETTLED)[:, None, None, None]

    def column(*columns: int) -> NDArray[np.float32]:
        return rows[:, :, list(columns)].swapaxes(1, 2)[..., None]

    copies = np.arange(HAND_SIZE)
    unseen = copies - column(*SHOWN[1:])
    clues = np.broadcast_arrays(
        (copies == 2) * progress,
        (copies == 3) * progress,
        unseen * column(*THROWN[1:]),
        unseen * column(*PASSED[1:]),
        (copies > 1) * (column(DISCARDED) > 0),
        (copies > 0) * (column(SHOWN[0]) > 0),
    )
    return np.stack(clues, axis=-1, dtype=np.float64)
