"""The family of hand-written players behind ``style:N``. No member's moves may ever change."""

from typing import NamedTuple

import numpy as np

from ..layout import DISCARD, DRAW, HAND_SIZE, MAX_REACH, RECENCY_STEPS
from ..support.compiling import inlined
from .counting import Cards, Weights, best_take, cheapest_ranks
from .knowledge import Knowledge, SeatHistory
from .rng import Rng, nth_bits, uniform
from .tally import ALL_RANKS, random_rank, ranks_above, ranks_with

NUM_MEMBERS = 2**32
ANY_MEMBER = -1  # in place of a member: one is to be drawn for each seat and game
NUM_DRAWN_MEMBERS = 1_000_000  # Those are the first so many.
NEVER_FORGETS = 0


class Style(NamedTuple):
    """One member's numbers. Chances and factors are in per cent."""

    picks_new_rank: int  # the chance of picking up the top card where it would otherwise draw
    picks_pair: int  # of making a pick-up that it wants, if that gives no more than pairs
    picks_triple: int  # of making one that gives three of a kind
    pair_worth: int  # beside 1 for a single card, and 30 for three of a kind
    buried_factor: int  # on a rank's worth, for each copy in the discard pile
    rival_factor: int  # for each copy known to be in a rival's hand
    blocking: int  # of ``blocker``'s bonus for keeping what a rival collects
    caution: int  # of a point, for keeping a rank that the next player has never refused
    memory: int  # the turns for which it remembers a pick-up
    blunders: int  # the chance of discarding a rank at random


# Each of a member's numbers is one of sixteen, chosen by four bits of the member's hash.
_CHOICES = np.array(
    [
        [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 5, 5, 10, 20],
        [100, 100, 100, 100, 100, 100, 100, 100, 90, 75, 75, 50, 50, 25, 10, 0],
        [100, 100, 100, 100, 100, 100, 100, 100, 100, 100, 100, 100, 90, 75, 75, 50],
        [3, 3, 4, 4, 5, 5, 6, 6, 6, 8, 8, 10, 10, 12, 12, 14],
        [10, 10, 20, 20, 30, 30, 30, 30, 50, 50, 70, 70, 100, 100, 100, 100],
        [10, 10, 25, 25, 25, 25, 40, 40, 60, 60, 80, 100, 100, 100, 100, 100],
        [0, 0, 0, 0, 0, 5, 10, 25, 50, 50, 100, 100, 100, 100, 200, 200],
        [0, 0, 0, 0, 0, 0, 0, 0, 0, 20, 20, 50, 50, 100, 100, 200],
        [0, 0, 0, 0, 0, 0, 0, 0, 2, 3, 4, 5, 6, 8, 10, 13],
        [0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 2, 2, 3, 5, 8],
    ]
)
_FAMILY_SEED = np.uint64(0x5354594C45)


@inlined
def style_of(member: int) -> Style:
    bits = int(np.int64(nth_bits(_FAMILY_SEED, member) >> np.uint64(1)))
    return Style(
        _number(bits, 0),
        _number(bits, 1),
        _number(bits, 2),
        _number(bits, 3),
        _number(bits, 4),
        _number(bits, 5),
        _number(bits, 6),
        _number(bits, 7),
        _number(bits, 8),
        _number(bits, 9),
    )


@inlined
def _number(bits: int, field: int) -> int:
    return int(_CHOICES[field, (bits >> (4 * field)) & 0b1111])


@inlined
def choose(member: int, known: Knowledge, rng: Rng) -> int:
    """The action that a member takes."""
    style = style_of(member)
    cards = _remembered_cards(known, style.memory)
    weights = Weights(
        float(style.pair_worth),
        style.buried_factor,
        style.rival_factor,
        style.blocking * 0.01,
        style.caution * 0.01,
    )
    roll = 100 * uniform(rng)
    if known.owed:
        if roll < style.blunders and not ranks_with(known.held, HAND_SIZE):
            ranks = ranks_with(known.held, 1)
        else:
            ranks = cheapest_ranks(cards, weights, known.held, known.discarded)
        return DISCARD + random_rank(rng, ranks)

    action = best_take(cards, weights)
    if action == DRAW:
        return DRAW + 1 if roll < style.picks_new_rank and known.pile[0] else DRAW
    hand = known.held
    for depth in range(MAX_REACH):
        hand += known.pile[depth] if depth < action else 0
    makes_triple = ranks_with(hand, 3) & ~ranks_with(known.held, 3)
    chance = style.picks_triple if makes_triple else style.picks_pair
    return action if roll < chance or ranks_with(hand, HAND_SIZE) else DRAW


@inlined
def _remembered_cards(known: Knowledge, memory: int) -> Cards:
    """What a member goes by. One that forgets knows rivals' cards only from their last pick-ups."""
    _, first, second, third = known.seats
    shown = first.shown, second.shown, third.shown
    among_rivals = known.among_rivals
    if memory != NEVER_FORGETS:
        shown = _lately(first, memory), _lately(second, memory), _lately(third, memory)
        among_rivals = 0
    unrefused = ALL_RANKS - ranks_above(first.thrown | first.passed, 0)
    return Cards(known.held, known.pile, known.discarded, among_rivals, shown, unrefused)


@inlined
def _lately(rival: SeatHistory, turns: int) -> int:
    """A rival's known cards, of the ranks that it has picked up in its last so many turns."""
    return rival.shown & (0b1111 * ranks_above(rival.picked, RECENCY_STEPS - turns))
