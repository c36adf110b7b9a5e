"""The compact view: a slot for each rank that matters, in an order that ignores the ranks' names.

A view is made for a number of seats, which is the table's unless a network plays at another table
than it was trained for. docs/compact.md lists every feature. All of this is ``FourKindCompact-v0``.

Flags are worked out for all ranks at once, four to a tally, and a slot takes its rank's part.
"""

from typing import NamedTuple

from ..layout import DISCARD, DRAW, HAND_SIZE, MAX_DRAW_PILE, MAX_REACH, Observations
from .compiling import also_compiled, expanded, inlined
from .knowledge import Knowledge, SeatHistory
from .simd import LANES, write_fields
from .tally import ALL_RANKS, copies, lowest_rank, num_ranks, ranks_with, without_lowest

# The seats that a compact view is for. None stands for FourKind-v0's view, and numba then compiles
# the compact one's branches away.
CompactSeats = int | None

KNOWN_RANK_SLOTS = 2  # of each rival's known cards
COUNT_SCALE = 1 / 8
DRAW_PILE_STEPS = (0, 1, 2, 4, 8, 16, 24, 36)

# A sort key has the rank in its lowest bits, then the slot's flags, then what decides the order.
_FLAGS_AT, _ORDER_AT = 4, 44
_FLAGS = (1 << (_ORDER_AT - _FLAGS_AT)) - 1
_EMPTY = 1 << 62
_NO_KEYS = (_EMPTY,) * (HAND_SIZE + MAX_REACH)


@also_compiled
def shape(seats: int) -> tuple[int, int]:
    """How many features and how many actions the view has."""
    rivals, hand = seats - 1, HAND_SIZE + max(1, seats - 1)
    flags = (hand + rivals) * (2 + rivals) + KNOWN_RANK_SLOTS * rivals + 2
    return LANES * (flags + 1) + 1, seats + hand


class _Flags(NamedTuple):
    """For each rank, four flags in each of these tallies."""

    held: int
    missing: int
    in_pile: int
    exposed: int
    rivals: tuple[tuple[int, int], tuple[int, int], tuple[int, int]]  # wants, and refuses


@expanded
def write_compact(known: Knowledge, seats: int, out: Observations) -> int:
    """Fill ``out``, and return the ranks of the hand's slots, four bits each."""
    if seats == known.players == 2:  # As a constant, it lets the compiler drop half the work.
        return _write_view(_for_two(known), 2, out)
    return _write_view(known, seats, out)


@inlined
def _for_two(known: Knowledge) -> Knowledge:
    """The knowledge, with constants for the seats and cards that a table of two lacks."""
    nobody = SeatHistory(0, 0, 0, 0)
    return Knowledge(
        known.held,
        (known.pile[0], 0, 0),
        known.discarded,
        known.unaccounted,
        known.among_rivals,
        known.traced,
        (known.seats[0], known.seats[1], nobody, nobody),
        2,
        known.owed,
        known.draw_pile_size,
        known.reshuffled,
    )


@inlined
def _write_view(known: Knowledge, seats: int, out: Observations) -> int:
    flags, rivals = _flags(known), seats - 1
    slot_size = LANES * (2 + rivals)
    keys = _sorted_hand(known, flags, rivals)
    last, unheld = num_ranks(ranks_with(known.held, 1)) - 1, lowest_rank(_without(known.held))

    # The best rank comes first, and then the others from the worst up.
    at = slot_ranks = 0
    for slot in range(HAND_SIZE + max(1, rivals)):
        key, filled = keys[slot - 1 if slot else last], slot <= last
        _write_slot(out, at, ~key >> _FLAGS_AT if filled else 0, rivals)
        slot_ranks |= (key & 0b1111 if filled else unheld) << (4 * slot)
        at += slot_size
    for depth in range(rivals):
        card = known.pile[depth]
        _write_slot(out, at, _slot(flags, lowest_rank(card), rivals) if card else 0, rivals)
        at += slot_size
    for rival in range(rivals):
        _write_known_ranks(out, at, known, flags, rival)
        at += KNOWN_RANK_SLOTS * LANES

    write_fields(out, at, _other_ranks(known), 4, COUNT_SCALE)
    write_fields(out, at + LANES, _phase(known), 1, 1.0)
    write_fields(out, at + 2 * LANES, _draw_pile_steps(known.draw_pile_size), 1, 1.0)
    out[at + 3 * LANES] = known.draw_pile_size / MAX_DRAW_PILE
    return slot_ranks


@inlined
def meaning(action: int, slot_ranks: int, seats: int) -> int:
    """The action of ``FourKind-v0`` that a compact one stands for. An empty slot's is illegal."""
    return DRAW + action if action < seats else DISCARD + copies(slot_ranks, action - seats)


@inlined
def _flags(known: Knowledge) -> _Flags:
    me, first, second, third = known.seats
    in_reach = known.pile[0] + known.pile[1] + known.pile[2]
    return _Flags(
        _thermometer(known.held, 4),
        _thermometer(known.unaccounted, 3) | (_thermometer(known.among_rivals, 1) << 3),
        _thermometer(known.discarded - in_reach, 2) | (_thermometer(in_reach, 2) << 2),
        _thermometer(me.shown, 3) | (_ever(me.thrown | me.passed) << 3),
        (_of_rival(first), _of_rival(second), _of_rival(third)),
    )


