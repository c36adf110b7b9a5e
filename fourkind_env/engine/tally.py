"""Sets of cards and counts of ranks, each packed into one integer with four bits for a rank.

A *card set* has a bit for each card. A *tally* has a count for each rank, so tallies add and
subtract like numbers. A *rank set* is a tally of zeros and ones.
"""

from ..layout import NUM_RANKS, NUM_SUITS
from .compiling import inlined
from .rng import Rng, random_below

ALL_RANKS = int("1" * NUM_RANKS, 16)
WHOLE_DECK = NUM_SUITS * ALL_RANKS
_EVEN_RANKS = int("01" * (NUM_RANKS // 2 + 1), 16)


@inlined
def rank_of(card: int) -> int:
    return card >> 2


@inlined
def card_set_of(card: int) -> int:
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
def tally_of_rank(rank: int) -> int:
    """The tally of one card."""
    return 1 << (4 * rank)


@inlined
def copies(tally: int, rank: int) -> int:
    """The count of one rank."""
    return (tally >> (4 * rank)) & 0b1111


@inlined
def ranks_with(tally: int, at_least: int) -> int:
    """The rank set of those with so many copies or more: their counts carry into the top bit."""
    return ((tally + (8 - at_least) * ALL_RANKS) >> 3) & ALL_RANKS


@inlined
def ranks_over_one(tally: int) -> int:
    """The rank set of counts over 1. Unlike ``ranks_with``, it takes counts up to 15."""
    return ((tally >> 1) | (tally >> 2) | (tally >> 3)) & ALL_RANKS


@inlined
def ranks_above(tally: int, limit: int) -> int:
    """The rank set of counts above a limit, up to 15. Each count gets a byte to carry into."""
    to_carry = (15 - limit) * _EVEN_RANKS
    even = (tally & (0b1111 * _EVEN_RANKS)) + to_carry
    odd = ((tally >> 4) & (0b1111 * _EVEN_RANKS)) + to_carry
    return ((even >> 4) & _EVEN_RANKS) | (odd & (_EVEN_RANKS << 4))


@inlined
def num_ranks(ranks: int) -> int:
    """How many ranks a rank set has: multiplying sums them all into the highest place."""
    return copies(ranks * ALL_RANKS, NUM_RANKS - 1)


@inlined
def num_cards(tally: int) -> int:
    """How many cards a tally has, for counts up to 7."""
    ones, twos, fours = tally & ALL_RANKS, (tally >> 1) & ALL_RANKS, (tally >> 2) & ALL_RANKS
    return num_ranks(ones) + 2 * num_ranks(twos) + 4 * num_ranks(fours)


@inlined
def contains(tally: int, part: int) -> bool:
    """Whether no count of the part is the larger, for counts up to 7."""
    return (((tally + 8 * ALL_RANKS - part) >> 3) & ALL_RANKS) == ALL_RANKS


@inlined
def lowest_rank(ranks: int) -> int:
    """The lowest member of a rank set."""
    return num_ranks(((ranks & -ranks) - 1) & ALL_RANKS)


@inlined
def without_lowest(ranks: int) -> int:
    return ranks & (ranks - 1)


@inlined
def random_rank(rng: Rng, ranks: int) -> int:
    """A random member of a rank set."""
    for _ in range(random_below(rng, num_ranks(ranks))):
        ranks = without_lowest(ranks)
    return lowest_rank(ranks)
