"""What moves and positions are worth, for bots that look ahead and for the coach."""

import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fourkind_env.batch.agent import Agent
from fourkind_env.batch.seats import Seat
from fourkind_env.batch.tables import Tables
from fourkind_env.engine.rng import derive_seed
from fourkind_env.engine.rules import chance_from, lone_reward
from fourkind_env.engine.table import NOBODY, Indices
from fourkind_env.layout import OWN_SEAT, Actions, Flags, Masks, Observations
from fourkind_env.observations import (
    LogOdds,
    checked_batch,
    checked_observations,
    fitting_tables,
    hands_at,
    require_possible,
    table_sizes,
)
from fourkind_env.support.errors import InputError, whole_number

from .built_in import shipped_network
from .networks import by_table_size
from .specs import Spec, read_bot

MAX_ROUNDS = 100
LONE_MAX_ROUNDS = 1_000  # Even best play needs over 100 turns now and then.
MAX_SAMPLES = 10**9
CRITIC = "chances"  # the shipped networks whose values are for master's games against itself


def move_values(
    observations: ArrayLike,
    masks: ArrayLike,
    bot: Spec = "counter",
    samples: int = 64,
    seed: int | None = None,
) -> NDArray[np.float64]:
    """The mover's mean reward after each legal move, in the shape (n, 17); NaN where masked.

    Every move of a position is tried on the same ``samples`` games, dealt as by ``Game.sample``.
    Then ``bot`` plays every seat. A game that lasts 100 more rounds counts as unfinished; alone,
    1,000. Under a seed, a position's values do not depend on the rest of the batch, unless the
    bot is an Agent of your own that has a random stream.
    """
    observations, masks = checked_batch(observations, masks)
    samples = whole_number("samples", samples, 1, MAX_SAMPLES)
    agent, sums = read_bot(bot).load(derive_seed(seed, "playouts")), np.zeros(masks.shape)
    alone = (table_sizes(observations) == 1)[:, None]
    for moves, max_rounds in ((masks * alone, LONE_MAX_ROUNDS), (masks * ~alone, MAX_ROUNDS)):
        for games in playouts(observations, moves, agent, samples, max_rounds, seed):
            np.add.at(sums.ravel(), games.rows * masks.shape[1] + games.actions, games.returns)
    return np.where(masks, sums / samples, np.nan)


def win_chances(observations: ArrayLike) -> NDArray[np.float64]:
    """The chance that the seat to move wins among strong players, from 0 to 1.

    An unfinished game is shared equally. A lone player always wins in the end.
    """
    observations = checked_observations(observations)
    require_possible(observations)
    sizes, chances = table_sizes(observations), np.ones(len(observations))
    shared = sizes > 1
    chances[shared] = chance_from(_expected_rewards(observations[shared]), sizes[shared])
    return chances


def _expected_rewards(observations: Observations) -> ArrayLike:
    return by_table_size(
        lambda size, seen: shipped_network(CRITIC, size).values(seen), observations
    )


# Trying every legal move on games that are sampled to fit a position.


_GAMES_AT_ONCE = 4_096
_STREAMS_APART = np.uint64(0xD1342543DE82EF95)  # any large odd number


class Playouts(NamedTuple):
    """One entry for each game that was played out."""

    rows: Indices  # the position
    samples: Indices  # which of its sampled games
    actions: Actions  # the move that was tried
    returns: NDArray[np.float64]  # all that the mover then earned
    turns: NDArray[np.int64]  # that were played
    cut_off: Flags
    observations: Observations  # the mover's, at the end
    hands: NDArray[np.int8] | None  # by seat and rank, at the start; only with log_odds


def playouts(
    observations: Observations,
    masks: Masks,
    bot: Agent,
    samples: int,
    max_rounds: int,
    seed: int | None,
    log_odds: LogOdds | None = None,
) -> Iterator[Playouts]:
    """Play out every legal move on sampled games, in batches of a bounded size.

    ``bot`` plays every seat after the first move. A position's games follow from the seed and that
    position alone.
    """
    require_possible(observations)
    sizes, moves = table_sizes(observations), masks.sum(axis=1)
    for players in np.unique(sizes[moves > 0]).tolist():
        positions = np.flatnonzero((sizes == players) & (moves > 0))
        most_moves = int(moves[positions].max())
        streams = np.array([_stream(observations[row], seed) for row in positions], np.uint64)
        total = len(positions) * samples
        at_once = min(total, _GAMES_AT_ONCE // most_moves)
        tables = Tables(at_once * most_moves, players, max_rounds, use_table_rng=True)
        for number in range(players):
            tables.seat(Seat(bot), number)
        for start in range(0, total, at_once):
            places, numbers = np.divmod(np.arange(start, min(start + at_once, total)), samples)
            rows = positions[places]
            own_streams = streams[places] + numbers.astype(np.uint64) * _STREAMS_APART
            games = fitting_tables(observations, rows, own_streams, log_odds)
            tried, actions = np.divmod(np.flatnonzero(masks[rows]), masks.shape[1])
            result = tables.play_out(games.take(tried), actions)
            if (illegal := result.forfeited).any():
                row, action = rows[tried][illegal][0], actions[illegal][0]
                raise InputError(f"mask {row} allows action {action}, but its observation does not")
            returns, turns = result.rewards[:, OWN_SEAT], tables.turns[: len(tried)]
            if players == 1:  # Alone, a result has the last turn's reward only.
                returns = lone_reward(tables.winners[: len(tried)] != NOBODY, turns)
            yield Playouts(
                rows[tried],
                numbers[tried],
                actions,
                returns,
                turns,
                result.truncated,
                result.observations,
                None if log_odds is None else hands_at(games)[tried],
            )


def _stream(observation: Observations, seed: int | None) -> int:
    return derive_seed(seed, f"games that fit {zlib.crc32(observation.tobytes())}")
