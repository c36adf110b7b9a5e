"""Dull stretches: turns that need no thought, and games in which everybody is blocked."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..layout import (
    AMONG_RIVALS,
    DISCARD,
    DRAW,
    HAND_SIZE,
    HELD,
    MAX_PLAYERS,
    MAX_REACH,
    SHOWN,
    Masks,
    Observations,
    rank_rows,
)
from ..model.move import Decision, Kind, SeenMove
from ..model.positions import sure_moves, table_sizes
from ..model.scene import Scene
from .records import PERSON

MOVES_IN_A_ROUND = MAX_PLAYERS * (1 + MAX_REACH)  # at most
DANGER = 0.1  # A card is not thrown back if it is this likely to be a rival's fourth.


class Blocked(NamedTuple):
    seat: int
    rank: int
    copies: int


def has_news(moves: Sequence[SeenMove]) -> bool:
    """Whether a rival has picked up, or the pile been reshuffled, since the person last took."""
    since = itertools.takewhile(lambda m: m.seat != PERSON or m.kind is Kind.DISCARD, moves[::-1])
    return any(move.reshuffled or move.kind is Kind.PICK_UP for move in since)


def routine_move(
    scene: Scene,
    moves: Sequence[SeenMove],
    observation: Observations,
    mask: Masks,
    hands: NDArray[np.float64],
) -> Decision | None:
    """A card is useless if it does nothing for the hand, and no rival seems to want it.

    ``hands`` is the coach's reading of the rivals' hands.
    """
    rows = rank_rows(observation)
    held, with_rivals = rows[:, HELD].copy(), rows[:, [AMONG_RIVALS, *SHOWN[1:]]].any(axis=1)
    decision: Decision = DRAW
    action, cards = DRAW, scene.within_reach
    if scene.discards_owed:
        if moves[-1].kind is not Kind.DRAW:
            return None
        [decision] = cards = moves[-1].cards
        action = DISCARD + cards[0].rank
        held[cards[0].rank] -= 1
    # Beside three of a kind, there is no room for a pair.
    wanted = held >= (HAND_SIZE - 1 if held.max() == HAND_SIZE - 1 else 1)
    if scene.discards_owed:
        wanted |= with_rivals | (hands[:, :, HAND_SIZE - 1].sum(axis=0) >= DANGER)
    loses = sure_moves(observation[None], mask[None])[1][0, action]
    completes = len(cards) > 1 and sure_moves(observation[None], mask[None])[0].any()
    return None if loses or completes or any(wanted[card.rank] for card in cards) else decision


def blocked_ranks(observation: Observations) -> list[Blocked]:
    """Each seat's best group, if every such group is known to lack a card that another holds."""
    players = int(table_sizes(observation[None])[0])
    known = rank_rows(observation)[:, [HELD, *SHOWN[1:players]]].astype(int).T
    blocked = []
    for seat, hand in enumerate(known):
        best = np.flatnonzero(hand == hand.max())
        is_clear = hand.max() == HAND_SIZE - 1 or (hand.max() > 1 and hand.sum() == HAND_SIZE)
        if not (is_clear and (known.sum(axis=0) > hand)[best].all()):
            return []
        blocked.append(Blocked(seat, int(best[0]), int(hand.max())))
    return blocked
