"""Keeping just enough of a batch's games to go through any of them again."""

from collections.abc import Iterator

import numpy as np

from ..engine import kernels
from ..engine.kernels import Indices
from ..engine.pools import Pools
from ..engine.status import FIRST_AGENT
from ..engine.table import TableArray
from ..layout import Actions
from ..model.game import Game, game_at
from ..model.move import Move, play_move
from ..support.errors import InputError


class MoveLog:
    """The deals and the Agents' answers at tables of bots that were dealt together.

    The heuristics' moves need no log, since they follow from a table's random streams.
    """

    def begin(self, undealt: TableArray, pools: Pools) -> None:
        self._undealt, self._pools = undealt.copy(), pools
        self._answers: list[tuple[Indices, Actions]] = []

    def add(self, tables: Indices, actions: Actions) -> None:
        self._answers.append((tables, actions))

    def game_at(self, index: int, max_moves: int) -> tuple[Game, list[Move], Game]:
        """A table's deal, its moves, and the game when it ended or was forfeited."""
        table = self._undealt[index : index + 1].copy()
        kernels.deal_game(table)
        kernels.draw_from_pools(table, self._pools, np.zeros(1, dtype=np.int64))
        game, answers = game_at(table), self._answers_at(index)
        deal, moves = game.copy(), list[Move]()
        while game.winner is None and game.turns < table["max_turns"][0]:
            mover = int(table["movers"][0, game.current_player])
            action = kernels.ask_heuristic(table, mover) if mover < FIRST_AGENT else next(answers)
            if not game.action_mask()[action]:
                break
            if len(moves) == max_moves:
                raise InputError(f"the game has over {max_moves:,} moves")
            moves.append(play_move(game, action))
        return deal, moves, game

    def _answers_at(self, index: int) -> Iterator[int]:
        for tables, actions in self._answers:
            yield from actions[tables == index].tolist()
