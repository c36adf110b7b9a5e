"""A bot with a memory: fourkind arena examples.memory_bot:Impatient blocker"""

import numpy as np
from numpy.typing import NDArray

from fourkind_agents import load_agent
from fourkind_env.layout import DISCARD, HELD, rank_rows

PATIENCE = 40  # moves


class Impatient:
    """Plays as blocker, but breaks up a triple that has got nowhere. No observation tells that."""

    def __init__(self, seed: int | None = None) -> None:
        self.blocker = load_agent("blocker", seed)
        self.waited: dict[int, int] = {}  # by id: moves for which it has held three of a kind

    def act(
        self, observations: NDArray[np.float32], masks: NDArray[np.int8], ids: NDArray[np.int64]
    ) -> NDArray[np.int64]:
        actions, held = self.blocker.act(observations, masks), rank_rows(observations)[:, :, HELD]
        for row, game in enumerate(ids.tolist()):
            self.waited[game] = self.waited.get(game, 0) + 1 if held[row].max() == 3 else 0
            if self.waited[game] > PATIENCE and actions[row] >= DISCARD:
                actions[row], self.waited[game] = DISCARD + held[row].argmax(), 0
        return actions

    def forget(self, ids: NDArray[np.int64]) -> None:
        for game in ids.tolist():
            del self.waited[game]
