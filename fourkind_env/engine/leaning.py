"""Bending a sampled game toward the hands that its rivals are likelier to hold."""

import numpy as np
from numpy.typing import NDArray

from ..layout import HAND_SIZE
from ..support.compiling import compiled, inlined
from .rng import below, next_bits
from .table import Table
from .tally import copies, only, rank_of, tally_of

_SWAPS = 200  # for each rival: several times what it takes to gather three of a kind
_UNIT = 2.0**-64


@compiled
def lean(table: Table, hunches: NDArray[np.float64]) -> None:
    """Swap hidden cards by Metropolis' rule. Seat 0 can tell no difference.

    ``hunches[rival, rank, copies]`` is added to the log-odds of a deal in which that is so.
    """
    rivals, rng = table.num_players - 1, table.deal_rng
    for _ in range(_SWAPS * rivals):
        seat, place = 1 + below(rng, rivals), below(rng, HAND_SIZE)
        other = 1 + below(rng, rivals)  # The seat itself stands for the draw pile.
        source = (
            table.draw_pile[table.draw_front :] if other == seat else table.hands[other, :HAND_SIZE]
        )
        if not len(source):
            continue
        at = below(rng, len(source))
        given, taken = int(table.hands[seat, place]), int(source[at])
        both = only(given) | only(taken)
        if (both & table.shown) or (other == seat and (both & table.traced)):
            continue
        gain = _gain(table, hunches, seat, given, taken)
        if other != seat:
            gain += _gain(table, hunches, other, taken, given)
        if gain >= 0 or next_bits(rng) * _UNIT < np.exp(gain):
            table.hands[seat, place], source[at] = taken, given
            table.held[seat] ^= both
            if other != seat:
                table.held[other] ^= both


@inlined
def _gain(table: Table, hunches: NDArray[np.float64], seat: int, given: int, taken: int) -> float:
    """What giving one card for another adds to a hand's log-odds."""
    lost, won, hand = rank_of(given), rank_of(taken), tally_of(table.held[seat])
    fewer, more, odds = copies(hand, lost) - 1, copies(hand, won) + 1, hunches[seat - 1]
    if lost == won:
        return 0.0
    if more == HAND_SIZE:
        return -np.inf
    return float(odds[lost, fewer] - odds[lost, fewer + 1] + odds[won, more] - odds[won, more - 1])
