"""What Python calls in the engine, apart from the networks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..layout import DRAW, NUM_ACTIONS, NUM_RANKS, OWN_SEAT, Actions, Floats, Masks, Observations
from . import compact, episode, heuristics, rules, sampling
from .compact import CompactSeats
from .compiling import compiled, expanded, inlined, kernel
from .episode import CALLER, FIRST_AGENT, FORFEITED, Pools, draw_rivals, is_bot, is_over
from .heuristics import Style, style_of
from .knowledge import (
    UNSURE,
    is_possible,
    keep_best_moves,
    knowledge_of,
    read_observation,
    remembered,
    sure_outcome,
    write_observation,
)
from .networks import Scratch, choose_move
from .rng import Rng, uniform
from .sampling import Numbers
from .table import NOBODY, Indices, Table, TableArray
from .tally import copies, tally_of

# In place of a status: step_table has left the table as it was.
OUT_OF_TURN, ILLEGAL = -5, -6
# In place of a mover: step_table is to give up the episode and deal.
DEALER = -1
# In place of an action: the heuristics are to go on after their pause.
GO_ON = -1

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
    write_observation(knowledge_of(tables[0], seat), observation)


@kernel
def mask_table(tables: TableArray, index: int, seats: CompactSeats, mask: Masks) -> None:
    _write_mask(tables[index], seats, mask)


@kernel
def ask_heuristic(tables: TableArray, heuristic: int) -> int:
    return episode.heuristics_action(tables[0], heuristic)


@kernel
def style_numbers(member: int) -> Style:
    return style_of(member)


# Episodes.


@kernel
def draw_from_pools(tables: TableArray, pools: Pools, indices: Indices) -> None:
    """Draw the rivals that these tables would have got at their last deal."""
    for index in indices:
        draw_rivals(tables[index], pools)


@inlined
def _full_action(table: Table, action: int, seats: CompactSeats) -> int:
    """The action as ``FourKind-v0`` numbers it."""
    if seats is None or episode.status(table) != CALLER:
        return action
    return compact.meaning(action, table.slot_ranks, table.num_players)


@inlined
def _write_mask(table: Table, seats: CompactSeats, mask: Masks) -> None:
    if seats is None:
        rules.write_mask(table, mask)
    else:
        legal, slot_ranks = rules.options(table), table.slot_ranks
        for action in range(len(mask)):
            mask[action] = rules.allows(legal, compact.meaning(action, slot_ranks, seats))


@expanded
def _show(table: Table, seat: int, seats: CompactSeats, out: Observations, mask: Masks) -> None:
    """Write what a seat sees, and the mover's mask."""
    known = knowledge_of(table, seat)
    if seats is None:
        write_observation(known, out)
    else:
        table.slot_ranks = compact.write_compact(known, seats, out)
    _write_mask(table, seats, mask)


@expanded
def _advance(
    table: Table, pools: Pools, action: int, seats: CompactSeats, out: Observations, mask: Masks
) -> int:
    """Make a move, or deal if the episode is over. Show the caller the position if it is theirs."""
    if is_over(episode.status(table)):
        episode.begin(table, pools, table.max_redeals)
    elif action != GO_ON:
        episode.move(table, _full_action(table, action, seats))
    status = episode.play_heuristics(table, pools)
    if not is_bot(status):
        _show(table, OWN_SEAT if is_over(status) else table.current, seats, out, mask)
        table.stacked_size, table.chosen_first = 0, NOBODY  # A stacked deck lasts for one episode.
    return status


@kernel
def step_table(
    tables: TableArray,
    pools: Pools,
    mover: int,
    action: int,
    strict: bool,
    seats: CompactSeats,
    observation: Observations,
    mask: Masks,
) -> tuple[int, float]:
    """One mover's step at a single table. Return the status and the learner's reward."""
    table = tables[0]
    if mover == DEALER:
        table.abandoned = True
    elif episode.status(table) != mover:
        return OUT_OF_TURN, 0.0
    elif strict and not rules.is_legal(table, _full_action(table, action, seats)):
        return ILLEGAL, 0.0
    status = _advance(table, pools, action, seats, observation, mask)
    return status, episode.reward(table, OWN_SEAT)


