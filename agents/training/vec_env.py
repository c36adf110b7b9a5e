"""``FourKindVecEnv``: the native tables behind Stable-Baselines3's ``VecEnv`` interface."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from fourkind_env import spaces
from fourkind_env.batch.tables import Opponent, Opponents, Report, Tables
from fourkind_env.engine.episode import LEARNER
from fourkind_env.engine.rng import state_for
from fourkind_env.layout import Masks, Observations
from fourkind_env.support.errors import InputError

from ..bots.loading import load_agent


class FourKindVecEnv(VecEnv):
    """Many tables of ``FourKind-v0`` for Stable-Baselines3, with masks for MaskablePPO.

    It takes the arguments of ``gymnasium.make_vec``, except that ``opponents`` may be any specs
    and a masked action raises by default. It draws no pictures.
    """

    _rewards_every_seat = False

    def __init__(
        self,
        num_envs: int = 512,
        num_players: int = 2,
        opponents: Opponents = "greedy",
        max_rounds: int | None = 100,
        on_illegal: str = "raise",
        num_threads: int = 1,
    ) -> None:
        self._strict = spaces.is_strict(on_illegal)
        self._tables = Tables(
            num_envs,
            num_players,
            max_rounds,
            reward_every_seat=self._rewards_every_seat,
            num_threads=num_threads,
        )
        self._seat(opponents)
        self.render_mode = None
        super().__init__(self._tables.count, spaces.observation_space(), spaces.action_space())
        self._returns = np.zeros(self.num_envs)
        self._lengths = np.zeros(self.num_envs, dtype=np.int64)

    def _seat(self, opponents: Opponents) -> None:
        def loaded(opponent: Opponent) -> Opponent:
            return load_agent(opponent) if isinstance(opponent, str) else opponent

        if isinstance(opponents, str) or not isinstance(opponents, Sequence):
            self._tables.seat_opponents(loaded(opponents))
        else:
            self._tables.seat_opponents([loaded(opponent) for opponent in opponents])

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Seed the next reset. Runs seeded ``s`` and ``s + 1`` share no deals."""
        first = state_for(seed, "training tables")
        self._seeds = [first + index for index in range(self.num_envs)]
        return self._seeds

    def reset(self) -> Observations:
        """Deal at every table. Options from ``set_options`` must be the same for all."""
        if any(options != self._options[0] for options in self._options):
            raise InputError("FourKindVecEnv takes the same reset options for all its tables")
        report = self._tables.reset(self._seeds, self._options[0])
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        self._masks = report.masks
        return report.observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        report = self._tables.step(self._actions, self._strict)
        rewards, dones = report.rewards[:, LEARNER].astype(np.float32), report.statuses < 0
        infos = self._infos(report)
        self._tables.restart(report.ended, report)
        self._masks = report.masks
        return report.observations, rewards, dones, infos

    def _infos(self, report: Report) -> list[dict[str, Any]]:
        """Empty for a game in progress. An ended one has ``episode``, as under a Monitor."""
        self._returns += report.rewards[:, LEARNER]
        self._lengths += 1
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        truncated = report.truncated
        for index in report.ended.tolist():
            infos[index] = self._tables.final_info(report.statuses[index], index) | {
                "terminal_observation": report.observations[index].copy(),
                "TimeLimit.truncated": bool(truncated[index]),
                "episode": {"r": float(self._returns[index]), "l": int(self._lengths[index])},
            }
            self._returns[index] = self._lengths[index] = 0
        return infos

    def action_masks(self) -> Masks:
        """The legal actions at every table."""
        return self._masks.copy()

    def env_method(
        self, method_name: str, *method_args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name != "action_masks":
            raise AttributeError(f"a table of FourKindVecEnv has no method {method_name!r}")
        masks = self.action_masks()
        return list(masks if indices is None else masks[list(self._get_indices(indices))])

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"a table of FourKindVecEnv has no attribute {attr_name!r} to set")

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        """There is nothing to release."""
