"""Everything that Python calls in the engine."""

import numpy as np
from numpy.typing import NDArray

from ..layout import NUM_ACTIONS, Actions, Masks, Observations
from . import episode, heuristics, rules
from .jit import inlined, kernel
from .observation import observe
from .rng import Rng
from .table import NOBODY, Table, TableArray
from .view import view_of_observation

Indices = NDArray[np.int64]

# In place of a status: step_table has left the table as it was.
OUT_OF_TURN, ILLEGAL = -4, -5
# In place of a mover: step_table is to give up the episode and deal.
DEALER = -1

# One game, with no episode around it.


@kernel
def deal_game(tables: TableArray) -> None:
    rules.deal(tables[0])


@kernel
def apply_action(tables: TableArray, action: int) -> None:
    rules.apply(tables[0], action)


@kernel
def discard_from_place(tables: TableArray, place: int) -> None:
    rules.discard(tables[0], place)


@kernel
def observe_game(tables: TableArray, seat: int, observation: Observations) -> None:
    observe(tables[0], seat, observation)


@kernel
def mask_game(tables: TableArray, mask: Masks) -> None:
    rules.write_mask(tables[0], mask)


# Episodes.


@inlined
def _advance(table: Table, action: int, observation: Observations, mask: Masks) -> int:
    """Make a move, or deal if the episode is over. Then show the next mover their position."""
    if episode.status(table) < 0:
        episode.begin(table, table.max_redeals)
    else:
        episode.move(table, action)
    status = episode.play_heuristics(table)
    observe(table, episode.LEARNER if status < 0 else table.current + 0, observation)
    rules.write_mask(table, mask)
    if status < 0 or status == episode.CALLER:  # A stacked deck lasts for one episode.
        table.stacked_size, table.chosen_first = 0, NOBODY
    return status


@kernel
def step_table(
    tables: TableArray,
    mover: int,
    action: int,
    strict: bool,
    observation: Observations,
    mask: Masks,
) -> tuple[int, float]:
    """One mover's step at a single table. Return the status and the learner's reward."""
    table = tables[0]
    if mover == DEALER:
        table.forfeited = True
    elif episode.status(table) != mover:
        return OUT_OF_TURN, 0.0
    elif strict and not rules.is_legal(table, action):
        return ILLEGAL, 0.0
    status = _advance(table, action, observation, mask)
    return status, episode.reward(table, episode.LEARNER)


@kernel
def step_tables(
    tables: TableArray,
    indices: Indices,
    actions: Actions,
    observations: Observations,
    masks: Masks,
    rewards: NDArray[np.float64],
    statuses: NDArray[np.int16],
) -> None:
    """Advance table ``indices[i]`` by ``actions[i]``, and fill that table's rows of the outputs."""
    for position, index in enumerate(indices):
        table = tables[index]
        statuses[index] = _advance(table, actions[position], observations[index], masks[index])
        for seat in range(rewards.shape[1]):
            rewards[index, seat] = episode.reward(table, seat)


@kernel
def first_refused(tables: TableArray, actions: Actions, strict: bool) -> int:
    """The first table in play whose action is outside the space or, if strict, illegal."""
    for index, action in enumerate(actions):
        allowed = 0 <= action < NUM_ACTIONS and (
            not strict or rules.is_legal(tables[index], action)
        )
        if not allowed and episode.status(tables[index]) >= 0:
            return index
    return NOBODY


@kernel
def choose_actions(heuristic: int, observations: Observations, rng: Rng, actions: Actions) -> None:
    for index in range(len(actions)):
        view = view_of_observation(observations[index])
        actions[index] = heuristics.choose(heuristic, view, rng)
