"""The assignment's starting file. Copy it as YOUR_NAME.py, and make it beat `greedy`.

Check it before you hand it in:  fourkind contest YOUR_NAME.py
"""

import numpy as np
from numpy.typing import NDArray

from fourkind_env.layout import DISCARD, DRAW, HELD, REACH, rank_rows

PICK_UP = 1  # the top card of the discard pile


class Bot:
    def __init__(self, seed: int | None = None) -> None:
        self.rng = np.random.default_rng(seed)

    def act(self, observations: NDArray[np.float32], masks: NDArray[np.int8]) -> list[int]:
        """Many games are played at once. Each row is one of them, and needs one move."""
        return [self.move(*position) for position in zip(observations, masks, strict=True)]

    def move(self, observation: NDArray[np.float32], mask: NDArray[np.int8]) -> int:
        """``mask[action]`` is 1 where the action is legal."""
        ranks = rank_rows(observation)  # a row for each rank, from Two to Ace
        held, on_top = ranks[:, HELD], ranks[:, REACH[0]]
        if mask[DRAW]:  # A turn begins by taking a card,
            return PICK_UP if mask[PICK_UP] and held @ on_top >= 2 else DRAW
        # and ends by throwing one away. This does not look at what the others collect.
        fewest = np.flatnonzero(held == held[held > 0].min())
        return DISCARD + int(fewest[self.rng.integers(len(fewest))])
