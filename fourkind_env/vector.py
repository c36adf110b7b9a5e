"""The native vector environments behind ``gymnasium.make_vec``."""

import collections
from typing import Any, ClassVar

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from numpy.typing import ArrayLike, NDArray

from .batch.attributes import TableAttributes, portable_spec
from .batch.episodes import EMPTY_FINAL_INFO, Episodes
from .batch.forfeits import ForfeitCounter
from .batch.opponents import Opponents
from .batch.tables import LEARNER, StepResult
from .drawing.renderer import RENDER_METADATA, Frame, Renderer
from .layout import Flags, Masks, Observations
from .support.errors import InputError, whole_number
from .support.text import quoted
from .vector_base import BaseVectorEnv, Info, Seeds, at_tables


class FourKindVectorEnv(BaseVectorEnv):
    """Many tables of ``FourKind-v0``, stepped in one compiled call.

    It takes the arguments of the single environment, and:

    - ``num_envs``: the number of tables, at most 1,048,576.
    - ``autoreset_mode``: Gymnasium's next-step (the default) or same-step mode.
    - ``num_threads``: how many threads may share a step. Results do not depend on it.
    - ``max_episode_steps``: truncates after so many of the learner's steps, as ``TimeLimit`` does.
    """

    metadata = RENDER_METADATA
    compact: ClassVar[bool] = False
    spec = portable_spec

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
        max_episode_steps: int | None = None,
    ) -> None:
        self._renderer = Renderer(render_mode)
        self._forfeits = ForfeitCounter(on_illegal)
        self.autoreset_mode = _checked_mode(autoreset_mode)  # TorchRL reads it here.
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        options = {"compact": self.compact, "num_threads": num_threads}
        super().__init__(Episodes(num_envs, num_players, max_rounds, **options))
        self._tables.seat_opponents(opponents)
        self._max_steps = None
        if max_episode_steps not in (None, -1):  # gymnasium.make takes -1 for no limit.
            self._max_steps = whole_number("max_episode_steps", max_episode_steps, 1)
        self._steps = np.zeros(self.num_envs, dtype=np.int64)
        self.render_mode = render_mode
        self._attributes = TableAttributes(
            self._tables,
            observation_space=self.single_observation_space,
            action_space=self.single_action_space,
            render_mode=render_mode,
            metadata=self.metadata,
        )

    def set_opponents(self, opponents: Opponents) -> None:
        """Seat other opponents at every table. They take over at once, also in mid-game."""
        self._tables.seat_opponents(opponents)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Each table's attribute. As in Gymnasium's own vector environments, a method is called."""
        return self.call(name)

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """For each table, an attribute of the single environment or the result of its method."""
        if name == "render":
            return self.render() or (None,) * self.num_envs
        if name == "spec":
            return (self.spec,) * self.num_envs
        if name == "set_opponents":
            self.set_opponents(*args, **kwargs)
            return (None,) * self.num_envs
        found = self._attributes.get(name, range(self.num_envs))
        calls = name != "opponents"  # A bot may be callable.
        return tuple(it(*args, **kwargs) if calls and callable(it) else it for it in found)

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute at all tables, or from a list or tuple with a value for each."""
        if not isinstance(values, list | tuple):
            self._attributes.set(name, values, self._tables.everywhere)
            return
        if len(values) != self.num_envs:
            raise InputError(f"expected one value or {self.num_envs}, not {len(values)}")
        alike = collections.defaultdict(list)
        for index, value in enumerate(values):
            alike[value if isinstance(value, str) else id(value)].append(index)
        for where in alike.values():
            self._attributes.set(name, values[where[0]], np.array(where))

    def reset(
        self, *, seed: Seeds = None, options: Info | None = None
    ) -> tuple[Observations, Info]:
        """Deal at every table, or at those marked in ``options["reset_mask"]``.

        The seed ``s`` stands for the list ``[s, s + 1, ...]``.
        """
        result, chosen = self._reset(seed, options)
        if self.render_mode == "human":
            self.render()
        self._steps[chosen] = 0
        result.masks[~chosen] = 0
        return result.observations, self._usual_info(result.masks, chosen)

    def step(
        self, actions: ArrayLike
    ) -> tuple[Observations, NDArray[np.float64], Flags, Flags, Info]:
        result = self._tables.step(actions, self._forfeits.strict)
        terminated, truncated = result.terminated, result.truncated
        rewards = result.rewards[:, LEARNER]
        info = self._usual_info(result.masks, np.ones(self.num_envs, np.bool_))
        if self._max_steps is not None:
            truncated |= self._out_of_steps(result.done, self._max_steps)
        ended = terminated | truncated
        if np.count_nonzero(ended):  # It is several times faster than any().
            if self.autoreset_mode is AutoresetMode.SAME_STEP:
                rewards = rewards.copy()
                info |= self._restart(result, ended)
            else:
                self._add_outcomes(info, result)
        if self.render_mode == "human":
            self.render()
        return result.observations, rewards, terminated, truncated, info

    def render(self) -> tuple[Frame, ...] | None:  # type: ignore[override]
        """A frame for each table. The ``human`` window shows the first table."""
        if not self._tables.in_play:
            raise ResetNeeded("call reset() before render()")
        shown = range(1 if self.render_mode == "human" else self.num_envs)
        frames = tuple(self._renderer.render(self._tables.game(index), LEARNER) for index in shown)
        return None if frames[0] is None else frames

    def close_extras(self, **kwargs: Any) -> None:
        super().close_extras()
        self._renderer.close()

    def _out_of_steps(self, done: Flags, limit: int) -> Flags:
        self._steps += 1
        over = self._steps >= limit
        self._tables.abandon(np.flatnonzero(over))
        # A step that only deals belongs to no episode.
        self._steps[over | done] = -1 if self.autoreset_mode is AutoresetMode.NEXT_STEP else 0
        return over

    def _usual_info(self, masks: Masks, tables: Flags) -> Info:
        """The info of these tables while their games go on, each key with its ``_key`` mask."""
        info = {"action_mask": masks, "_action_mask": tables}
        for key, value in EMPTY_FINAL_INFO.items() if self.compact else ():
            info[key], info[f"_{key}"] = tables * np.asarray(value), tables.copy()
        return info

    def _add_outcomes(self, info: Info, result: StepResult) -> None:
        """``Episodes.final_info`` for all tables at once."""
        done, forfeited, winners = result.done, result.forfeited, self._tables.winners
        forfeits = int(np.count_nonzero(forfeited))
        self._forfeits.add(forfeits)
        if np.count_nonzero(done):
            info["winner"] = winners * info.setdefault("_winner", done)
            info["is_success"] = (winners == LEARNER) & info.setdefault("_is_success", done.copy())
        if forfeits:
            info["illegal_action"] = forfeited
            info.setdefault("_illegal_action", forfeited.copy())

    def _restart(self, result: StepResult, ended: Flags) -> Info:
        """Deal at the ended tables now, and return the info that keeps their last step."""
        where = np.flatnonzero(ended)
        final_obs = at_tables(result.observations[where], where, self.num_envs)
        final_masks = np.zeros_like(result.masks)
        final_masks[where] = result.masks[where]
        final_info = self._usual_info(final_masks, ended.copy())
        self._add_outcomes(final_info, result)
        self._tables.restart(where, result)
        return {
            "final_obs": final_obs,
            "_final_obs": ended,
            "final_info": final_info,
            "_final_info": ended.copy(),
        }


class FourKindCompactVectorEnv(FourKindVectorEnv):
    """Many tables of ``FourKindCompact-v0``."""

    compact = True


def _checked_mode(mode: AutoresetMode | str) -> AutoresetMode:
    for supported in (AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP):
        if mode in (supported, supported.value):
            return supported
    raise InputError(f"autoreset_mode must be 'NextStep' or 'SameStep', not {quoted(mode)}")
