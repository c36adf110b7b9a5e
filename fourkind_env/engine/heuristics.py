"""The four heuristic opponents. How they play is part of what ``FourKind-v0`` means."""

from typing import NamedTuple

from ..layout import DISCARD, DRAW, HAND_SIZE, MAX_REACH
from ..support.compiling import compiled, inlined
from .knowledge import Knowledge, known_reach
from .rng import Rng, below
from .tally import any_of, copies, lowest, one, ranks_with, size, without_lowest

HEURISTICS = ("random", "greedy", "counter", "blocker")
RANDOM, GREEDY, COUNTER, BLOCKER = range(len(HEURISTICS))

# For counter and blocker, indexed by a number of copies.
WORTH = (0.0, 1.0, 6.0, 30.0, 1e6)
BURIED_FACTOR = tuple(0.3**buried for buried in range(5))
RIVAL_FACTOR = tuple(0.25**with_rivals for with_rivals in range(5))
BLOCKING_BONUS = (0.0, 4.0, 25.0, 200.0, 200.0)
GAIN_TO_PICK_UP = 0.9
ROUNDING = 1e-9


class View(NamedTuple):
    """The part of its knowledge that a heuristic uses. The rest is then never worked out."""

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
    view = View(known.held, known.discarded, known.among_rivals, shown, known.pile, known.owed)
    if heuristic == GREEDY:
        return _greedy(view, rng)
    if heuristic == RANDOM:
        return _random(view, known_reach(known), rng)
    return _counting(view, heuristic == BLOCKER, rng)


@compiled
def _random(view: View, reach: int, rng: Rng) -> int:
    if view.owed:
        return DISCARD + any_of(rng, ranks_with(view.held, 1))
    return below(rng, 1 + reach)


@inlined
def _greedy(view: View, rng: Rng) -> int:
    if view.owed:
        return DISCARD + any_of(rng, _smallest_groups(view.held))
    action, hand, best = DRAW, view.held, _best_shape(view.held)
    for depth in range(MAX_REACH):
        if not view.pile[depth]:
            break
        hand += view.pile[depth]
        if _best_shape(hand) > best:
            action, best = depth + 1, _best_shape(hand)
    return action


@inlined
def _best_shape(hand: int) -> int:
    """The best four cards, from 0 for 1+1+1+1 through 2+1+1, 2+2 and 3+1 to 4 for a win."""
    if ranks_with(hand, 4):
        return 4
    return 3 if ranks_with(hand, 3) else min(2, size(ranks_with(hand, 2)))


@inlined
def _smallest_groups(hand: int) -> int:
    for group in range(1, HAND_SIZE):
        ranks = ranks_with(hand, group) - ranks_with(hand, group + 1)
        if ranks:
            return ranks
    return ranks_with(hand, HAND_SIZE)


@compiled
def _counting(view: View, blocks: bool, rng: Rng) -> int:
    if view.owed:
        return DISCARD + any_of(rng, _cheapest_ranks(view, blocks, view.held, view.discarded))
    action, taken, best_gain = DRAW, 0, GAIN_TO_PICK_UP
    for depth in range(MAX_REACH):
        taken += view.pile[depth]
        if view.pile[depth] & ranks_with(view.held, 1):
            hand, buried = view.held + taken, view.discarded - taken
            for _ in range(depth + 1):
                hand -= one(lowest(_cheapest_ranks(view, blocks, hand, buried)))
            gain = _hand_worth(view, blocks, hand, buried)
            gain -= _hand_worth(view, blocks, view.held, buried)
            if gain > best_gain + ROUNDING:
                action, best_gain = depth + 1, gain
    return action


@compiled
def _cheapest_ranks(view: View, blocks: bool, hand: int, buried: int) -> int:
    """The ranks of which the hand can best spare a card."""
    cheapest, least = 0, 2 * WORTH[-1]
    ranks = ranks_with(hand, 1)
    while ranks:
        rank, ranks = lowest(ranks), without_lowest(ranks)
        cost = _worth(view, blocks, rank, copies(hand, rank), buried)
        cost -= _worth(view, blocks, rank, copies(hand, rank) - 1, buried)
        if cost < least - ROUNDING:
            cheapest, least = one(rank), cost
        elif cost < least + ROUNDING:
            cheapest += one(rank)
    return cheapest


@compiled
def _hand_worth(view: View, blocks: bool, hand: int, buried: int) -> float:
    total = 0.0
    ranks = ranks_with(hand, 1)
    while ranks:
        rank, ranks = lowest(ranks), without_lowest(ranks)
        total += _worth(view, blocks, rank, copies(hand, rank), buried)
    return total


@inlined
def _worth(view: View, blocks: bool, rank: int, held: int, buried: int) -> float:
    """What holding so many copies of a rank is worth."""
    first, second, third = view.shown
    with_rivals = copies(view.among_rivals + first + second + third, rank)
    worth = WORTH[held] * BURIED_FACTOR[copies(buried, rank)] * RIVAL_FACTOR[with_rivals]
    if blocks and held:
        worth += BLOCKING_BONUS[max(copies(first, rank), copies(second, rank), copies(third, rank))]
    return worth
