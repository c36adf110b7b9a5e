"""Trying every legal move on games that are sampled to fit a position."""

import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.episode import LEARNER
from ..engine.kernels import Indices
from ..engine.rewards import lone_reward
from ..engine.table import NOBODY
from ..layout import Actions, Flags, Masks, Observations
from ..model.positions import LogOdds, fitting_tables, hands_at, require_possible_in, table_sizes
from ..support.errors import InputError
from ..support.seeds import derive_seed
from .agent import Agent
from .seats import Seat
from .tables import Tables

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
    require_possible_in(observations)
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
            returns, turns = result.rewards[:, LEARNER], tables.turns[: len(tried)]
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
