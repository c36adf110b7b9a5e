"""``FourKindVecEnv``: the native tables behind Stable-Baselines3's ``VecEnv`` interface."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from fourkind_env.batch.attributes import TableAttributes
from fourkind_env.batch.episodes import EMPTY_FINAL_INFO, Episodes
from fourkind_env.batch.forfeits import ForfeitCounter
from fourkind_env.batch.opponents import Opponents
from fourkind_env.batch.tables import LEARNER, StepResult
from fourkind_env.layout import Masks, Observations
from fourkind_env.spaces import spaces_for
from fourkind_env.support.errors import InputError
from fourkind_env.support.pickling import OwnsArrays
from fourkind_env.support.seeds import derive_seed


class FourKindVecEnv(OwnsArrays, VecEnv):
    """Many tables of ``FourKind-v0`` for Stable-Baselines3, with masks for MaskablePPO.

    It takes the arguments of ``gymnasium.make_vec``, except that a masked action raises by default.
    With ``compact`` they are tables of ``FourKindCompact-v0``. It draws no pictures.
    """

    def __init__(
        self,
        num_envs: int = 512,
        num_players: int = 2,
        opponents: Opponents = "greedy",
        max_rounds: int | None = 100,
        on_illegal: str = "raise",
        num_threads: int = 1,
        compact: bool = False,
    ) -> None:
        self._forfeits = ForfeitCounter(on_illegal)
        self._tables = Episodes(
            num_envs, num_players, max_rounds, compact=compact, num_threads=num_threads
        )
        self._tables.seat_opponents(opponents)
        observations, actions = spaces_for(num_players, compact)
        self._attributes = TableAttributes(
            self._tables, observation_space=observations, action_space=actions, render_mode=None
        )
        self.num_envs = self._tables.count
        super().__init__(self.num_envs, observations, actions)
        self._returns = np.zeros(self.num_envs)
        self._lengths = np.zeros(self.num_envs, dtype=np.int64)

    def set_opponents(self, opponents: Opponents) -> None:
        """Seat other opponents at every table. They take over at once, also in mid-game."""
        self._tables.seat_opponents(opponents)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Seed the next reset. Runs seeded ``s`` and ``s + 1`` share no deals."""
        first = derive_seed(seed, "training tables")
        self._seeds = [first + index for index in range(self.num_envs)]
        return self._seeds

    def reset(self) -> Observations:
        """Deal at every table. Options from ``set_options`` must be the same for all."""
        if any(options != self._options[0] for options in self._options):
            raise InputError("FourKindVecEnv takes the same reset options for all its tables")
        result = self._tables.reset(self._seeds, self._options[0])
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        self._masks = result.masks
        return result.observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        result = self._tables.step(self._actions, self._forfeits.strict)
        self._forfeits.add(int(result.forfeited.sum()))
        rewards, dones = result.rewards[:, LEARNER].astype(np.float32), result.done
        infos = self._infos(result)
        self._tables.restart(result.ended, result)
        self._masks = result.masks
        return result.observations, rewards, dones, infos

    def _infos(self, result: StepResult) -> list[dict[str, Any]]:
        """A game that has ended has ``episode``, as under a Monitor."""
        self._returns += result.rewards[:, LEARNER]
        self._lengths += 1
        usual = EMPTY_FINAL_INFO if self._tables.compact else {}
        infos: list[dict[str, Any]] = [dict(usual) for _ in range(self.num_envs)]
        truncated = result.truncated
        for index in result.ended.tolist():
            infos[index] |= self._tables.final_info(result.statuses[index], index) | {
                "terminal_observation": result.observations[index].copy(),
                "TimeLimit.truncated": bool(truncated[index]),
                "episode": {"r": float(self._returns[index]), "l": int(self._lengths[index])},
            }
            self._returns[index] = self._lengths[index] = 0
        return infos

    def action_masks(self) -> Masks:
        """The legal actions at every table."""
        return self._masks.copy()

    def hands(self) -> NDArray[np.int8]:
        """The true copies of each rank, shaped ``(num_envs, num_players, 13)``, from seat 0 on."""
        return self._tables.hands()

    def rivals(self) -> NDArray[np.str_]:
        """The spec in each seat but the first, shaped ``(num_envs, num_players - 1)``."""
        return self._tables.rivals()

    def env_method(
        self, method_name: str, *method_args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name == "action_masks":  # MaskablePPO asks on every step.
            masks = self.action_masks()
            return list(masks if indices is None else masks[list(self._get_indices(indices))])
        if method_name == "set_opponents":  # One bot for all those tables, not one for each.
            [opponents] = *method_args, *kwargs.values()
            self.set_attr("opponents", opponents, indices)
            return [None for _ in self._get_indices(indices)]
        return [method(*method_args, **kwargs) for method in self.get_attr(method_name, indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        where = list(self._get_indices(indices))
        try:
            return self._attributes.get(attr_name, where)
        except AttributeError:
            return [getattr(self, attr_name)] * len(where)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        where = self._tables.everywhere[list(self._get_indices(indices))]
        self._attributes.set(attr_name, value, where)

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        self._tables.end_games()
