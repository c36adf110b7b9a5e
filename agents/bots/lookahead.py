"""What moves and positions are worth, for bots that look ahead and for the coach."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fourkind_env.batch.playouts import playouts
from fourkind_env.layout import Observations
from fourkind_env.model.positions import (
    checked_batch,
    checked_observations,
    require_possible_in,
    table_sizes,
)
from fourkind_env.model.rewards import chance_from
from fourkind_env.support.errors import whole_number
from fourkind_env.support.seeds import derive_seed

from ..networks.network import Network
from ..networks.weights import for_each_table_size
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
    require_possible_in(observations)
    sizes, chances = table_sizes(observations), np.ones(len(observations))
    shared = sizes > 1
    chances[shared] = chance_from(_expected_rewards(observations[shared]), sizes[shared])
    return chances


def _expected_rewards(observations: Observations) -> ArrayLike:
    return for_each_table_size(CRITIC, Network.values, observations)
