"""What the numbers in an action and an observation mean.

An observation is thirteen rows of ``ROW_SIZE`` numbers, one for each rank from Two to Ace, followed
by ``TABLE_SIZE`` numbers about the table. ``rank_rows`` and ``table_features`` take it apart::

    pairs = rank_rows(observation)[:, HELD] == 2
    next_rival_holds = rank_rows(observation)[:, SHOWN[1]]
"""

from typing import Any, Final, TypeVar

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "AMONG_RIVALS",
    "DISCARD",
    "DISCARDED",
    "DISCARDING",
    "DISCARDS_OWED",
    "DRAW",
    "DRAW_PILE",
    "HELD",
    "LAYOUT_VERSION",
    "NUM_ACTIONS",
    "NUM_RANKS",
    "OBSERVATION_SIZE",
    "PASSED",
    "PICKED",
    "PLAYERS",
    "REACH",
    "RESHUFFLED",
    "RESHUFFLE_NEAR",
    "ROW_SIZE",
    "SHOWN",
    "TABLE_SIZE",
    "THROWN",
    "TRACED",
    "UNACCOUNTED",
    "rank_rows",
    "table_features",
]

ENV_ID: Final = "FourKind-v0"
COMPACT_ENV_ID: Final = "FourKindCompact-v0"
LAYOUT_VERSION: Final = 0

NUM_RANKS: Final = 13
NUM_SUITS: Final = 4
DECK_SIZE: Final = NUM_RANKS * NUM_SUITS
HAND_SIZE: Final = 4
MAX_PLAYERS: Final = 4
MAX_REACH: Final = MAX_PLAYERS - 1
OWN_SEAT: Final = 0  # the learner's or the person's
MAX_DRAW_PILE: Final = DECK_SIZE - HAND_SIZE

# Actions. Those between DRAW and DISCARD pick up that many cards.
DRAW: Final = 0
DISCARD: Final = 4  # plus the rank
NUM_ACTIONS: Final = DISCARD + NUM_RANKS

# The columns of a rank's row.
HELD: Final = 0
REACH: Final = (1, 2, 3)  # by depth in the discard pile, the top first
DISCARDED: Final = 4
UNACCOUNTED: Final = 5
AMONG_RIVALS: Final = 6
TRACED: Final = 7
# These four have a column for each seat: 0 is the observer, then the rivals in playing order.
SHOWN: Final = (8, 12, 16, 20)
PICKED: Final = (9, 13, 17, 21)
THROWN: Final = (10, 14, 18, 22)
PASSED: Final = (11, 15, 19, 23)
ROW_SIZE: Final = 24
RECENCY_STEPS: Final = 15  # The last three are 1 just after the act, and fall by a step a turn.

# The table features.
DISCARDING: Final = 0
DISCARDS_OWED: Final = 1
DRAW_PILE: Final = 2
RESHUFFLE_NEAR: Final = 3
RESHUFFLED: Final = 4
PLAYERS: Final = (5, 6, 7, 8)  # one-hot, for one to four players
TABLE_SIZE: Final = 9

TABLE_START: Final = NUM_RANKS * ROW_SIZE
OBSERVATION_SIZE: Final = TABLE_START + TABLE_SIZE

Observations = NDArray[np.float32]
Masks = NDArray[np.int8]
Actions = NDArray[np.int64]
Flags = NDArray[np.bool_]
Floats = NDArray[np.float32]

_Array = TypeVar("_Array", bound=Any)  # a NumPy array or a torch tensor


def rank_rows(observations: _Array) -> _Array:
    """The rank rows of one observation or a batch, in the shape ``(..., 13, ROW_SIZE)``."""
    shape = (*observations.shape[:-1], NUM_RANKS, ROW_SIZE)
    rows: _Array = observations[..., :TABLE_START].reshape(shape)
    return rows


def table_features(observations: _Array) -> _Array:
    """The table features of one observation or a batch, in the shape ``(..., TABLE_SIZE)``."""
    features: _Array = observations[..., TABLE_START:]
    return features


def upper_bounds() -> Observations:
    """The largest value of each number in an observation. The smallest is always 0."""
    high = np.ones(OBSERVATION_SIZE, dtype=np.float32)
    rank_rows(high)[:, [HELD, DISCARDED, UNACCOUNTED, AMONG_RIVALS, TRACED, *SHOWN]] = NUM_SUITS
    table_features(high)[DISCARDS_OWED] = MAX_REACH
    return high
