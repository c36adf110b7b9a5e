"""What all the environments share: their spaces, their ``spec``, and their care of forfeits."""

import traceback
import warnings
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec

from . import compact
from .engine.table import NOBODY
from .layout import NUM_ACTIONS, upper_bounds
from .support.errors import InputError
from .support.text import quoted

Spaces = tuple[spaces.Space[Any], spaces.Discrete[np.int64]]

# What the compact environments' info has until the last step of an episode.
EMPTY_FINAL_INFO = {"winner": NOBODY, "is_success": False, "illegal_action": False}


def spaces_for(num_players: int, is_compact: bool) -> Spaces:
    """The observation space and the action space."""
    if is_compact:
        return compact.observation_space(num_players), compact.action_space(num_players)
    return spaces.Box(0, upper_bounds(), dtype=np.float32), spaces.Discrete(NUM_ACTIONS)


class ForfeitWarner:
    """Warns, once, of a learner that ignores masks. If ``strict``, there are none."""

    def __init__(self, on_illegal: str) -> None:
        if on_illegal not in ("forfeit", "raise"):
            raise InputError(f"on_illegal must be 'forfeit' or 'raise', not {quoted(on_illegal)}")
        self.strict = on_illegal == "raise"
        self.warns = True

    def add(self, games: int) -> None:
        if not (games and self.warns):
            return
        # Gymnasium's and SB3's checkers step at random on purpose.
        callers = (frame.f_globals.get("__name__") for frame, _ in traceback.walk_stack(None))
        if not any(str(module).endswith(".env_checker") for module in callers):
            self.warns = False
            warnings.warn(
                "a game was forfeited by an action that the mask forbids. Choose among "
                "info['action_mask']; in Stable-Baselines3, use sb3-contrib's MaskablePPO and its "
                "evaluate_policy and MaskableEvalCallback, since SB3's own ignore masks",
                stacklevel=1,
            )


def _keep_spec(env: Any, spec: EnvSpec | None) -> None:
    if spec is not None and spec.kwargs.get("opponents") is env.tables.lineup_at(0).given:
        spec.kwargs = spec.kwargs | {"opponents": env.tables.lineup_at(0).portable}
    env._spec = spec


# An environment's ``spec``, which Gymnasium fills with its arguments and which is copied with it.
portable_spec: Any = property(lambda env: getattr(env, "_spec", None), _keep_spec)
