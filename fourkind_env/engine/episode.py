"""A game as an episode: who moves, when it stops, and what each seat earns."""

from . import heuristics, rules
from .heuristics import HEURISTICS
from .jit import compiled, inlined
from .table import NOBODY, Table
from .view import view_of_table

LEARNER = 0  # the seat

# A table's status is the mover whose turn it is, or the way in which the episode ended.
# The movers are the heuristics, then whoever calls step(), then the Agents.
CALLER = len(HEURISTICS)
FIRST_AGENT = CALLER + 1
WON, FORFEITED, CUT_OFF = -1, -2, -3

LONE_TURN_COST = 0.01


@inlined
def status(table: Table) -> int:
    if table.winner != NOBODY:
        return WON
    if table.forfeited:
        return FORFEITED
    if table.turns >= table.max_turns:
        return CUT_OFF
    return int(table.movers[table.current])


@compiled
def begin(table: Table, redeals: int) -> None:
    """Deal. Up to ``redeals`` games that end before the caller's first move will be replaced."""
    table.redeals_left = redeals
    table.forfeited = False
    rules.deal(table)


@inlined
def move(table: Table, action: int) -> None:
    """Make the move of the caller or an Agent. An illegal one forfeits the game."""
    if status(table) == CALLER:
        table.redeals_left = 0
    if rules.is_legal(table, action):
        rules.apply(table, action)
    else:
        table.forfeited = True


@inlined
def play_heuristics(table: Table) -> int:
    """Play on until the caller or an Agent has to move or the episode ends. Return the status."""
    while True:
        mover = status(table)
        if 0 <= mover < CALLER:
            rules.apply(table, heuristics.choose(mover, view_of_table(table), table.tie_rng))
        elif mover < 0 and table.redeals_left:
            begin(table, table.redeals_left - 1)
        else:
            return mover


@inlined
def reward(table: Table, seat: int) -> float:
    """What a seat earns for the step that led to this position."""
    if table.forfeited:
        return -1.0 if seat == table.current else 0.0
    if table.num_players == 1:
        turn_just_ended = table.owed == 0 and table.turns > 0
        return (1.0 if table.winner == seat else 0.0) - (LONE_TURN_COST if turn_just_ended else 0.0)
    if table.winner == NOBODY:
        return 0.0
    return 1.0 if table.winner == seat else float(-1.0 / (table.num_players - 1))
