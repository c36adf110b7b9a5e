"""The opponents that play inside the engine. Their moves are part of what ``FourKind-v0`` means."""

from ..layout import DISCARD, DRAW, HAND_SIZE, MAX_REACH
from ..support.compiling import expanded, inlined
from . import styles
from .counting import Cards, Weights, best_take, cheapest_ranks
from .knowledge import Knowledge, known_reach
from .rng import Rng, random_below
from .tally import num_ranks, random_rank, ranks_with

HEURISTICS = ("random", "greedy", "counter", "blocker")
RANDOM, GREEDY, COUNTER, BLOCKER = range(len(HEURISTICS))
STYLE = len(HEURISTICS)  # any member of the family in styles.py

_PAIR_WORTH, _BURIED_PERCENT, _RIVAL_PERCENT = 6.0, 30, 25  # for counter and blocker


@expanded
def choose(heuristic: int, member: int, known: Knowledge, rng: Rng) -> int:
    """The action that a heuristic takes. ``member`` matters only for ``STYLE``."""
    if heuristic == GREEDY:
        return _greedy(known, rng)
    if heuristic == RANDOM:
        return _random(known, rng)
    if heuristic == STYLE:
        return styles.choose(member, known, rng)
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
