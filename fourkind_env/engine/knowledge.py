"""All that one seat knows, as tallies. Both views and every bot's rule start from here."""

from typing import NamedTuple

from ..layout import HAND_SIZE
from ..support.compiling import inlined
from . import piles, rules
from .table import PASSING, PICKING, THROWING, Table
from .tally import WHOLE_DECK, num_cards, rank_of, tally_of, tally_of_rank


class SeatHistory(NamedTuple):
    """What the whole table has seen of one seat. The last three say how recently."""

    shown: int
    picked: int
    thrown: int
    passed: int


class Knowledge(NamedTuple):
    """All that one seat knows of the game. The counts of cards are tallies."""

    held: int
    pile: tuple[int, int, int]  # one card each, the top first; 0 beyond reach
    discarded: int
    unaccounted: int
    among_rivals: int  # known to be in a rival's hand, but not in whose
    traced: int  # held, and known to the rivals in that way
    seats: tuple[
        SeatHistory, SeatHistory, SeatHistory, SeatHistory
    ]  # the knower first; all zeros for an absent seat
    players: int
    owed: int
    draw_pile_size: int
    reshuffled: bool


@inlined
def knowledge_of(table: Table, seat: int) -> Knowledge:
    mine = table.held[seat]
    located = mine | table.discarded | table.shown | table.traced
    return Knowledge(
        tally_of(mine),
        (_card_in_reach(table, 0), _card_in_reach(table, 1), _card_in_reach(table, 2)),
        tally_of(table.discarded),
        WHOLE_DECK - tally_of(located),
        tally_of(table.traced & ~mine),
        tally_of(table.traced & mine),
        (
            _seen(table, seat, 0),
            _seen(table, seat, 1),
            _seen(table, seat, 2),
            _seen(table, seat, 3),
        ),
        table.num_players + 0,  # Adding widens the int8, so that all knowledge has one type.
        piles.hand_size(table) - HAND_SIZE,
        piles.draw_pile_size(table),
        table.reshuffles > 0,
    )


@inlined
def known_reach(known: Knowledge) -> int:
    """How many cards can be picked up from the discard pile."""
    return rules.reach_into(num_cards(known.discarded), known.players, 0)


@inlined
def _card_in_reach(table: Table, depth: int) -> int:
    return tally_of_rank(rank_of(piles.peek(table, depth))) if depth < rules.reach(table) else 0


@inlined
def _seen(table: Table, seat: int, steps: int) -> SeatHistory:
    """The history of the player so many seats on. That of an absent seat is all zeros."""
    player = rules.seat_after(table, seat, steps) if steps < table.num_players else steps
    return SeatHistory(
        tally_of(table.held[player] & table.shown),
        table.recency[player, PICKING],
        table.recency[player, THROWING],
        table.recency[player, PASSING],
    )