@inlined
def _of_rival(seen: SeatHistory) -> tuple[int, int]:
    lately = _in_eight_turns(seen.thrown | seen.passed)
    just_now = _in_two_turns(seen.thrown) | _in_two_turns(seen.passed)
    return (
        _thermometer(seen.shown, 3) | (_in_eight_turns(seen.picked) << 3),
        _ever(seen.thrown) | (_ever(seen.passed) << 1) | (lately << 2) | (just_now << 3),
    )


@inlined
def _thermometer(tally: int, steps: int) -> int:
    """For each rank: whether it has one copy or more, two or more, and so on."""
    flags = 0
    for step in range(steps):
        flags |= ranks_with(tally, step + 1) << step
    return flags


@inlined
def _ever(recency: int) -> int:
    """The rank set of those that a recency tally has at all."""
    return (recency | (recency >> 1) | (recency >> 2) | (recency >> 3)) & ALL_RANKS


@inlined
def _in_eight_turns(recency: int) -> int:
    return (recency >> 3) & ALL_RANKS


@inlined
def _in_two_turns(recency: int) -> int:
    return (recency >> 1) & (recency >> 2) & (recency >> 3) & ALL_RANKS


@inlined
def _without(tally: int) -> int:
    return ALL_RANKS - ranks_with(tally, 1)


@inlined
def _byte(low: int, high: int, rank: int) -> int:
    return copies(low, rank) | (copies(high, rank) << 4)


@inlined
def _slot(flags: _Flags, rank: int, rivals: int) -> int:
    """A rank's flags, one byte for each group of them."""
    bits = _byte(flags.held, flags.missing, rank) | (_byte(flags.in_pile, flags.exposed, rank) << 8)
    for rival in range(MAX_REACH):
        if rival < rivals:
            wants, refuses = flags.rivals[rival]
            bits |= _byte(wants, refuses, rank) << (8 * (2 + rival))
    return bits


@inlined
def _write_slot(out: Observations, at: int, bits: int, rivals: int) -> None:
    for byte in range(2 + MAX_REACH):
        if byte < 2 + rivals:
            write_fields(out, at + LANES * byte, bits >> (8 * byte), 1, 1.0)


@inlined
def _sorted_hand(known: Knowledge, flags: _Flags, rivals: int) -> tuple[int, ...]:
    """The keys of the ranks held, from the one that is easiest to part with.

    All a slot's flags are in its key, so names decide only between ranks that look the same.
    """
    wanted = known.seats[1].shown + known.seats[2].shown + known.seats[3].shown
    keys, ranks = _NO_KEYS, ranks_with(known.held, 1)
    while ranks:
        rank, ranks = lowest_rank(ranks), without_lowest(ranks)
        order = (copies(known.held, rank) << 8) | _byte(known.unaccounted, wanted, rank)
        # Inverted, the flags put a rank that rivals refuse before one that they may want.
        inverted = ~_slot(flags, rank, rivals) & _FLAGS
        keys = _inserted(keys, (order << _ORDER_AT) | (inverted << _FLAGS_AT) | rank)
    return keys


@inlined
def _inserted(keys: tuple[int, ...], new: int) -> tuple[int, ...]:
    """Seven sorted keys with one more among them, and without the largest."""
    a, b, c, d, e, f, g = keys
    return (
        min(new, a),
        min(max(a, new), b),
        min(max(b, new), c),
        min(max(c, new), d),
        min(max(d, new), e),
        min(max(e, new), f),
        min(max(f, new), g),
    )


@inlined
def _write_known_ranks(
    out: Observations, at: int, known: Knowledge, flags: _Flags, rival: int
) -> None:
    """Write the two ranks of which a rival is known to hold most, and how far they can get."""
    wants, mine = flags.rivals[rival][0], ranks_with(known.held, 1)
    outlook = _thermometer(known.unaccounted, 2) | (mine << 2) | ((flags.in_pile & ALL_RANKS) << 3)
    best = second = 0
    ranks = wants & ALL_RANKS
    while ranks:
        rank, ranks = lowest_rank(ranks), without_lowest(ranks)
        order = ((copies(wants, rank) & 0b111) << 2) | (copies(outlook, rank) & 0b11)
        key = (order << 8) | _byte(wants, outlook, rank)
        best, second = max(best, key), max(second, min(best, key))
    write_fields(out, at, best, 1, 1.0)
    write_fields(out, at + LANES, second, 1, 1.0)


@inlined
def _other_ranks(known: Knowledge) -> int:
    """Eight counts of the ranks not held: by copies unaccounted for, unrefused and then refused."""
    refused = _ever(known.seats[1].thrown | known.seats[1].passed)
    counts, others = 0, _without(known.held)
    for step in range(4):
        ranks = ranks_with(known.unaccounted, step + 1) - ranks_with(known.unaccounted, step + 2)
        ranks &= others
        counts |= (num_ranks(ranks & ~refused) | (num_ranks(ranks & refused) << 16)) << (4 * step)
    return counts


@inlined
def _phase(known: Knowledge) -> int:
    """The discards owed, the reshuffle, and where the draw pile ends if everybody draws."""
    return (
        ((1 << known.owed) - 1)
        | (known.reshuffled << 3)
        | (16 << (known.draw_pile_size % known.players))
    )


@inlined
def _draw_pile_steps(cards: int) -> int:
    flags = 0
    for step in range(LANES):
        flags |= (cards > DRAW_PILE_STEPS[step]) << step
    return flags
