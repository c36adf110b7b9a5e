"""What games earn. These serve compiled code and Python alike, for one number or an array."""

from typing import Any

from ..support.compiling import also_compiled

WIN, FORFEIT = 1.0, -1.0
LONE_TURN_COST = 0.01


@also_compiled
def loss_reward(players: Any) -> Any:
    """What each loser earns: the losers share the cost of the win."""
    return -WIN / (players - 1)


@also_compiled
def lone_reward(won: Any, turns: Any) -> Any:
    """What a lone player earns over so many turns."""
    return WIN * won - LONE_TURN_COST * turns
