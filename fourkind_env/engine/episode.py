"""A game as an episode: who moves, when it stops, and what each seat earns."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import heuristics, rules
from .compiling import also_compiled, compiled, expanded, inlined
from .heuristics import ANY_MEMBER, NUM_DRAWN_MEMBERS, STYLE
from .knowledge import knowledge_of
from .rng import mix, nth_bits
from .rules import FORFEIT, WIN, lone_reward, loss_reward
from .table import NO_POOL, NOBODY, Table

# A table's status: the mover whose turn it is, or the way in which its episode ended.
#
# The tests here serve compiled code and Python alike, for one status or an array of them.


# The movers are the heuristics and the styles, then whoever calls step(), then the Agents.
CALLER = STYLE + 1
FIRST_AGENT = CALLER + 1
WON, FORFEITED, CUT_OFF, ABANDONED = -1, -2, -3, -4


@also_compiled
def is_over(status: Any) -> Any:
    return status < 0


@also_compiled
def is_heuristic(status: Any) -> Any:
    return (status >= 0) & (status < CALLER)


@also_compiled
def is_bot(status: Any) -> Any:
    """Whether a heuristic or an Agent is to move."""
    return (status >= 0) & (status != CALLER)


# Drawing each rival from its seat's pool.
#
# All pools are in one array, which has a row for each rival of each pool. A row's threshold is the
# pool's number plus the chance of that rival or an earlier one, so the thresholds are sorted.


Pools = NDArray[np.float64]
THRESHOLD, MOVER, MEMBER = POOL_COLUMNS = range(3)

_OTHER_STREAM = np.uint64(0x504F4F4C53)


@compiled
def draw_rivals(table: Table, pools: Pools) -> None:
    """Fill the seats that have a pool. It reads the game's stream and leaves it as it is."""
    state = mix(table.game_rng[0] ^ _OTHER_STREAM)
    for seat in range(table.num_players):
        if table.pools[seat] == NO_POOL:
            continue
        bits = nth_bits(state, seat)
        point = table.pools[seat] + (bits >> np.uint64(32)) * 2.0**-32
        row, rows = 0, len(pools)
        while rows > 1:  # a binary search for the first threshold beyond the point
            half = rows // 2
            row += half if pools[row + half - 1, THRESHOLD] <= point else 0
            rows -= half
        table.movers[seat] = pools[row, MOVER]
        if pools[row, MEMBER] == ANY_MEMBER:
            table.members[seat] = mix(bits) % np.uint64(NUM_DRAWN_MEMBERS)
        else:
            table.members[seat] = pools[row, MEMBER]


# Playing an episode.


# Python cannot stop compiled code, so heuristics that play among themselves pause this often.
MOVES_BETWEEN_PAUSES = 512


@inlined
def status(table: Table) -> int:
    if table.winner != NOBODY:
        return WON
    if table.forfeited:
        return FORFEITED
    if table.abandoned:
        return ABANDONED
    if table.turns >= table.max_turns:
        return CUT_OFF
    return int(table.movers[table.current])


@compiled
def begin(table: Table, pools: Pools, redeals: int) -> None:
    """Deal. Up to ``redeals`` games that end before the caller's first move will be replaced."""
    table.redeals_left = redeals
    table.forfeited = table.abandoned = False
    table.deals += 1
    rules.deal(table)
    if len(pools):
        draw_rivals(table, pools)


@expanded
def move(table: Table, action: int) -> None:
    """Make the move of the caller or an Agent. An illegal one forfeits the game."""
    if status(table) == CALLER:
        table.redeals_left = 0
    if rules.is_legal(table, action):
        rules.apply(table, action)
    else:
        table.forfeited = True


@expanded
def heuristics_action(table: Table, heuristic: int) -> int:
    known, member = knowledge_of(table, table.current), np.int64(table.members[table.current])
    return heuristics.choose(heuristic, int(member), known, table.tie_rng)


@expanded
def play_heuristics(table: Table, pools: Pools) -> int:
    """Play on until somebody else has to move, the episode ends or a pause is due.

    Return the status, which is a heuristic only after a pause.
    """
    moves = 0
    while True:
        mover = status(table)
        if is_heuristic(mover) and moves < MOVES_BETWEEN_PAUSES:
            rules.apply(table, heuristics_action(table, mover))
            moves += 1
        elif is_over(mover) and table.redeals_left:
            begin(table, pools, table.redeals_left - 1)
            moves = 0
        else:
            return mover


@inlined
def reward(table: Table, seat: int) -> float:
    """What a seat earns for the step that led to this position."""
    if table.forfeited:
        return FORFEIT if seat == table.current else 0.0
    if table.num_players == 1:
        turn_just_ended = table.owed == 0 and table.turns > 0
        return float(lone_reward(table.winner == seat, turn_just_ended))
    if table.winner == NOBODY:
        return 0.0
    return WIN if table.winner == seat else float(loss_reward(table.num_players))
