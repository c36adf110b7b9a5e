"""Tables with a bot in every seat, at which one call plays whole games."""

from collections.abc import Sequence

import numpy as np

from ..engine.table import TableArray
from ..layout import Actions
from ..support.seeds import derive_seed
from .move_log import MoveLog
from .tables import Indices, StepResult, Tables


class BotGames(Tables):
    """Tables of bots alone: seat them, ``play``, and read ``winners`` and ``turns``."""

    move_log: MoveLog | None = None

    def play(self, seeds: Sequence[int]) -> None:
        """Play a game at every table, from that table's seed. The first seed is also the bots'."""
        self._array["game_rng"][:, 0] = np.array([*map(derive_seed, seeds)], dtype=np.uint64)
        self._array["abandoned"] = True
        self._seating.reseed(seeds[0])
        self.play_again(self.count)

    def play_again(self, count: int) -> None:
        """Play the next game of their streams at the first so many tables."""
        if self.move_log:
            self.move_log.begin(self._array, self._seating.pools)
        self._deal(self.everywhere[:count], self._new_result())

    def play_out(self, games: TableArray, first_actions: Actions) -> StepResult:
        """Put these games on the first tables, make a move in each, and let the bots play on."""
        where = self.everywhere[: len(games)]
        for setting in ("max_turns", "movers", "members", "pools"):
            games[setting] = self._array[setting][: len(games)]
        # As bytes, since NumPy copies structures field by field.
        self._array[: len(games)].view(np.uint8)[:] = games.view(np.uint8)
        self._seating.draw_from_pools(self._array, where)
        result = self._new_result()
        self._play(where, first_actions, result)
        return StepResult._make(array[: len(games)] for array in result)

    def _ask(self, mover: int, where: Indices) -> Actions:
        answers = super()._ask(mover, where)
        if self.move_log:
            self.move_log.add(where, answers)
        return answers
