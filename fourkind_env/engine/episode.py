"""A game as an episode: who moves, when it stops, and what each seat earns."""

import numpy as np

from ..support.compiling import compiled, expanded, inlined
from . import heuristics, rules
from .knowledge import knowledge_of
from .pools import Pools, draw_rivals
from .rewards import FORFEIT, WIN, lone_reward, loss_reward
from .status import ABANDONED, CALLER, CUT_OFF, FORFEITED, WON, is_heuristic, is_over
from .table import NOBODY, Table

LEARNER = 0  # the seat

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
