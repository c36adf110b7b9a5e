"""A table's status: the mover whose turn it is, or the way in which its episode ended.

The tests here serve compiled code and Python alike, for one status or an array of them.
"""

from typing import Any

from ..support.compiling import also_compiled
from .heuristics import STYLE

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
