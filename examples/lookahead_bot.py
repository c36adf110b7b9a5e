"""A bot that looks ahead: fourkind arena examples.lookahead_bot:Planner greedy --games 400"""

import numpy as np
from numpy.typing import NDArray

from fourkind_agents import move_values


class Planner:
    """Makes the move that does best when greedy players finish games that fit what it knows."""

    def __init__(self, seed: int | None = None, samples: int = 256) -> None:
        self.rng, self.samples = np.random.default_rng(seed), samples

    def act(self, observations: NDArray[np.float32], masks: NDArray[np.int8]) -> NDArray[np.int64]:
        seed = int(self.rng.integers(2**63))
        values = move_values(observations, masks, "greedy", self.samples, seed)
        return np.asarray(np.nanargmax(values, axis=1))
