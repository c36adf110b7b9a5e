"""Converting between results and rewards."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..engine.rewards import WIN, lone_reward, loss_reward

__all__ = ["chance_from", "lone_reward", "mean_reward"]


def mean_reward(won: ArrayLike, lost: ArrayLike, players: int) -> NDArray[np.float64]:
    """What a seat earns on average if it wins and loses these shares of its games."""
    return np.asarray(WIN * np.asarray(won) + loss_reward(players) * np.asarray(lost))


def chance_from(rewards: ArrayLike, players: ArrayLike) -> NDArray[np.float64]:
    """The chance of winning that a mean reward stands for, with unfinished games shared equally."""
    loss = loss_reward(np.asarray(players, dtype=np.float64))
    return np.asarray(np.clip((np.asarray(rewards) - loss) / (WIN - loss), 0, 1))