@kernel
def step_tables(
    tables: TableArray,
    pools: Pools,
    indices: Indices,
    actions: Actions,
    seats: CompactSeats,
    observations: Observations,
    masks: Masks,
    rewards: NDArray[np.float64],
    statuses: NDArray[np.int16],
) -> bool:
    """Advance table ``indices[i]`` by ``actions[i]``, and fill that table's rows of the outputs.

    Return whether any of them is now waiting for a bot.
    """
    waiting = False
    for position, index in enumerate(indices):
        table = tables[index]
        status = _advance(table, pools, actions[position], seats, observations[index], masks[index])
        statuses[index] = status
        waiting |= is_bot(status)
        for seat in range(rewards.shape[1]):
            rewards[index, seat] = episode.reward(table, seat)
    return waiting


@kernel
def show_movers(tables: TableArray, indices: Indices, out: Observations, masks: Masks) -> None:
    """Row ``i`` gets what the mover at table ``indices[i]`` sees in ``FourKind-v0``."""
    for row, index in enumerate(indices):
        _show(tables[index], tables[index].current, None, out[row], masks[row])


@kernel
def show_seat(
    tables: TableArray,
    indices: Indices,
    seat: int,
    seats: CompactSeats,
    out: Observations,
    masks: Masks,
) -> None:
    """Row ``i`` gets what one seat sees at table ``indices[i]``, and the mover's mask."""
    for row, index in enumerate(indices):
        _show(tables[index], seat, seats, out[row], masks[row])


@inlined
def _count_hand(table: Table, observer: int, hands: NDArray[np.int8]) -> None:
    """The copies of each rank in every hand, in playing order from the observer."""
    for steps in range(len(hands)):
        held = tally_of(table.held[rules.seat_after(table, observer, steps)])
        for rank in range(NUM_RANKS):
            hands[steps, rank] = copies(held, rank)


@kernel
def count_hands(tables: TableArray, observers: NDArray[np.int8], hands: NDArray[np.int8]) -> None:
    for index, observer in enumerate(observers):
        _count_hand(tables[index], observer, hands[index])


@kernel
def draw_uniforms(tables: TableArray, indices: Indices, uniforms: NDArray[np.float64]) -> None:
    """A number from 0 up to 1 for each of these tables, from its stream for breaking ties."""
    for row, index in enumerate(indices):
        uniforms[row] = uniform(tables[index].tie_rng)


@kernel
def first_illegal_action(
    tables: TableArray, actions: Actions, space: int, strict: bool, seats: CompactSeats
) -> int:
    """The first table in play whose action is outside the space or, if strict, illegal."""
    for index, action in enumerate(actions):
        table = tables[index]
        allowed = 0 <= action < space and (
            not strict or rules.is_legal(table, _full_action(table, action, seats))
        )
        if not allowed and not is_over(episode.status(table)):
            return index
    return NOBODY


# Observations from outside. Each returns the first row that no game could have given, or NOBODY.


@kernel
def first_impossible(observations: Observations) -> int:
    for row in range(len(observations)):
        if not is_possible(observations[row], read_observation(observations[row])):
            return row
    return NOBODY


@kernel
def choose_actions(
    observations: Observations, heuristic: int, members: Indices, rng: Rng, actions: Actions
) -> int:
    for row in range(len(observations)):
        known = read_observation(observations[row])
        if not is_possible(observations[row], known):
            return row
        actions[row] = heuristics.choose(heuristic, members[row], known, rng)
    return NOBODY


@kernel
def encode_compact(
    observations: Observations,
    masks: Masks,
    seats: int,
    features: Observations,
    compact_masks: Masks,
    actions: Actions,
) -> int:
    for row in range(len(observations)):
        known = read_observation(observations[row])
        if not is_possible(observations[row], known):
            return row
        slot_ranks = compact.write_compact(known, seats, features[row])
        for action in range(actions.shape[1]):
            actions[row, action] = compact.meaning(action, slot_ranks, seats)
            compact_masks[row, action] = masks[row, actions[row, action]]
    return NOBODY


@kernel
def find_sure_outcomes(observations: Observations, masks: Masks, outcomes: NDArray[np.int8]) -> int:
    for row in range(len(observations)):
        known = read_observation(observations[row])
        if not is_possible(observations[row], known):
            return row
        for action in range(NUM_ACTIONS):
            outcomes[row, action] = sure_outcome(known, action) if masks[row, action] else UNSURE
    return NOBODY


@kernel
def write_best_moves(observations: Observations, masks: Masks, avoids_losses: bool) -> int:
    for row in range(len(observations)):
        known = read_observation(observations[row])
        if not is_possible(observations[row], known):
            return row
        keep_best_moves(known, masks[row], avoids_losses)
    return NOBODY


@kernel
def write_remembered(observations: Observations, turns: int, out: Observations) -> int:
    for row in range(len(observations)):
        known = read_observation(observations[row])
        if not is_possible(observations[row], known):
            return row
        write_observation(remembered(known, turns), out[row])
    return NOBODY


