"""One table, stepped without a batch's overhead."""

from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from ..engine import kernels
from ..engine.status import CALLER, FIRST_AGENT, is_over
from ..layout import DRAW, Masks, Observations
from ..model.game import Game, game_at, table_of
from ..support.errors import IllegalMove
from .episodes import Episodes
from .tables import Indices, StepResult


class SingleTable(Episodes):
    """A batch of one table, whose ``Game`` stays the same object."""

    def __init__(self, num_players: int, max_rounds: int | None, **options: bool) -> None:
        super().__init__(1, num_players, max_rounds, **options)
        self._game = game_at(self._array)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Restore it so that whoever held the live game, and was copied along, holds the copy's."""
        super().__setstate__(state)
        self._array = table_of(self._game)

    def game(self, index: int = 0) -> Game:
        self.require_dealt()
        return self._game

    def restart(self, ended: Indices, result: StepResult) -> None:
        """Deal by this table's own kernel, so that the batch's is never compiled."""
        self.in_play = False
        observation, mask, status, reward = self.step_alone(None, strict=False)
        result.observations[0], result.masks[0] = observation, mask
        result.statuses[0], result.rewards[0] = status, reward
        self.in_play = True

    def step_alone(
        self, action: int | None, strict: bool
    ) -> tuple[Observations, Masks, int, float]:
        """As ``step``, but None deals anew.

        The action must be in the space. Return the observation, mask, status and reward.
        """
        observation = np.empty(self.num_features, np.float32)
        mask = np.empty(self.num_actions, np.int8)
        mover, move = (kernels.DEALER, DRAW) if action is None else (CALLER, action)
        pools = self._seating.pools
        while True:
            mover, reward = kernels.step_table(
                self._array, pools, mover, move, strict, self._compact_seats, observation, mask
            )
            if mover < FIRST_AGENT:
                break
            move = self._seating.ask(self._array, mover, self.everywhere).item()
        if mover == kernels.OUT_OF_TURN:
            raise ResetNeeded("no episode is waiting for a move: call reset() before step()")
        if mover == kernels.ILLEGAL:
            raise IllegalMove(self._why_illegal(0, action))
        if self._seating.any_remembers:
            self._seating.close_games(self._array, self.everywhere if is_over(mover) else None)
        return observation, mask, mover, reward
