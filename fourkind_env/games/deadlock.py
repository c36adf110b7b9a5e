"""Telling from public facts that everybody is blocked."""

from typing import NamedTuple

import numpy as np

from ..layout import HAND_SIZE, HELD, SHOWN, Observations, rank_rows
from ..model.positions import table_sizes


class BlockedGroup(NamedTuple):
    """A seat's largest group, which lacks a card that another seat holds."""

    seat: int
    rank: int
    copies: int


def blocked_groups(observation: Observations) -> list[BlockedGroup]:
    """One for each seat if the observer knows that all are blocked, and otherwise none."""
    players = int(table_sizes(observation[None])[0])
    known = rank_rows(observation)[:, [HELD, *SHOWN[1:players]]].astype(int).T
    blocked = []
    for seat, hand in enumerate(known):
        largest = np.flatnonzero(hand == hand.max())
        is_clear = hand.max() == HAND_SIZE - 1 or (hand.max() > 1 and hand.sum() == HAND_SIZE)
        if not (is_clear and (known.sum(axis=0) > hand)[largest].all()):
            return []
        blocked.append(BlockedGroup(seat, int(largest[0]), int(hand.max())))
    return blocked
