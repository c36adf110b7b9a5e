"""Sets of cards and counts of ranks, each packed into one integer with four bits for a rank.

A *card set* has a bit for each card. A *tally* has a count for each rank, so tallies add and
subtract like numbers. A *rank set* is a tally of zeros and ones.
"""

from ..layout import NUM_RANKS, NUM_SUITS
from ..support.compiling import inlined
from .rng import Rng, below

ALL_RANKS = int("1" * NUM_RANKS, 16)
WHOLE_DECK = NUM_SUITS * ALL_RANKS


@inlined
def rank_of(card: int) -> int:
    return card >> 2


@inlined
def only(card: int) -> int:
    """The card set of one card."""
    return 1 << card


@inlined
def all_four(rank: int) -> int:
    """The card set of a rank's four cards."""
    return 0b1111 << (4 * rank)


@inlined
def tally_of(cards: int) -> int:
    """How many cards of each rank a card set has."""
    by_colour = cards - ((cards >> 1) & (0b0101 * ALL_RANKS))
    return (by_colour & (0b0011 * ALL_RANKS)) + ((by_colour >> 2) & (0b0011 * ALL_RANKS))


@inlined
def one(rank: int) -> int:
    """The tally of one card."""
    return 1 << (4 * rank)


@inlined
def copies(tally: int, rank: int) -> int:
    return (tally >> (4 * rank)) & 0b1111


@inlined
def ranks_with(tally: int, at_least: int) -> int:
    """The rank set of those with so many copies or more: their counts carry into the top bit."""
    return ((tally + (8 - at_least) * ALL_RANKS) >> 3) & ALL_RANKS


@inlined
def ranks_over_one(tally: int) -> int:
    """As ``ranks_with(tally, 2)``, but for counts up to 15, which would carry too far there."""
    return ((tally >> 1) | (tally >> 2) | (tally >> 3)) & ALL_RANKS


@inlined
def size(ranks: int) -> int:
    """How many ranks a rank set has: multiplying sums them all into the highest place."""
    return copies(ranks * ALL_RANKS, NUM_RANKS - 1)


@inlined
def count(tally: int) -> int:
    """How many cards a tally has, for counts up to 7."""
    ones, twos, fours = tally & ALL_RANKS, (tally >> 1) & ALL_RANKS, (tally >> 2) & ALL_RANKS
    return size(ones) + 2 * size(twos) + 4 * size(fours)


@inlined
def contains(tally: int, part: int) -> bool:
    """Whether no count of the part is the larger, for counts up to 7."""
    return (((tally + 8 * ALL_RANKS - part) >> 3) & ALL_RANKS) == ALL_RANKS


@inlined
def lowest(ranks: int) -> int:
    return size(((ranks & -ranks) - 1) & ALL_RANKS)


@inlined
def without_lowest(ranks: int) -> int:
    return ranks & (ranks - 1)


@inlined
def any_of(rng: Rng, ranks: int) -> int:
    """A random member of a rank set."""
    for _ in range(below(rng, size(ranks))):
        ranks = without_lowest(ranks)
    return lowest(ranks)
