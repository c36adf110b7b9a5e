"""What one seat knows, as the numbers that ``layout`` names."""

from ..layout import (
    DISCARDING,
    DISCARDS_OWED,
    DRAW_PILE,
    HELD,
    MAX_DRAW_PILE,
    MAX_PLAYERS,
    PLAYERS,
    RESHUFFLE_NEAR,
    RESHUFFLED,
    SHOWN,
    TABLE_START,
    Observations,
)
from . import piles, rules
from .columns import LANES, write_columns
from .jit import inlined
from .memory import JUST_NOW
from .table import PASSING, PICKING, THROWING, Table
from .tally import WHOLE_DECK, one, rank_of, tally_of

_AS_COUNTS = (1.0,) * LANES
_AS_TWO_SEATS = (1.0, 1 / JUST_NOW, 1 / JUST_NOW, 1 / JUST_NOW) * 2


@inlined
def observe(table: Table, seat: int, out: Observations) -> None:
    mine = table.held[seat]
    located = mine | table.discarded | table.shown | table.traced
    cards = (
        tally_of(mine),  # HELD
        card_in_reach(table, 0),  # REACH
        card_in_reach(table, 1),
        card_in_reach(table, 2),
        tally_of(table.discarded),  # DISCARDED
        WHOLE_DECK - tally_of(located),  # UNACCOUNTED
        tally_of(table.traced & ~mine),  # AMONG_RIVALS
        tally_of(table.traced & mine),  # TRACED
    )
    write_columns(out, HELD, cards, _AS_COUNTS)
    for steps in range(0, MAX_PLAYERS, 2):
        two_seats = known_of(table, seat, steps) + known_of(table, seat, steps + 1)
        write_columns(out, SHOWN[steps], two_seats, _AS_TWO_SEATS)

    out[TABLE_START + DISCARDING] = table.owed > 0
    out[TABLE_START + DISCARDS_OWED] = table.owed
    out[TABLE_START + DRAW_PILE] = piles.draw_pile_size(table) / MAX_DRAW_PILE
    out[TABLE_START + RESHUFFLE_NEAR] = 1 / (1 + piles.draw_pile_size(table))
    out[TABLE_START + RESHUFFLED] = table.reshuffles > 0
    for size in range(MAX_PLAYERS):
        out[TABLE_START + PLAYERS[size]] = table.num_players == size + 1


@inlined
def card_in_reach(table: Table, depth: int) -> int:
    """The tally of the discard pile's card at this depth, or 0 if that is out of reach."""
    return one(rank_of(piles.peek(table, depth))) if depth < rules.reach(table) else 0


@inlined
def known_of(table: Table, seat: int, steps: int) -> tuple[int, int, int, int]:
    """SHOWN, PICKED, THROWN and PASSED for the player so many seats on, or zeros if none is."""
    if steps >= table.num_players:
        return 0, 0, 0, 0
    player = rules.seat_after(table, seat, steps)
    return (
        tally_of(table.held[player] & table.shown),
        table.recency[player, PICKING],
        table.recency[player, THROWING],
        table.recency[player, PASSING],
    )
