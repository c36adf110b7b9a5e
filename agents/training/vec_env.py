"""``FourKindVecEnv``: the native tables behind Stable-Baselines3's ``VecEnv`` interface."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from fourkind_env.batch.opponents import Opponents
from fourkind_env.engine.rng import derive_seed
from fourkind_env.engine.table import OwnsArrays
from fourkind_env.env import EMPTY_FINAL_INFO
from fourkind_env.layout import OWN_SEAT, Flags, Masks, Observations
from fourkind_env.support.errors import InputError
from fourkind_env.vector import FourKindCompactVectorEnv, FourKindVectorEnv, Info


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
        kind = FourKindCompactVectorEnv if compact else FourKindVectorEnv
        self._envs = envs = kind(
            num_envs, num_players, opponents, max_rounds, on_illegal, None, "SameStep", num_threads
        )
        self.num_envs = envs.num_envs
        super().__init__(self.num_envs, envs.single_observation_space, envs.single_action_space)
        self._returns = np.zeros(self.num_envs)
        self._lengths = np.zeros(self.num_envs, dtype=np.int64)

    def set_opponents(self, opponents: Opponents) -> None:
        """Seat other opponents at every table. They take over at once, also in mid-game."""
        self._envs.set_opponents(opponents)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Seed the next reset. Runs seeded ``s`` and ``s + 1`` share no deals."""
        first = derive_seed(seed, "training tables")
        self._seeds = [first + index for index in range(self.num_envs)]
        return self._seeds

    def reset(self) -> Observations:
        """Deal at every table. Options from ``set_options`` must be the same for all."""
        if any(options != self._options[0] for options in self._options):
            raise InputError("FourKindVecEnv takes the same reset options for all its tables")
        observations, info = self._envs.reset(seed=self._seeds, options=self._options[0])
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        self._masks: Masks = info["action_mask"]
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self._envs.step(self._actions)
        self._masks, dones = info["action_mask"], terminated | truncated
        self._returns += rewards
        self._lengths += 1
        usual = EMPTY_FINAL_INFO if self._envs.compact else {}
        infos: list[Info] = list(map(dict.copy, [usual] * self.num_envs))
        if "final_info" in info:
            self._add_endings(infos, info, truncated)
        return observations, rewards.astype(np.float32), dones, infos

    def _add_endings(self, infos: list[Info], info: Info, truncated: Flags) -> None:
        """A game that has ended has ``episode``, as under a Monitor."""
        ended, final = np.flatnonzero(info["_final_info"]), info["final_info"]
        columns = final["winner"], info["final_obs"], truncated, self._returns, self._lengths
        for index, winner, last_seen, is_cut_off, earned, length in zip(
            ended.tolist(), *(column[ended].tolist() for column in columns), strict=True
        ):
            infos[index] |= {
                "winner": winner,
                "is_success": winner == OWN_SEAT,
                "terminal_observation": last_seen,
                "TimeLimit.truncated": is_cut_off,
                "episode": {"r": earned, "l": length},
            }
        for index in np.flatnonzero(final.get("illegal_action", False)).tolist():
            infos[index]["illegal_action"] = True
        self._returns[ended] = self._lengths[ended] = 0

    def action_masks(self) -> Masks:
        """The legal actions at every table."""
        return self._masks.copy()

    def hands(self) -> NDArray[np.int8]:
        """The true copies of each rank, shaped ``(num_envs, num_players, 13)``, from seat 0 on."""
        return self._envs.hands()

    def rivals(self) -> NDArray[np.str_]:
        """The spec in each seat but the first, shaped ``(num_envs, num_players - 1)``."""
        return self._envs.rivals()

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
            return [self._envs.attribute_at(attr_name, index) for index in where]
        except AttributeError:
            return [getattr(self, attr_name)] * len(where)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        where = np.arange(self.num_envs)[list(self._get_indices(indices))]
        self._envs.set_attribute_at(attr_name, value, where)

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        self._envs.close()
