"""The rivals' hidden cards: the exact chance of every deal of them, and sampling one.

A deal's weight is the number of ways to make it, times the odds that are given for each rival
and rank. A *split* is a number of hidden cards for each of three rivals, as the digits of one
number in base 5. Weights multiply rank by rank, so sums over all deals take 13 short steps.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ..layout import HAND_SIZE, MAX_REACH, NUM_RANKS, NUM_SUITS
from ..support.compiling import compiled, inlined
from .knowledge import Knowledge
from .rng import Rng, next_bits
from .tally import copies, num_cards, tally_of_rank

Numbers = NDArray[np.float64]

_BASE = HAND_SIZE + 1
SPLITS = _BASE**MAX_REACH
_FACTORIALS = tuple(float(math.factorial(number)) for number in range(NUM_SUITS + 1))
_UNIT = 2.0**-64


@compiled
def weigh(known: Knowledge, log_odds: Numbers, weights: Numbers, sums: Numbers) -> float:
    """Return the weight of all deals together, which is 0 if none fits.

    ``weights[rank, split]`` gets that of so splitting a rank, and ``sums[rank, split]`` that of all
    the ways in which the ranks from there up can supply so many cards.
    """
    wanted = _hidden_places(known)
    sums[:] = weights[:] = 0
    sums[NUM_RANKS, 0] = 1
    for rank in range(NUM_RANKS - 1, -1, -1):
        for split in range(wanted + 1):
            if _fits_within(split, wanted):
                weights[rank, split] = weight = _weight(known, log_odds, rank, split)
                if weight:
                    _add_shifted(sums[rank], sums[rank + 1], weight, split, wanted)
    return float(sums[0, wanted])


@compiled
def write_chances(
    known: Knowledge, weights: Numbers, sums: Numbers, below: Numbers, out: Numbers
) -> None:
    """Write ``out[rival, rank, copies]`` from what ``weigh`` has filled. ``below`` is scratch."""
    wanted = _hidden_places(known)
    below[:] = 0
    out[:] = 0
    below[0, 0] = 1
    for rank in range(NUM_RANKS):
        for split in range(wanted + 1):
            weight = weights[rank, split]
            if weight:
                _add_shifted(below[rank + 1], below[rank], weight, split, wanted)
                others = _together(below[rank], sums[rank + 1], wanted - split)
                for rival in range(MAX_REACH):
                    held = _shown(known, rival, rank) + _digits(split)[rival]
                    out[rival, rank, held] += weight * others / sums[0, wanted]


@compiled
def sample(known: Knowledge, weights: Numbers, sums: Numbers, rng: Rng) -> tuple[int, int, int]:
    """The tally of each rival's hidden cards."""
    left, first, second, third = _hidden_places(known), 0, 0, 0
    for rank in range(NUM_RANKS):
        threshold, chosen = next_bits(rng) * _UNIT * sums[rank, left], 0
        for split in range(left + 1):
            if weights[rank, split] and _fits_within(split, left) and sums[rank + 1, left - split]:
                threshold -= weights[rank, split] * sums[rank + 1, left - split]
                chosen = split
                if threshold < 0:
                    break
        a, b, c = _digits(chosen)
        first, second, third = (
            first + a * tally_of_rank(rank),
            second + b * tally_of_rank(rank),
            third + c * tally_of_rank(rank),
        )
        left -= chosen
    return first, second, third


@inlined
def _digits(split: int) -> tuple[int, int, int]:
    return split % _BASE, split // _BASE % _BASE, split // _BASE**2


@inlined
def _fits_within(split: int, scratch: int) -> bool:
    (a, b, c), (first, second, third) = _digits(split), _digits(scratch)
    return a <= first and b <= second and c <= third


@inlined
def _shown(known: Knowledge, rival: int, rank: int) -> int:
    return copies(known.seats[rival + 1].shown, rank)


@compiled
def _hidden_places(known: Knowledge) -> int:
    split = 0
    for seat in range(known.players - 1, 0, -1):
        split = _BASE * split + HAND_SIZE - num_cards(known.seats[seat].shown)
    return split


@compiled
def _weight(known: Knowledge, log_odds: Numbers, rank: int, split: int) -> float:
    """The weight of one split of a rank. Its traced copies are all in the split."""
    hidden, unseen = _digits(split), copies(known.unaccounted, rank)
    total = hidden[0] + hidden[1] + hidden[2]
    drawn = total - copies(known.among_rivals, rank)
    if not 0 <= drawn <= unseen:
        return 0.0
    ways = _FACTORIALS[unseen] / _FACTORIALS[drawn] / _FACTORIALS[unseen - drawn]
    ways, total_log_odds = ways * _FACTORIALS[total], 0.0
    for rival in range(known.players - 1):
        held = _shown(known, rival, rank) + hidden[rival]
        if held >= HAND_SIZE:  # That rival would have won.
            return 0.0
        ways, total_log_odds = (
            ways / _FACTORIALS[hidden[rival]],
            total_log_odds + log_odds[rival, rank, held],
        )
    return float(ways * np.exp(total_log_odds))


@inlined
def _add_shifted(out: Numbers, sums: Numbers, weight: float, split: int, wanted: int) -> None:
    first, second, third = _digits(wanted - split)
    for c in range(third + 1):
        for b in range(second + 1):
            start = (c * _BASE + b) * _BASE
            for rest in range(start, start + first + 1):
                out[rest + split] += weight * sums[rest]


@inlined
def _together(below: Numbers, above: Numbers, wanted: int) -> float:
    """The weight of the ways in which lower and higher ranks supply so many cards between them."""
    (first, second, third), total = _digits(wanted), 0.0
    for c in range(third + 1):
        for b in range(second + 1):
            start = (c * _BASE + b) * _BASE
            for part in range(start, start + first + 1):
                total += below[part] * above[wanted - part]
    return total
