"""A whole step of one table, which never returns to Python: what a thread of a GPU does.

Networks move here as the heuristics do, and a game that ends is dealt again.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..layout import NUM_ACTIONS, Actions, Floats, Masks, Observations
from ..support.compiling import compiled, kernel_decorator
from . import compact, episode, kernels, rules, softmax, sure_outcomes
from .kernels import CompactSeats
from .knowledge import knowledge_of
from .pools import Pools
from .rng import uniform
from .sparse import NARROW, WIDE, SparseNetwork, list_active, weighted_sum
from .status import CALLER, FIRST_AGENT, FORFEITED, is_over
from .table import TableArray

kernel = kernel_decorator(kernels.SOURCES)

# The columns of a network's row, by its mover.
COLUMNS = range(8)
START, FEATURES, WIDTH, DEPTH, SEATS, TAKES_WINS, AVOIDS_LOSSES, IS_DETERMINISTIC = COLUMNS


class Player(NamedTuple):
    """A compact network with its rules on top."""

    network: SparseNetwork
    seats: int
    takes_sure_wins: bool
    avoids_sure_losses: bool
    deterministic: bool

    def row(self, start: int) -> list[int]:
        """Its columns, if its weights begin there."""
        size = compact.shape(self.seats)[0], self.network.width, self.network.depth
        return [start, *size, *self[1:]]


@compiled
def step_table(
    index: int,
    tables: TableArray,
    pools: Pools,
    networks: tuple[NDArray[np.int64], Floats],
    scratch: tuple[Any, ...],
    seats: CompactSeats,
    actions: Actions,
    shown: tuple[Observations, Masks, Actions],
    outcome: tuple[Any, ...],
) -> None:
    """Make the caller's move, and play on until the next.

    ``outcome`` is the rewards, and for a game that ends its status, winner, turns, last mask and as
    many seats' last views as there is room for. All but the rewards are left alone otherwise.
    """
    table, action, has_outcome = tables[index], actions[index], False
    observations, masks, movers = shown
    rewards, statuses, winners, turns, last_masks, last_views = outcome
    status = CALLER
    if not 0 <= action < masks.shape[1]:
        table.forfeited, status = True, FORFEITED
    while True:
        if has_outcome or not is_over(status):
            status = kernels.advance(table, pools, action, seats, observations[index], masks[index])
        if not has_outcome and (is_over(status) or status == CALLER):
            has_outcome = True
            for seat in range(rewards.shape[1]):
                rewards[index, seat] = episode.reward(table, seat)
            if is_over(status):
                statuses[index], winners[index], turns[index] = status, table.winner, table.turns
                for seat in range(last_views.shape[1]):
                    kernels.show(table, seat, seats, last_views[index, seat], last_masks[index])
        if status == CALLER:
            movers[index] = table.current
            return
        action = kernels.GO_ON
        if status >= FIRST_AGENT:
            action = _networks_action(index, tables, networks[0][status], networks[1], scratch)


@compiled
def _networks_action(
    index: int, tables: TableArray, row: Actions, weights: Floats, scratch: tuple[Any, ...]
) -> int:
    """What ``SamplingAgent.act_at`` does for a batch, by the table's own random stream."""
    table, own = tables[index], slice(index, index + 1)
    units, active, meanings, chances, uniforms, masks, flags = scratch
    legal, outcomes, candidates = masks[0][own], masks[1][own], masks[2][own]
    known = knowledge_of(table, table.current)
    rules.write_mask(table, legal[0])
    slots = meanings[0, index][: compact.shape(row[SEATS])[1]]
    kernels.encode(known, row[SEATS], units[index, 0], slots)

    at, size = row[START], row[FEATURES]
    for layer in range(row[DEPTH] + 1):
        values, sums = units[index, layer % 2][:size], units[index, 1 - layer % 2]
        places = active[index][: list_active(values, active[index])]
        if layer == row[DEPTH]:
            weighted_sum(weights[at:], places, values, sums, NARROW)
            break
        for first in range(0, row[WIDTH], WIDE):
            weighted_sum(weights[at:], places, values, sums[first:], WIDE)
            at += (size + 1) * WIDE
        size = row[WIDTH]

    logits, probabilities = chances[0][own], chances[1][own]
    kernels.write_sure_outcomes(known, legal[0], outcomes[0])
    for action in range(NUM_ACTIONS):
        logits[0, action] = softmax.NO_SLOT
        flags[0, index, action] = row[TAKES_WINS] and outcomes[0, action] == sure_outcomes.WINS
        flags[1, index, action] = row[AVOIDS_LOSSES] and outcomes[0, action] == sure_outcomes.LOSES
    for slot, action in enumerate(slots):
        logits[0, action] = sums[slot]
    softmax.narrow(legal, flags[0][own], flags[1][own], candidates)
    softmax.masked_softmax(logits, candidates, meanings[1, index], probabilities)

    uniforms[index], chosen = uniform(table.tie_rng), meanings[1, index][:1]
    softmax.draw_actions(probabilities, uniforms[own], chosen)
    if row[IS_DETERMINISTIC]:
        for action in range(NUM_ACTIONS - 1, -1, -1):
            if probabilities[0, action] >= probabilities[0, chosen[0]]:
                chosen[0] = action
    return int(chosen[0])


@compiled
def count_hand(index: int, tables: TableArray, hands: NDArray[np.int8]) -> None:
    kernels.count_hand(tables[index], tables[index].current, hands[index])


@kernel
def step_tables(count: int, *arguments: Any) -> None:
    for index in range(count):
        step_table(index, *arguments)


@kernel
def count_hands(count: int, *arguments: Any) -> None:
    for index in range(count):
        count_hand(index, *arguments)
