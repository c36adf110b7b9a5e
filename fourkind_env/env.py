"""``FourKind-v0``: one table as a Gymnasium environment."""

from typing import Any, SupportsIndex

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from . import spaces
from .batch.tables import Opponents, Tables
from .drawing.renderer import RENDER_METADATA, Frame, Renderer
from .engine import kernels
from .engine.episode import CALLER, CUT_OFF, FIRST_AGENT, LEARNER
from .layout import DRAW, NUM_ACTIONS, OBSERVATION_SIZE, Masks, Observations
from .model.game import Game, checked_action, objection
from .support.errors import IllegalMove


class FourKindEnv(gymnasium.Env[Observations, SupportsIndex]):
    """First to four of a kind, played from seat 0.

    ## Description

    Each player holds four cards. A turn takes the front card of the draw pile, or up to
    ``num_players - 1`` cards from the top of the discard pile, and then discards as many. The first
    to end a turn with four cards of one rank wins. A step is one action of seat 0; the opponents'
    turns are played inside it.

    ## Action Space

    ``Discrete(17)``: 0 draws, 1 to 3 pick up that many, and ``4 + rank`` discards one card of that
    rank (Two is 0, Ace is 12).

    ## Observation Space

    ``Box(321,)`` of float32: 24 numbers for each of the 13 ranks, then 9 about the table. It holds
    what an attentive player remembers and nothing hidden; ``fourkind_env.layout`` names each part.

    ## Starting State

    A shuffled deal with a random first player, played up to seat 0's first move. A game that ends
    before then is dealt again. ``reset`` takes the options ``deck`` and ``first_player``, as
    ``Game`` does.

    ## Rewards

    +1 for a win and ``-1 / (num_players - 1)`` for a loss. Alone: -0.01 for each turn and +1 for
    the win. A forfeit earns -1.

    ## Episode End

    A win or a forfeit terminates. ``max_rounds`` turns for each seat truncate.

    ## Information

    ``action_mask`` (int8) on every step. The last step adds ``winner`` (-1 for none) and
    ``is_success``, and after a forfeit ``illegal_action``.

    ## Arguments

    - ``num_players``: 1 to 4.
    - ``opponents``: a heuristic's name, an Agent, or a sequence with one for each other seat.
    - ``max_rounds``: the limit, or None for none.
    - ``on_illegal``: whether a masked action is to ``"forfeit"`` or to ``"raise"`` IllegalMove.
    - ``render_mode``: ``"ansi"``, ``"rgb_array"``, ``"human"`` or None.
    """

    metadata = RENDER_METADATA

    def __init__(
        self,
        num_players: int = 2,
        opponents: Opponents = "greedy",
        max_rounds: int | None = 100,
        on_illegal: str = "forfeit",
        render_mode: str | None = None,
    ) -> None:
        self._tables = Tables(1, num_players, max_rounds)
        self._tables.seat_opponents(opponents)
        self._strict = spaces.is_strict(on_illegal)
        self._renderer = Renderer(render_mode)
        self._game: Game | None = None
        self.metadata = dict(self.metadata)  # SyncVectorEnv writes into it.
        self.render_mode = render_mode
        self.observation_space = spaces.observation_space()
        self.action_space = spaces.action_space()

    @property
    def game(self) -> Game:
        """The live game, hidden cards and all."""
        if self._game is None:
            raise ResetNeeded("there is no game before the first reset()")
        return self._game

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        if seed is None and not options and self._game is not None:  # the usual case, kept quick
            observation, mask, _, _ = self._play(kernels.DEALER, DRAW)
        else:
            report = self._tables.reset([seed], options)
            observation, mask = report.observations[0], report.masks[0]
            super().reset(seed=None if seed is None else int(seed))
            self._game = self._game or Game._at(self._tables.records)
        if self.render_mode == "human":
            self.render()
        return observation, {"action_mask": mask}

    def step(self, action: SupportsIndex) -> tuple[Observations, float, bool, bool, dict[str, Any]]:
        action = checked_action(action)
        observation, mask, status, reward = self._play(CALLER, action)
        info: dict[str, Any] = {"action_mask": mask}
        if status < 0:
            if status == kernels.OUT_OF_TURN:
                raise ResetNeeded("no episode is waiting for a move: call reset() before step()")
            if status == kernels.ILLEGAL:
                raise IllegalMove(objection(self.game, action))
            info |= self._tables.final_info(status, 0)
        if self.render_mode == "human":
            self.render()
        return observation, reward, status < 0 and status != CUT_OFF, status == CUT_OFF, info

    def _play(self, mover: int, action: int) -> tuple[Observations, Masks, int, float]:
        """One move and all the opponents' answers. This is ``Tables.step`` without the batch."""
        while True:
            observation = np.empty(OBSERVATION_SIZE, np.float32)
            mask = np.empty(NUM_ACTIONS, np.int8)
            mover, reward = kernels.step_table(
                self._tables.records, mover, action, self._strict, observation, mask
            )
            if mover < FIRST_AGENT:
                return observation, mask, mover, reward
            action = self._tables.ask_agent(mover, observation[None], mask[None]).item()

    def action_masks(self) -> Masks:
        """The same mask as ``info["action_mask"]``, under the name that MaskablePPO asks for."""
        return self.game.action_mask()

    def render(self) -> Frame:
        return self._renderer.render(self.game, LEARNER)

    def close(self) -> None:
        self._renderer.close()
