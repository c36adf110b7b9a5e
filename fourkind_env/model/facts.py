"""Facts about the discard pile that an observation implies, for explaining it to people."""

import numpy as np
from numpy.typing import NDArray

from ..layout import (
    DISCARDED,
    DISCARDS_OWED,
    DRAW_PILE,
    NUM_RANKS,
    PLAYERS,
    REACH,
    Observations,
    rank_rows,
    table_features,
)


def reachable_ranks(observation: Observations) -> list[int]:
    """The pile's cards, top first, that can still be picked up: owed discards will cover some."""
    rows, table = rank_rows(observation), table_features(observation)
    if not table[DRAW_PILE]:  # This turn ends in a reshuffle.
        return []
    rivals = int(table[list(PLAYERS)].argmax())
    columns = REACH[: max(0, rivals - int(table[DISCARDS_OWED]))]
    return [int(rows[:, column].argmax()) for column in columns if rows[:, column].any()]


def buried_copies(observation: Observations) -> NDArray[np.int64]:
    """For each rank, the copies that nobody can get before the reshuffle."""
    in_pile = rank_rows(observation)[:, DISCARDED].astype(np.int64)
    return in_pile - np.bincount(reachable_ranks(observation), minlength=NUM_RANKS)
