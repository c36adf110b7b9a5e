"""The shipped bot: a trained network for each table size, and one rule."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fourkind_env.batch.agent import checked_batch
from fourkind_env.layout import (
    DISCARD,
    HELD,
    NUM_ACTIONS,
    NUM_SUITS,
    REACH,
    Masks,
    Observations,
    rank_rows,
)

from ..networks.policy_file import load_policy
from .network import NetworkAgent, Probabilities, SamplingAgent, table_sizes

CHAMPION = "champion"


def champion_file(players: int) -> Path:
    return Path(__file__).parent.parent / "networks" / "weights" / f"champion{players}.npz"


class Champion(SamplingAgent):
    """Samples the network for the table's size, except that it always takes a sure win."""

    def __init__(self, seed: int | None = None) -> None:
        super().__init__(CHAMPION, seed)
        self.networks: dict[int, SamplingAgent] = {}  # by table size, loaded on first use

    def logits(self, observations: Observations) -> NDArray[np.float32]:
        logits = np.zeros((len(observations), NUM_ACTIONS), dtype=np.float32)
        sizes = table_sizes(observations)
        for size in set(sizes.tolist()):
            if size not in self.networks:
                self.networks[size] = NetworkAgent(load_policy(champion_file(size)), CHAMPION)
            logits[sizes == size] = self.networks[size].logits(observations[sizes == size])
        return logits

    def probabilities(self, observations: Observations, masks: Masks) -> Probabilities:
        winning = winning_moves(checked_batch(observations, masks), masks)
        return super().probabilities(
            observations, np.where(winning.any(axis=1, keepdims=True), winning, masks)
        )


def winning_moves(observations: Observations, masks: Masks) -> NDArray[np.bool_]:
    """The legal actions after which this turn is sure to end in four of a kind."""
    rows = rank_rows(observations)
    winning = np.zeros(masks.shape, dtype=np.bool_)
    hand = rows[:, :, HELD]
    complete = hand == NUM_SUITS
    winning[:, DISCARD:] = complete.any(axis=1, keepdims=True) & ~complete
    for count, column in enumerate(REACH, start=1):
        hand = hand + rows[:, :, column]
        winning[:, count] = (hand == NUM_SUITS).any(axis=1)
    winning &= masks != 0
    return winning
