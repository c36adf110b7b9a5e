"""What one seat knows, as the numbers that ``layout`` names."""

from ..layout import (
    AMONG_RIVALS,
    DISCARDED,
    DISCARDING,
    DISCARDS_OWED,
    DRAW_PILE,
    HELD,
    MAX_DRAW_PILE,
    NUM_RANKS,
    OBSERVATION_SIZE,
    PASSED,
    PICKED,
    PLAYERS,
    REACH,
    RESHUFFLE_NEAR,
    RESHUFFLED,
    ROW_SIZE,
    SHOWN,
    TABLE_START,
    THROWN,
    TRACED,
    UNACCOUNTED,
    Observations,
)
from . import piles, rules
from .jit import compiled, inlined
from .memory import JUST_NOW
from .table import PASSING, PICKING, THROWING, Table
from .tally import WHOLE_DECK, copies, rank_of, tally_of


@compiled
def observe(table: Table, seat: int, out: Observations) -> None:
    for index in range(OBSERVATION_SIZE):
        out[index] = 0

    mine = table.held[seat]
    _write_tally(out, HELD, tally_of(mine))
    for depth in range(rules.reach(table)):
        out[rank_of(piles.peek(table, depth)) * ROW_SIZE + REACH[depth]] = 1
    _write_tally(out, DISCARDED, tally_of(table.discarded))
    located = mine | table.discarded | table.shown | table.traced
    _write_tally(out, UNACCOUNTED, WHOLE_DECK - tally_of(located))
    _write_tally(out, AMONG_RIVALS, tally_of(table.traced & ~mine))
    _write_tally(out, TRACED, tally_of(table.traced & mine))

    for steps in range(table.num_players):
        player = rules.seat_after(table, seat, steps)
        _write_tally(out, SHOWN[steps], tally_of(table.held[player] & table.shown))
        for rank in range(NUM_RANKS):
            row = rank * ROW_SIZE
            out[row + PICKED[steps]] = table.recency[player, PICKING, rank] / JUST_NOW
            out[row + THROWN[steps]] = table.recency[player, THROWING, rank] / JUST_NOW
            out[row + PASSED[steps]] = table.recency[player, PASSING, rank] / JUST_NOW

    out[TABLE_START + DISCARDING] = table.owed > 0
    out[TABLE_START + DISCARDS_OWED] = table.owed
    out[TABLE_START + DRAW_PILE] = piles.draw_pile_size(table) / MAX_DRAW_PILE
    out[TABLE_START + RESHUFFLE_NEAR] = 1 / (1 + piles.draw_pile_size(table))
    out[TABLE_START + RESHUFFLED] = table.reshuffles > 0
    out[TABLE_START + PLAYERS[table.num_players - 1]] = 1


@inlined
def _write_tally(out: Observations, column: int, tally: int) -> None:
    if tally:
        for rank in range(NUM_RANKS):
            out[rank * ROW_SIZE + column] = copies(tally, rank)