@kernel
def sample_games(observations: Observations, rows: Indices, tables: TableArray) -> int:
    """Make table ``i`` a game that fits observation ``rows[i]``, by its own random stream."""
    for index, row in enumerate(rows):
        known = read_observation(observations[row])
        fits = is_possible(observations[row], known) and known.players == tables[index].num_players
        if not (
            fits and sampling.is_playable(known) and sampling.sample_game(tables[index], known)
        ):
            return int(row)
    return NOBODY


@kernel
def weigh_hands(
    observations: Observations, log_odds: Numbers, scratch: Numbers, out: Numbers
) -> int:
    """Write the chance that each rival holds so many of each rank."""
    weights, sums, below = scratch[0], scratch[1], scratch[2]
    for row in range(len(observations)):
        known = read_observation(observations[row])
        fits = is_possible(observations[row], known) and sampling.rivals_fit(known)
        if not (fits and sampling.weigh(known, log_odds[row], weights, sums)):
            return row
        sampling.write_chances(known, weights, sums, below, out[row])
    return NOBODY


@kernel
def deal_by_log_odds(
    observations: Observations,
    log_odds: Numbers,
    scratch: Numbers,
    rows: Indices,
    tables: TableArray,
) -> None:
    """Deal the rivals' hidden cards again, in games that ``sample_games`` has made."""
    for index, row in enumerate(rows):
        known, table = read_observation(observations[row]), tables[index]
        if index == 0 or row != rows[index - 1]:
            sampling.weigh(known, log_odds[row], scratch[0], scratch[1])
        sampling.redeal_hidden_cards(
            table, known, sampling.sample(known, scratch[0], scratch[1], table.deal_rng)
        )


@kernel
def first_masked(actions: Actions, masks: Masks) -> int:
    """The first row whose action is outside the space, or masked."""
    for row, action in enumerate(actions):
        if not (0 <= action < masks.shape[1] and masks[row, action]):
            return row
    return NOBODY


# On a device, a thread has one table and never returns to Python. Networks move as the heuristics
# do, and a game that ends is dealt again. A processor runs the same functions in a loop.


@compiled
def step_thread(
    index: int,
    tables: TableArray,
    pools: Pools,
    networks: tuple[NDArray[np.int64], Floats],
    scratch: Scratch,
    seats: CompactSeats,
    actions: Actions,
    shown: tuple[Observations, Masks, Actions],
    outcome: tuple[Any, ...],
) -> None:
    """Make the caller's move, and play on until the next.

    ``networks`` is a row for each mover, with its player and then where its weights begin, and all
    the weights. ``outcome`` is the rewards and, only for a game that ends, its status, winner,
    turns, last mask and as many seats' last views as there is room for.
    """
    table, action, has_outcome = tables[index], actions[index], False
    (players, weights), (observations, masks, movers) = networks, shown
    rewards, statuses, winners, turns, last_masks, last_views = outcome
    status = CALLER
    if not 0 <= action < masks.shape[1]:
        table.forfeited, status = True, FORFEITED
    while True:
        if has_outcome or not is_over(status):
            status = _advance(table, pools, action, seats, observations[index], masks[index])
        if not has_outcome and (is_over(status) or status == CALLER):
            has_outcome = True
            for seat in range(rewards.shape[1]):
                rewards[index, seat] = episode.reward(table, seat)
            if is_over(status):
                statuses[index], winners[index], turns[index] = status, table.winner, table.turns
                for seat in range(last_views.shape[1]):
                    _show(table, seat, seats, last_views[index, seat], last_masks[index])
        if status == CALLER:
            movers[index] = table.current
            return
        action = GO_ON
        if status >= FIRST_AGENT:
            inputs, units, outputs, active, mask = scratch
            own = inputs[index], units[index], outputs[index], active[index], mask[index]
            player = players[status]
            action = choose_move(table, player, weights[player[-1] :], own, uniform(table.tie_rng))
            action = max(action, DRAW)  # NO_MOVE would be taken for GO_ON.


@compiled
def count_hands_thread(index: int, tables: TableArray, hands: NDArray[np.int8]) -> None:
    _count_hand(tables[index], tables[index].current, hands[index])


@kernel
def step_threads(count: int, *arguments: Any) -> None:
    for index in range(count):
        step_thread(index, *arguments)


@kernel
def count_hands_threads(count: int, *arguments: Any) -> None:
    for index in range(count):
        count_hands_thread(index, *arguments)
