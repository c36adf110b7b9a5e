"""Facts about the discard pile that an observation implies, for explaining it to people."""

import numpy as np
from numpy.typing import NDArray

from ..engine.rules import reach_into
from ..layout import (
    DISCARDED,
    DISCARDS_OWED,
    DRAW_PILE,
    NUM_RANKS,
    REACH,
    Observations,
    rank_rows,
    table_features,
)
from .positions import table_sizes


def reachable_ranks(observation: Observations) -> list[int]:
    """The pile's cards, top first, that can still be picked up: owed discards will cover some."""
    rows, table = rank_rows(observation), table_features(observation)
    if not table[DRAW_PILE]:  # This turn ends in a reshuffle.
        return []
    players, pile_size = int(table_sizes(observation[None])[0]), int(rows[:, DISCARDED].sum())
    reach = reach_into(pile_size, players, covered=int(table[DISCARDS_OWED]))
    return [int(rows[:, column].argmax()) for column in REACH[:reach]]


def buried_copies(observation: Observations) -> NDArray[np.int64]:
    """For each rank, the copies that nobody can get before the reshuffle."""
    in_pile = rank_rows(observation)[:, DISCARDED].astype(np.int64)
    return in_pile - np.bincount(reachable_ranks(observation), minlength=NUM_RANKS)
