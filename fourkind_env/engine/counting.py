"""Choosing moves by what the cards are worth, as ``counter``, ``blocker`` and the styles do."""

from typing import NamedTuple

import numpy as np

from ..layout import DRAW, MAX_REACH, NUM_SUITS
from ..support.compiling import compiled, inlined
from .tally import copies, lowest_rank, ranks_with, tally_of_rank, without_lowest

# Indexed by a number of copies.
WORTH = (0.0, 1.0, 0.0, 30.0, 1e6)  # A pair's is among the weights.
BLOCKING_BONUS = (0.0, 4.0, 25.0, 200.0, 200.0)
_POWERS = (np.arange(101) / 100)[:, None] ** np.arange(NUM_SUITS + 1)  # by per cent and exponent

GAIN_TO_PICK_UP = 0.9
ROUNDING = 1e-9


class Weights(NamedTuple):
    """How a player values cards."""

    pair_worth: float
    buried_percent: int  # of a rank's worth that is left for each copy in the discard pile
    rival_percent: int  # the same for each copy known to be in a rival's hand
    blocking: float  # times the bonus for holding a rank that a rival is known to collect
    caution: float  # the bonus for holding a rank that the next player has never refused


class Cards(NamedTuple):
    """What a player goes by, as tallies."""

    held: int
    pile: tuple[int, int, int]
    discarded: int
    among_rivals: int
    shown: tuple[int, int, int]  # by each rival
    unrefused: int  # the rank set that the next player has neither thrown nor passed over


@compiled
def best_take(cards: Cards, weights: Weights) -> int:
    """How many cards to pick up, down to one that matches the hand, or ``DRAW``."""
    action, taken, best_gain = DRAW, 0, GAIN_TO_PICK_UP
    for depth in range(MAX_REACH):
        taken += cards.pile[depth]
        if cards.pile[depth] & ranks_with(cards.held, 1):
            hand, buried = cards.held + taken, cards.discarded - taken
            for _ in range(depth + 1):
                hand -= tally_of_rank(lowest_rank(cheapest_ranks(cards, weights, hand, buried)))
            gain = _hand_worth(cards, weights, hand, buried)
            gain -= _hand_worth(cards, weights, cards.held, buried)
            if gain > best_gain + ROUNDING:
                action, best_gain = depth + 1, gain
    return action


@compiled
def cheapest_ranks(cards: Cards, weights: Weights, hand: int, buried: int) -> int:
    """The ranks of which the hand can best spare a card."""
    cheapest, least = 0, 2 * WORTH[-1]
    ranks = ranks_with(hand, 1)
    while ranks:
        rank, ranks = lowest_rank(ranks), without_lowest(ranks)
        cost = _worth(cards, weights, rank, copies(hand, rank), buried)
        cost -= _worth(cards, weights, rank, copies(hand, rank) - 1, buried)
        if cost < least - ROUNDING:
            cheapest, least = tally_of_rank(rank), cost
        elif cost < least + ROUNDING:
            cheapest += tally_of_rank(rank)
    return cheapest


@compiled
def _hand_worth(cards: Cards, weights: Weights, hand: int, buried: int) -> float:
    total = 0.0
    ranks = ranks_with(hand, 1)
    while ranks:
        rank, ranks = lowest_rank(ranks), without_lowest(ranks)
        total += _worth(cards, weights, rank, copies(hand, rank), buried)
    return total


@inlined
def _worth(cards: Cards, weights: Weights, rank: int, held: int, buried: int) -> float:
    """What holding so many copies of a rank is worth."""
    first, second, third = cards.shown
    with_rivals = copies(cards.among_rivals + first + second + third, rank)
    worth: float = WORTH[held] + (held == 2) * weights.pair_worth
    worth *= _POWERS[weights.buried_percent, copies(buried, rank)]
    worth *= _POWERS[weights.rival_percent, with_rivals]
    collected = max(copies(first, rank), copies(second, rank), copies(third, rank))
    bonus = weights.blocking * BLOCKING_BONUS[collected]
    bonus += weights.caution * copies(cards.unrefused, rank)
    return float(worth + bonus if held else worth)
