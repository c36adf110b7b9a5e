"""The spaces of either view, for the Gymnasium, PettingZoo and SB3 environments."""

from typing import Any

import numpy as np
from gymnasium import spaces

from . import compact
from .layout import NUM_ACTIONS, upper_bounds

Spaces = tuple[spaces.Space[Any], spaces.Discrete[np.int64]]


def spaces_for(num_players: int, is_compact: bool) -> Spaces:
    """The observation space and the action space."""
    if is_compact:
        return compact.observation_space(num_players), compact.action_space(num_players)
    return spaces.Box(0, upper_bounds(), dtype=np.float32), spaces.Discrete(NUM_ACTIONS)
