"""What the Gymnasium, vector and PettingZoo environments have in common."""

from typing import Any

import numpy as np
from gymnasium import spaces

from .layout import NUM_ACTIONS, upper_bounds
from .support.errors import InputError, quoted


def observation_space() -> spaces.Space[Any]:
    return spaces.Box(0, upper_bounds(), dtype=np.float32)


def action_space() -> spaces.Discrete[np.int64]:
    return spaces.Discrete(NUM_ACTIONS)


def mask_space() -> spaces.Box:
    return spaces.Box(0, 1, (NUM_ACTIONS,), dtype=np.int8)


def is_strict(on_illegal: str) -> bool:
    """Whether a masked action raises, as opposed to forfeiting the game."""
    if on_illegal not in ("forfeit", "raise"):
        raise InputError(f"on_illegal must be 'forfeit' or 'raise', not {quoted(on_illegal)}")
    return on_illegal == "raise"
