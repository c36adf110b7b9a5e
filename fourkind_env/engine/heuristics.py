"""The hand-written players. Their moves are part of ``FourKind-v0``, and never change."""

from typing import NamedTuple

import numpy as np

from ..layout import DISCARD, DRAW, HAND_SIZE, MAX_REACH, NUM_SUITS
from .compiling import compiled, expanded, inlined
from .knowledge import Knowledge, known_reach, lately
from .rng import Rng, nth_bits, random_below, uniform
from .tally import (
    ALL_RANKS,
    copies,
    lowest_rank,
    num_ranks,
    random_rank,
    ranks_above,
    ranks_with,
    tally_of_rank,
    without_lowest,
)

# Choosing moves by what the cards are worth, as `counter`, `blocker` and the styles do.


# Indexed by a number of copies.
WORTH = (0.0, 1.0, 0.0, 30.0, 1e6)  # A pair's is among the weights.
BLOCKING_BONUS = (0.0, 4.0, 25.0, 200.0, 200.0)
_POWERS = (np.arange(101) / 100)[:, None] ** np.arange(NUM_SUITS + 1)  # by per cent and exponent

GAIN_TO_PICK_UP = 0.9
ROUNDING = 1e-9


class Weights(NamedTuple):
    """How a player values cards."""

    pair_worth: float
    buried_factor: int  # per cent of a rank's worth that is left for each copy in the discard pile
    rival_factor: int  # the same for each copy known to be in a rival's hand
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
    worth *= _POWERS[weights.buried_factor, copies(buried, rank)]
    worth *= _POWERS[weights.rival_factor, with_rivals]
    collected = max(copies(first, rank), copies(second, rank), copies(third, rank))
    bonus = weights.blocking * BLOCKING_BONUS[collected]
    bonus += weights.caution * copies(cards.unrefused, rank)
    return float(worth + bonus if held else worth)


# The family of players behind `style:N`.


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
def style_action(member: int, known: Knowledge, rng: Rng) -> int:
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
        shown = (
            lately(first, memory).shown,
            lately(second, memory).shown,
            lately(third, memory).shown,
        )
        among_rivals = 0
    unrefused = ALL_RANKS - ranks_above(first.thrown | first.passed, 0)
    return Cards(known.held, known.pile, known.discarded, among_rivals, shown, unrefused)


# The four heuristics.


HEURISTICS = ("random", "greedy", "counter", "blocker")
RANDOM, GREEDY, COUNTER, BLOCKER = range(len(HEURISTICS))
STYLE = len(HEURISTICS)  # any member of the family of styles

_PAIR_WORTH, _BURIED_PERCENT, _RIVAL_PERCENT = 6.0, 30, 25  # for counter and blocker


@expanded
def choose(heuristic: int, member: int, known: Knowledge, rng: Rng) -> int:
    """The action that a heuristic takes. ``member`` matters only for ``STYLE``."""
    if heuristic == GREEDY:
        return _greedy(known, rng)
    if heuristic == RANDOM:
        return _random(known, rng)
    if heuristic == STYLE:
        return style_action(member, known, rng)
    return _counting(known, heuristic == BLOCKER, rng)


@inlined
def _random(known: Knowledge, rng: Rng) -> int:
    if known.owed:
        return DISCARD + random_rank(rng, ranks_with(known.held, 1))
    return random_below(rng, 1 + known_reach(known))


@inlined
def _counting(known: Knowledge, blocks: bool, rng: Rng) -> int:
    """The action of ``counter``, or of ``blocker`` if it ``blocks``."""
    shown = known.seats[1].shown, known.seats[2].shown, known.seats[3].shown
    cards = Cards(known.held, known.pile, known.discarded, known.among_rivals, shown, 0)
    weights = Weights(_PAIR_WORTH, _BURIED_PERCENT, _RIVAL_PERCENT, 1.0 if blocks else 0.0, 0.0)
    if known.owed:
        ranks = cheapest_ranks(cards, weights, known.held, known.discarded)
        return DISCARD + random_rank(rng, ranks)
    return best_take(cards, weights)


@inlined
def _greedy(known: Knowledge, rng: Rng) -> int:
    if known.owed:
        return DISCARD + random_rank(rng, _smallest_groups(known.held))
    action, hand, best = DRAW, known.held, _best_shape(known.held)
    for depth in range(MAX_REACH):
        if not known.pile[depth]:
            break
        hand += known.pile[depth]
        if _best_shape(hand) > best:
            action, best = depth + 1, _best_shape(hand)
    return action


@inlined
def _best_shape(hand: int) -> int:
    """The best four cards, from 0 for 1+1+1+1 through 2+1+1, 2+2 and 3+1 to 4 for a win."""
    if ranks_with(hand, 4):
        return 4
    return 3 if ranks_with(hand, 3) else min(2, num_ranks(ranks_with(hand, 2)))


@inlined
def _smallest_groups(hand: int) -> int:
    for group in range(1, HAND_SIZE):
        ranks = ranks_with(hand, group) - ranks_with(hand, group + 1)
        if ranks:
            return ranks
    return ranks_with(hand, HAND_SIZE)
