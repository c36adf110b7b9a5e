"""A hand-written bot. From the project's folder:

fourkind arena examples.my_bot:Collector greedy
fourkind play --opponent examples.my_bot:Collector
"""

import numpy as np
from numpy.typing import NDArray

from fourkind_env.layout import DISCARD, DRAW, HELD, REACH, SHOWN, UNACCOUNTED, rank_rows


class Collector:
    """Collects ranks that can still be completed, and keeps back what the next player wants."""

    def __init__(self, seed: int | None = None) -> None:
        self.rng = np.random.default_rng(seed)

    def act(self, observations: NDArray[np.float32], masks: NDArray[np.int8]) -> NDArray[np.int64]:
        rows = rank_rows(observations)  # by position, rank and column
        held, on_top = rows[:, :, HELD], rows[:, :, REACH[0]]
        alive = held + on_top + rows[:, :, UNACCOUNTED] == 4
        worth = held**3 * np.where(alive, 1, 0.2) + 5 * rows[:, :, SHOWN[1]] ** 2

        scores = self.rng.random(masks.shape) / 100  # Ties are broken at random.
        scores[:, DRAW] += 0.5
        scores[:, 1] += (on_top * held * alive).sum(axis=1)  # picking up one card
        scores[:, DISCARD:] -= worth
        return np.asarray(np.where(masks, scores, -np.inf).argmax(axis=1))
