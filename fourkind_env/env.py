"""One table as a Gymnasium environment: ``FourKind-v0`` and ``FourKindCompact-v0``."""

from typing import Any, ClassVar, SupportsIndex

import gymnasium
import numpy as np
from numpy.typing import NDArray

from .batch.opponents import Opponents
from .batch.tables import Tables
from .common import EMPTY_FINAL_INFO, ForfeitWarner, portable_spec, spaces_for
from .drawing.renderer import RENDER_METADATA, Frame, Renderer
from .engine.episode import LEARNER
from .engine.status import CALLER, CUT_OFF, FORFEITED
from .layout import Masks, Observations
from .model.game import Game, checked_action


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
    - ``opponents``: a bot's spec, an Agent, a pool such as ``{"style:any": 3, "master": 1}`` from
      which each seat draws at each deal, or a sequence with one of these for each other seat.
    - ``max_rounds``: the limit, or None for none.
    - ``on_illegal``: whether a masked action is to ``"forfeit"`` or to ``"raise"`` IllegalMove.
    - ``render_mode``: ``"ansi"``, ``"rgb_array"``, ``"human"`` or None.
    """

    metadata = RENDER_METADATA
    compact: ClassVar[bool] = False
    spec = portable_spec

    def __init__(
        self,
        num_players: int = 2,
        opponents: Opponents = "greedy",
        max_rounds: int | None = 100,
        on_illegal: str = "forfeit",
        render_mode: str | None = None,
    ) -> None:
        self.tables = Tables(1, num_players, max_rounds, compact=self.compact, single=True)
        self.tables.seat_opponents(opponents)
        self._forfeits = ForfeitWarner(on_illegal)
        self._renderer = Renderer(render_mode)
        self._was_reset = False
        self._usual_info = EMPTY_FINAL_INFO if self.compact else {}
        self.metadata = dict(self.metadata)  # SyncVectorEnv writes into it.
        self.render_mode = render_mode
        self.observation_space, self.action_space = spaces_for(num_players, self.compact)

    @property
    def game(self) -> Game:
        """The live game, hidden cards and all."""
        return self.tables.game()

    def set_opponents(self, opponents: Opponents) -> None:
        """Seat other opponents. They take over at once, also in the middle of a game."""
        self.tables.seat_opponents(opponents)

    def rivals(self) -> NDArray[np.str_]:
        """The spec in each other seat of the current game, as one row. It is for labels."""
        return self.tables.rivals()

    opponents = property(lambda self: self.tables.lineup_at(0).given, set_opponents)

    @property
    def np_random(self) -> np.random.Generator:
        """A generator that is assigned to this decides the deals from then on."""
        return super().np_random

    @np_random.setter
    def np_random(self, value: np.random.Generator) -> None:
        self.tables.use_generator(value)
        self._np_random, self._np_random_seed = value, -1

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        if seed is None and not options and self._was_reset:  # the usual case, kept quick
            observation, mask, _, _ = self.tables.step_alone(None, False)
        else:
            result = self.tables.reset([seed], options)
            observation, mask = result.observations[0], result.masks[0]
            super().reset(seed=None if seed is None else int(seed))
            self._was_reset = True
        if self.render_mode == "human":
            self.render()
        return observation, {"action_mask": mask, **self._usual_info}

    def step(self, action: SupportsIndex) -> tuple[Observations, float, bool, bool, dict[str, Any]]:
        tables = self.tables
        action = checked_action(action, tables.num_actions)
        observation, mask, status, reward = tables.step_alone(action, self._forfeits.strict)
        info: dict[str, Any] = {"action_mask": mask, **self._usual_info}
        over = status != CALLER
        if over:
            info |= tables.final_info(status, 0)
            self._forfeits.add(status == FORFEITED)
        if self.render_mode == "human":
            self.render()
        return observation, reward, over and status != CUT_OFF, status == CUT_OFF, info

    def action_masks(self) -> Masks:
        """The same mask as ``info["action_mask"]``, under the name that MaskablePPO asks for."""
        return self.tables.mask_at(0)

    def render(self) -> Frame:
        return self._renderer.render(self.game, LEARNER)

    def close(self) -> None:
        self.tables.end_games()
        self._renderer.close()


class FourKindCompactEnv(FourKindEnv):
    """``FourKind-v0`` in a view that any learner can learn.

    The game, the deals, the rewards, the opponents and the arguments are the same.

    ## Action Space

    ``Discrete`` of 6, 7, 9 or 11 for one to four players: 0 draws, the next ``num_players - 1``
    pick up that many, and the rest discard a card of the rank in that slot of the hand.

    ## Observation Space

    ``Box`` of 105, 185, 313 or 473 float32, nearly all 0 or 1: see ``fourkind_env.compact``.

    ## Information

    ``action_mask``, ``winner``, ``is_success`` and ``illegal_action``, on every step and on reset.
    """

    compact = True
