"""The native vector environment behind ``gymnasium.make_vec``."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from . import spaces
from .batch.tables import Opponents, Report, Tables
from .drawing.renderer import RENDER_METADATA, Frame, Renderer
from .engine.episode import FORFEITED, LEARNER
from .layout import Observations
from .support.errors import InputError, quoted, whole_number

Flags = NDArray[np.bool_]
Info = dict[str, Any]


class FourKindVectorEnv(VectorEnv[Observations, ArrayLike, NDArray[Any]]):
    """Many tables of ``FourKind-v0``, stepped in one compiled call.

    It takes the arguments of the single environment, and:

    - ``num_envs``: the number of tables, at most 1,048,576.
    - ``autoreset_mode``: Gymnasium's next-step (the default) or same-step mode.
    - ``num_threads``: how many threads may share a step. Results do not depend on it.
    """

    metadata = RENDER_METADATA

    def __init__(
        self,
        num_envs: int = 1,
        num_players: int = 2,
        opponents: Opponents = "greedy",
        max_rounds: int | None = 100,
        on_illegal: str = "forfeit",
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        num_threads: int = 1,
    ) -> None:
        self._renderer = Renderer(render_mode)
        self._strict = spaces.is_strict(on_illegal)
        self.metadata = {**self.metadata, "autoreset_mode": _checked_mode(autoreset_mode)}
        self._same_step = self.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
        self._tables = Tables(num_envs, num_players, max_rounds, num_threads=num_threads)
        self._tables.seat_opponents(opponents)
        self.num_envs = self._tables.count
        self.render_mode = render_mode
        self.single_observation_space = spaces.observation_space()
        self.single_action_space = spaces.action_space()
        self.observation_space = _batch_box(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Observations, Info]:
        """Deal at every table, or at those marked in ``options["reset_mask"]``.

        The seed ``s`` stands for the list ``[s, s + 1, ...]``.
        """
        seeds = self._seed_for_each(seed)
        chosen = np.ones(self.num_envs, dtype=np.bool_)
        if options and "reset_mask" in options:
            chosen = np.array(options["reset_mask"])
            if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_ or not chosen.any():
                raise InputError(f"reset_mask must be {self.num_envs} booleans, one or more true")
        where = np.flatnonzero(chosen)
        report = self._tables.reset([seeds[index] for index in where.tolist()], options, where)
        if seeds[0] is not None:
            super().reset(seed=int(seeds[0]))
        if self.render_mode == "human":
            self.render()
        report.masks[~chosen] = 0
        return report.observations, {"action_mask": report.masks, "_action_mask": chosen}

    def step(
        self, actions: ArrayLike
    ) -> tuple[Observations, NDArray[np.float64], Flags, Flags, Info]:
        report = self._tables.step(actions, self._strict)
        terminated, truncated = report.terminated, report.truncated
        rewards = report.rewards[:, LEARNER]
        info: Info = {"action_mask": report.masks, "_action_mask": np.ones(self.num_envs, np.bool_)}
        ended = terminated | truncated
        if ended.any():
            if self._same_step:
                rewards = rewards.copy()
                info |= self._restart(report, ended)
            else:
                info |= self._final_info(report, ended)
        if self.render_mode == "human":
            self.render()
        return report.observations, rewards, terminated, truncated, info

    def render(self) -> tuple[Frame, ...] | None:  # type: ignore[override]
        """A frame for each table. The ``human`` window shows the first table."""
        if not self._tables.in_play:
            raise ResetNeeded("call reset() before render()")
        shown = range(1 if self.render_mode == "human" else self.num_envs)
        frames = tuple(self._renderer.render(self._tables.game(index), LEARNER) for index in shown)
        return None if frames[0] is None else frames

    def close_extras(self, **kwargs: Any) -> None:
        self._renderer.close()

    def _seed_for_each(self, seed: int | Sequence[int | None] | None) -> Sequence[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if not isinstance(seed, Sequence) and np.ndim(seed) == 0:
            first = whole_number("the seed", seed, 0)
            return range(first, first + self.num_envs)
        seeds = list(seed)  # type: ignore[arg-type]
        if len(seeds) != self.num_envs:
            raise InputError(f"expected one seed or {self.num_envs}, not {len(seeds)}")
        return seeds

    def _final_info(self, report: Report, ended: Flags) -> Info:
        """``Tables.final_info`` for all tables at once, each key with its ``_key`` mask."""
        winners = self._tables.records["winner"]
        info = {
            "winner": np.multiply(winners, ended, dtype=np.int64),
            "_winner": ended,
            "is_success": winners == LEARNER,
            "_is_success": ended.copy(),
        }
        forfeited = report.statuses == FORFEITED
        if forfeited.any():
            info |= {"illegal_action": forfeited, "_illegal_action": forfeited.copy()}
        return info

    def _restart(self, report: Report, ended: Flags) -> Info:
        """Deal at the ended tables now, and return the info that keeps their last step."""
        where = report.ended
        final_obs = np.full(self.num_envs, None, dtype=object)
        final_obs[where] = np.fromiter(report.observations[where], dtype=object, count=len(where))
        final_masks = np.zeros_like(report.masks)
        final_masks[where] = report.masks[where]
        final_info = {"action_mask": final_masks, "_action_mask": ended.copy()}
        final_info |= self._final_info(report, ended.copy())
        self._tables.restart(where, report)
        return {
            "final_obs": final_obs,
            "_final_obs": ended,
            "final_info": final_info,
            "_final_info": ended.copy(),
        }


def _checked_mode(mode: AutoresetMode | str) -> AutoresetMode:
    for supported in (AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP):
        if mode in (supported, supported.value):
            return supported
    raise InputError(f"autoreset_mode must be 'NextStep' or 'SameStep', not {quoted(mode)}")


def _batch_box(box: Any, count: int) -> Box:
    """As ``batch_space``, whose copies of the bounds would take six times the tables' memory."""
    batched = batch_space(box, 1)
    assert isinstance(batched, Box)
    batched._shape = (count, *box.shape)
    for name in ("low", "high", "bounded_below", "bounded_above"):
        setattr(batched, name, np.broadcast_to(getattr(box, name), batched.shape))
    return batched
