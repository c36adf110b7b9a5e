"""The four heuristic opponents. How they play is part of what ``FourKind-v0`` means."""

from typing import NamedTuple

from ..layout import DISCARD, DRAW, HAND_SIZE, MAX_REACH
from ..support.compiling import compiled, inlined
from .knowledge import Knowledge, known_reach
from .rng import Rng, random_below
from .tally import (
    copies,
    lowest_rank,
    num_ranks,
    random_rank,
    ranks_with,
    tally_of_rank,
    without_lowest,
)

HEURISTICS = ("random", "greedy", "counter", "blocker")
RANDOM, GREEDY, COUNTER, BLOCKER = range(len(HEURISTICS))

# For counter and blocker, indexed by a number of copies.
WORTH = (0.0, 1.0, 6.0, 30.0, 1e6)
BURIED_FACTOR = tuple(0.3**buried for buried in range(5))
RIVAL_FACTOR = tuple(0.25**with_rivals for with_rivals in range(5))
BLOCKING_BONUS = (0.0, 4.0, 25.0, 200.0, 200.0)
GAIN_TO_PICK_UP = 0.9
ROUNDING = 1e-9


class Inputs(NamedTuple):
    """The part of a seat's knowledge that a heuristic uses. The rest is never worked out."""

    held: int
    discarded: int
    among_rivals: int
    shown: tuple[int, int, int]  # by each rival
    pile: tuple[int, int, int]
    owed: int


@inlined
def choose(heuristic: int, known: Knowledge, rng: Rng) -> int:
    """The action that a heuristic takes."""
    shown = known.seats[1].shown, known.seats[2].shown, known.seats[3].shown
    inputs = Inputs(known.held, known.discarded, known.among_rivals, shown, known.pile, known.owed)
    if heuristic == GREEDY:
        return _greedy(inputs, rng)
    if heuristic == RANDOM:
        return _random(inputs, known_reach(known), rng)
    return _counting(inputs, heuristic == BLOCKER, rng)


@compiled
def _random(inputs: Inputs, reach: int, rng: Rng) -> int:
    if inputs.owed:
        return DISCARD + random_rank(rng, ranks_with(inputs.held, 1))
    return random_below(rng, 1 + reach)


@inlined
def _greedy(inputs: Inputs, rng: Rng) -> int:
    if inputs.owed:
        return DISCARD + random_rank(rng, _smallest_groups(inputs.held))
    action, hand, best = DRAW, inputs.held, _best_shape(inputs.held)
    for depth in range(MAX_REACH):
        if not inputs.pile[depth]:
            break
        hand += inputs.pile[depth]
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


@compiled
def _counting(inputs: Inputs, blocks: bool, rng: Rng) -> int:
    """The action of ``counter``, or of ``blocker`` if it ``blocks``."""
    if inputs.owed:
        return DISCARD + random_rank(
            rng, _cheapest_ranks(inputs, blocks, inputs.held, inputs.discarded)
        )
    action, taken, best_gain = DRAW, 0, GAIN_TO_PICK_UP
    for depth in range(MAX_REACH):
        taken += inputs.pile[depth]
        if inputs.pile[depth] & ranks_with(inputs.held, 1):
            hand, buried = inputs.held + taken, inputs.discarded - taken
            for _ in range(depth + 1):
                hand -= tally_of_rank(lowest_rank(_cheapest_ranks(inputs, blocks, hand, buried)))
            gain = _hand_worth(inputs, blocks, hand, buried)
            gain -= _hand_worth(inputs, blocks, inputs.held, buried)
            if gain > best_gain + ROUNDING:
                action, best_gain = depth + 1, gain
    return action


@compiled
def _cheapest_ranks(inputs: Inputs, blocks: bool, hand: int, buried: int) -> int:
    """The ranks of which the hand can best spare a card."""
    cheapest, least = 0, 2 * WORTH[-1]
    ranks = ranks_with(hand, 1)
    while ranks:
        rank, ranks = lowest_rank(ranks), without_lowest(ranks)
        cost = _worth(inputs, blocks, rank, copies(hand, rank), buried)
        cost -= _worth(inputs, blocks, rank, copies(hand, rank) - 1, buried)
        if cost < least - ROUNDING:
            cheapest, least = tally_of_rank(rank), cost
        elif cost < least + ROUNDING:
            cheapest += tally_of_rank(rank)
    return cheapest


@compiled
def _hand_worth(inputs: Inputs, blocks: bool, hand: int, buried: int) -> float:
    total = 0.0
    ranks = ranks_with(hand, 1)
    while ranks:
        rank, ranks = lowest_rank(ranks), without_lowest(ranks)
        total += _worth(inputs, blocks, rank, copies(hand, rank), buried)
    return total


@inlined
def _worth(inputs: Inputs, blocks: bool, rank: int, held: int, buried: int) -> float:
    """What holding so many copies of a rank is worth."""
    first, second, third = inputs.shown
    with_rivals = copies(inputs.among_rivals + first + second + third, rank)
    worth = WORTH[held] * BURIED_FACTOR[copies(buried, rank)] * RIVAL_FACTOR[with_rivals]
    if blocks and held:
        worth += BLOCKING_BONUS[max(copies(first, rank), copies(second, rank), copies(third, rank))]
    return worth
