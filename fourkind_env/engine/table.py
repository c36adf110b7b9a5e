"""The structure that holds all there is to know about one table."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..layout import DECK_SIZE, HAND_SIZE, MAX_PLAYERS, MAX_REACH
from .compiling import RECORD

NOBODY = -1
NO_POOL = 0
NO_LIMIT = np.iinfo(np.int64).max

# What a seat can be seen to do with a rank.
SEEN_ACTS = 3
PICKING, THROWING, PASSING = range(SEEN_ACTS)

# A card is the number 4 * rank + suit. A card set has one bit for each card.
_FIELDS = [
    # Random streams, apart so that how anybody plays never changes the cards.
    ("game_rng", np.uint64, (1,)),  # seeds the next three for each game
    ("deal_rng", np.uint64, (1,)),
    ("reshuffle_rng", np.uint64, (1,)),
    ("tie_rng", np.uint64, (1,)),
    # The game.
    ("turns", np.int64),
    ("reshuffles", np.int64),
    ("num_players", np.int8),
    ("current", np.int8),
    ("owed", np.int8),  # discards that the current player still has to make
    ("winner", np.int8),
    ("hands", np.int8, (MAX_PLAYERS, HAND_SIZE + MAX_REACH)),
    ("held", np.int64, (MAX_PLAYERS,)),  # the hands again, as card sets
    ("draw_pile", np.int8, (DECK_SIZE,)),
    ("draw_front", np.int8),  # the queue runs from here to the end of the array
    ("discard_pile", np.int8, (DECK_SIZE,)),
    ("discard_size", np.int8),
    ("discarded", np.int64),  # the discard pile again, as a card set
    # What everybody at the table remembers.
    ("shown", np.int64),  # cards whose holder is known
    ("traced", np.int64),  # cards known to be in a hand, if not in whose
    ("recency", np.int64, (MAX_PLAYERS, SEEN_ACTS)),  # a tally for each seat and act
    # How the game is dealt.
    ("stacked", np.int8, (DECK_SIZE,)),  # cards to lay on top of the shuffled deck
    ("stacked_size", np.int8),
    ("chosen_first", np.int8),
    # The episode that an environment or the arena makes of the game.
    ("max_turns", np.int64),
    ("movers", np.int16, (MAX_PLAYERS,)),  # who decides for each seat: see episode.py
    ("members", np.uint32, (MAX_PLAYERS,)),  # which one, where the mover is a style
    ("pools", np.int32, (MAX_PLAYERS,)),  # from which each seat draws those two: see episode.py
    ("max_redeals", np.int16),
    ("redeals_left", np.int16),
    ("forfeited", np.bool_),  # by an illegal move
    ("abandoned", np.bool_),  # or never begun: the next step deals
    ("deals", np.int64),  # so far, which tells one game from the next
    ("slot_ranks", np.int64),  # what the discards of the compact view last shown mean
]
TABLE = np.dtype((RECORD, np.dtype(_FIELDS, align=True)))

Table: TypeAlias = Any  # One element of TABLE, whose fields are attributes.
TableArray: TypeAlias = NDArray[np.void]
Indices = NDArray[np.int64]  # of tables, or of rows


def new_tables(count: int, num_players: int) -> TableArray:
    """Tables with no cards dealt yet."""
    tables = np.zeros(count, dtype=TABLE)
    tables["num_players"] = num_players
    tables["winner"] = tables["chosen_first"] = NOBODY
    tables["max_turns"] = NO_LIMIT
    return tables


class OwnsArrays:
    """A mixin that copies an object's arrays when it is unpickled, so that it may write to them.

    Pickle's protocol 5, joblib and Ray hand over memory that is shared or read-only, and compiled
    code writes to the fields of a record without looking.
    """

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            vars(self)[name] = np.array(value) if isinstance(value, np.ndarray) else value
