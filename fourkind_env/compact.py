"""The compact view of ``FourKindCompact-v0``, as a function of ``FourKind-v0``'s.

Ranks' names mean nothing in this game, and a plain network spends its training finding that out.
This view sorts the ranks by what is known of them and keeps those that a move can touch, and a
discard names a slot. docs/compact.md has the index of every feature.
"""

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from .engine import compact, kernels
from .engine.simd import LANES
from .game import checked_players
from .layout import NUM_RANKS, Actions, Masks, Observations
from .observations import checked_batch, refuse_impossible_row, table_sizes
from .support.errors import InputError

__all__ = ["action_space", "encode", "observation_space"]


def encode(
    observations: ArrayLike, masks: ArrayLike, num_players: int | None = None
) -> tuple[Observations, Masks, Actions]:
    """The features, masks and meanings of actions for a batch of ``FourKind-v0``'s positions.

    ``actions[i, a]`` is the ``FourKind-v0`` action that compact action ``a`` means in position
    ``i``. The view is that of the positions' table size, unless ``num_players`` asks for another:
    a larger table's has room for everything, and a smaller one's leaves out what does not fit.
    """
    observations, masks = checked_batch(observations, masks)
    if num_players is None:
        sizes = table_sizes(observations)
        num_players = int(sizes[0]) if len(sizes) else 2
        if (sizes != num_players).any():
            raise InputError("these positions are from tables of several sizes: pass num_players")
    seats = checked_players(num_players)
    num_features, num_actions = shape(seats)
    encoded = (
        np.empty((len(masks), num_features), dtype=np.float32),
        np.empty((len(masks), num_actions), dtype=np.int8),
        np.empty((len(masks), num_actions), dtype=np.int64),
    )
    refuse_impossible_row(kernels.encode_compact(observations, masks, seats, *encoded))
    return encoded


def shape(num_players: int) -> tuple[int, int]:
    """How many features and how many actions the view has."""
    return compact.shape(checked_players(num_players))


def observation_space(num_players: int = 2) -> spaces.Box:
    high = np.ones(shape(num_players)[0], dtype=np.float32)
    high[-3 * LANES - 1 :][:LANES] = (NUM_RANKS - 1) * compact.COUNT_SCALE  # the other ranks
    return spaces.Box(0, high, dtype=np.float32)


def action_space(num_players: int = 2) -> spaces.Discrete[np.int64]:
    return spaces.Discrete(shape(num_players)[1])
