"""All that a heuristic is told: the part of an observation that it needs, as tallies."""

from typing import NamedTuple

from ..layout import (
    AMONG_RIVALS,
    DISCARDED,
    DISCARDS_OWED,
    HELD,
    NUM_RANKS,
    REACH,
    ROW_SIZE,
    SHOWN,
    TABLE_START,
    Observations,
)
from .jit import compiled, inlined
from .observation import card_in_reach, known_of
from .table import Table
from .tally import one, tally_of


class View(NamedTuple):
    held: int
    discarded: int
    among_rivals: int  # known to be in a rival's hand, but not in whose
    shown: tuple[int, int, int]  # known to be in each rival's hand
    pile: tuple[int, int, int]  # one card each, the top first; 0 beyond reach
    owed: int


@inlined
def view_of_table(table: Table) -> View:
    """The current player's view."""
    mine = table.held[table.current]
    return View(
        tally_of(mine),
        tally_of(table.discarded),
        tally_of(table.traced & ~mine),
        (_shown_by(table, 1), _shown_by(table, 2), _shown_by(table, 3)),
        (card_in_reach(table, 0), card_in_reach(table, 1), card_in_reach(table, 2)),
        table.owed + 0,  # Adding widens the int8, so that both kinds of view have one type.
    )


@compiled
def view_of_observation(observation: Observations) -> View:
    return View(
        _column(observation, HELD),
        _column(observation, DISCARDED),
        _column(observation, AMONG_RIVALS),
        _columns(observation, SHOWN[1:]),
        _columns(observation, REACH),
        int(observation[TABLE_START + DISCARDS_OWED]),
    )


@inlined
def _shown_by(table: Table, steps: int) -> int:
    return known_of(table, table.current, steps)[0]


@compiled
def _column(observation: Observations, column: int) -> int:
    tally = 0
    for rank in range(NUM_RANKS):
        tally += int(observation[rank * ROW_SIZE + column]) * one(rank)
    return tally


@compiled
def _columns(observation: Observations, columns: tuple[int, ...]) -> tuple[int, int, int]:
    first, second, third = columns
    return _column(observation, first), _column(observation, second), _column(observation, third)
