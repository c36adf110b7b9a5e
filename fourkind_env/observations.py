"""Observations that come from outside the engine: checking them, and what follows from them."""

from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .engine import kernels, knowledge
from .engine.rng import derive_seed
from .engine.rules import reach_into
from .engine.sampling import SPLITS
from .engine.table import NOBODY, Indices, TableArray, new_tables
from .layout import (
    DISCARDED,
    DISCARDS_OWED,
    DRAW_PILE,
    NUM_ACTIONS,
    NUM_RANKS,
    OBSERVATION_SIZE,
    PLAYERS,
    REACH,
    Masks,
    Observations,
    rank_rows,
    table_features,
)
from .support.errors import InputError

Number = TypeVar("Number", bound=np.generic)
Moves = NDArray[np.bool_]  # by position and action
LogOdds = NDArray[np.float64]  # log-odds, by position, rival, rank and copies from 0 to 3


def checked_observations(observations: ArrayLike) -> Observations:
    """Any kind of array as the one block of float32 that compiled code takes."""
    block = _numbers(observations, np.float32)
    if block.ndim != 2 or block.shape[1] != OBSERVATION_SIZE:
        raise InputError(
            f"expected batches of FourKind-v0's observations, shaped (n, {OBSERVATION_SIZE}), "
            f"not {block.shape}; for one position pass observation[None]"
        )
    return block


def checked_batch(observations: ArrayLike, masks: ArrayLike) -> tuple[Observations, Masks]:
    block, flags = checked_observations(observations), _numbers(masks, np.bool_).view(np.int8)
    if flags.shape != (len(block), NUM_ACTIONS):
        raise InputError(
            f"{len(block)} observations need masks in the shape ({len(block)}, {NUM_ACTIONS}), "
            f"not {flags.shape}"
        )
    return block, flags


def _numbers(values: ArrayLike, kind: type[Number]) -> NDArray[Number]:
    try:
        array = np.asarray(values, kind, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"expected an array of numbers: {error}") from error
    return array if array.flags.writeable else array.copy()


def refuse_impossible_row(first_impossible: int) -> None:
    """Raise if a kernel has found an observation that does not add up."""
    if first_impossible != NOBODY:
        raise InputError(
            f"no game gives observation {first_impossible}: its cards do not add up; "
            "pass observations as they come, not rescaled ones"
        )


def are_possible(observations: Observations) -> bool:
    """Whether each observation accounts for every card once."""
    return kernels.first_impossible(observations) == NOBODY


def require_possible(observations: Observations) -> None:
    refuse_impossible_row(kernels.first_impossible(observations))


def table_sizes(observations: Observations) -> NDArray[np.int64]:
    """The number of players in each position."""
    return np.asarray(table_features(observations)[:, PLAYERS[0] :].argmax(axis=1) + 1)


def sure_moves(observations: ArrayLike, masks: ArrayLike) -> tuple[Moves, Moves]:
    """The legal moves that win this turn, and those that let the next player win, for certain."""
    observations, masks = checked_batch(observations, masks)
    outcomes = np.empty_like(masks)
    refuse_impossible_row(kernels.find_sure_outcomes(observations, masks, outcomes))
    return outcomes == knowledge.WINS, outcomes == knowledge.LOSES


def best_moves(observations: Observations, masks: Masks, avoids_losses: bool) -> Masks:
    """The masks, narrowed to their sure wins, or else to the moves that are no sure loss."""
    narrowed = masks.copy()
    refuse_impossible_row(kernels.write_best_moves(observations, narrowed, avoids_losses))
    return narrowed


def remembered(observations: Observations, turns: int) -> Observations:
    """The positions without what happened more than so many turns ago."""
    if turns == knowledge.FULL_MEMORY:
        return observations
    partial = np.empty_like(observations)
    refuse_impossible_row(kernels.write_remembered(observations, turns, partial))
    return partial


def sample_tables(
    observations: Observations, rows: Indices, seed: int | None, log_odds: LogOdds | None = None
) -> TableArray:
    """For each of the rows a game that fits it. The rest is dealt uniformly, or by log_odds."""
    rng = np.random.default_rng(derive_seed(seed, "sampled games"))
    streams = rng.integers(2**64, size=len(rows), dtype=np.uint64)
    return fitting_tables(observations, rows, streams, log_odds)


def fitting_tables(
    observations: Observations, rows: Indices, streams: NDArray[np.uint64], log_odds: LogOdds | None
) -> TableArray:
    """For each of the rows a game that fits it, dealt by the random stream that is given for it."""
    tables = new_tables(len(rows), int(table_sizes(observations[rows[:1]])[0]))
    tables["game_rng"][:, 0] = streams
    if kernels.sample_games(observations, rows, tables) != NOBODY:
        raise InputError(
            "no game that is still going on gives this observation to the seat that is to move"
        )
    if log_odds is not None:
        kernels.deal_by_log_odds(observations, log_odds, _new_scratch(), rows, tables)
    return tables


def hand_probabilities(observations: Observations, log_odds: LogOdds) -> NDArray[np.float64]:
    """How often games that are dealt by these log_odds give each rival so many of each rank."""
    chances = np.empty_like(log_odds)
    if (row := kernels.weigh_hands(observations, log_odds, _new_scratch(), chances)) != NOBODY:
        raise InputError(
            f"no game that is still going on gives observation {row} to the seat that is to move"
        )
    return chances


def hands_at(tables: TableArray, observers: NDArray[np.int8] | None = None) -> NDArray[np.int8]:
    """The copies held, by table, seat and rank: from seat 0 on, or from each table's observer."""
    hands = np.empty((len(tables), tables["num_players"][0], NUM_RANKS), dtype=np.int8)
    first = np.zeros(len(tables), dtype=np.int8) if observers is None else observers
    kernels.count_hands(tables, first, hands)
    return hands


def _new_scratch() -> NDArray[np.float64]:
    return np.empty((3, NUM_RANKS + 1, SPLITS))


# Facts about the discard pile that an observation implies, for explaining it to people.


def reachable_ranks(observation: Observations) -> list[int]:
    """The pile's cards, top first, that can still be picked up: owed discards will cover some."""
    rows, table = rank_rows(observation), table_features(observation)
    if not table[DRAW_PILE]:  # This turn ends in a reshuffle.
        return []
    players, pile_size = int(table_sizes(observation[None])[0]), int(rows[:, DISCARDED].sum())
    reach = reach_into(pile_size, players, covered=int(table[DISCARDS_OWED]))
    return [int(rows[:, column].argmax()) for column in REACH[:reach]]


def buried_copies(observation: Observations) -> NDArray[np.int64]:
    """For each rank, the copies that nobody can get before the reshuffle."""
    in_pile = rank_rows(observation)[:, DISCARDED].astype(np.int64)
    return in_pile - np.bincount(reachable_ranks(observation), minlength=NUM_RANKS)
