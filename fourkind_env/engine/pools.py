"""Drawing each rival from its seat's pool.

All pools are in one array, which has a row for each rival of each pool. A row's threshold is the
pool's number plus the chance of that rival or an earlier one, so the thresholds are sorted.
"""

import numpy as np
from numpy.typing import NDArray

from ..support.compiling import compiled
from .rng import mix, nth_bits
from .styles import ANY_MEMBER, NUM_DRAWN_MEMBERS
from .table import NO_POOL, Table

Pools = NDArray[np.float64]
THRESHOLD, MOVER, MEMBER = COLUMNS = range(3)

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
