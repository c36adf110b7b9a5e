"""What an environment does about a masked action."""

import warnings

from ..support.errors import InputError
from ..support.text import quoted

# Gymnasium's and SB3's checkers step at random, and forfeit up to eleven games.
_SUSPICIOUS = 12


class ForfeitCounter:
    """Counts forfeits, and warns of a learner that ignores masks. If ``strict``, there are none."""

    def __init__(self, on_illegal: str) -> None:
        if on_illegal not in ("forfeit", "raise"):
            raise InputError(f"on_illegal must be 'forfeit' or 'raise', not {quoted(on_illegal)}")
        self.strict = on_illegal == "raise"
        self._count = 0

    def add(self, games: int) -> None:
        before, self._count = self._count, self._count + games
        if before < _SUSPICIOUS <= self._count:
            warnings.warn(
                "game after game is forfeited by an action that the mask forbids. Choose among "
                "info['action_mask']; in Stable-Baselines3, use sb3-contrib's MaskablePPO and its "
                "evaluate_policy and MaskableEvalCallback, since SB3's own ignore masks",
                stacklevel=1,
            )
