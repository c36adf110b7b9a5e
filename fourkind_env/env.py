"""One table as a Gymnasium environment, and what the other environments share with it."""

import traceback
import warnings
from typing import TYPE_CHECKING, Any, ClassVar, SupportsIndex, TypeAlias

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from numpy.typing import NDArray

from . import compact
from .batch.opponents import Opponents
from .batch.tables import Tables
from .engine.episode import CALLER, CUT_OFF, FORFEITED
from .engine.table import NOBODY
from .game import Game, Scene, checked_action
from .layout import NUM_ACTIONS, OWN_SEAT, Masks, Observations, upper_bounds
from .support.errors import InputError, require_pygame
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


class OnTables:
    """What a Gymnasium environment of ours keeps in step with its ``tables``."""

    tables: Tables

    @property
    def spec(self) -> EnvSpec | None:
        """Gymnasium fills it with the arguments and copies it, so it must hold no live model."""
        return getattr(self, "_spec", None)

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        if spec and spec.kwargs.get("opponents") is (lineup := self.tables.lineup_at(0)).given:
            spec.kwargs = spec.kwargs | {"opponents": lineup.picklable}
        self._spec = spec

    @property
    def np_random(self) -> np.random.Generator:
        """A generator that is assigned to this decides the deals from then on."""
        return super().np_random  # type: ignore[misc,no-any-return]

    @np_random.setter
    def np_random(self, value: np.random.Generator) -> None:
        self.tables.use_generator(value)
        self._np_random: np.random.Generator | None = value
        self._np_random_seed: int | None = -1


if TYPE_CHECKING:
    from .drawing import Screen

Frame: TypeAlias = str | NDArray[np.uint8] | None

RENDER_METADATA: dict[str, Any] = {"render_modes": ["ansi", "rgb_array", "human"], "render_fps": 2}


class Renderer:
    """Shows a game as one seat sees it. It imports pygame only when a picture is first needed."""

    def __init__(self, mode: str | None) -> None:
        if mode is not None and mode not in RENDER_METADATA["render_modes"]:
            modes = ", ".join(RENDER_METADATA["render_modes"])
            raise InputError(f"unknown render_mode {quoted(mode)}: the modes are {modes}")
        self._mode = mode
        self._screen: Screen | None = None

    def render(self, game: Game, seat: int) -> Frame:
        if self._mode is None:
            gymnasium.logger.warn("render() does nothing without a render_mode")
            return None
        scene = Scene.of(game, seat)
        if self._mode == "ansi":
            return scene.as_text()
        require_pygame()
        from . import drawing

        if self._mode == "rgb_array":
            return drawing.picture_of(scene)
        self._screen = self._screen or drawing.Screen()
        self._screen.show(scene, RENDER_METADATA["render_fps"])
        return None

    def close(self) -> None:
        if self._screen is not None:
            self._screen.close()
            self._screen = None

    def __getstate__(self) -> dict[str, Any]:
        """The state for a copy, which opens a window of its own."""
        return {**vars(self), "_screen": None}


class FourKindEnv(OnTables, gymnasium.Env[Observations, SupportsIndex]):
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
        return self._renderer.render(self.game, OWN_SEAT)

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
