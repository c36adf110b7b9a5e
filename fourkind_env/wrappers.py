"""Wrappers that fit the environments to other libraries."""

from typing import Any, SupportsFloat, SupportsIndex

import gymnasium
import numpy as np

from .env import EMPTY_FINAL_INFO
from .layout import Observations

__all__ = ["DictObservation", "FixedInfo"]

Masked = dict[str, Any]
Info = dict[str, Any]


class DictObservation(
    gymnasium.Wrapper[Any, SupportsIndex, Any, SupportsIndex],
    gymnasium.utils.RecordConstructorArgs,
):
    """Gives ``{"observations": ..., "action_mask": ...}``, as RLlib's masking module expects."""

    def __init__(self, env: gymnasium.Env[Observations, SupportsIndex]) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        # RLlib takes the mask's logarithm, so it has to be floats.
        assert isinstance(env.action_space, gymnasium.spaces.Discrete)
        mask_space = gymnasium.spaces.Box(0, 1, (int(env.action_space.n),), dtype=np.float32)
        self.observation_space = gymnasium.spaces.Dict(
            observations=env.observation_space, action_mask=mask_space
        )

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Masked, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        return _with_mask(observation, info), info

    def step(self, action: SupportsIndex) -> tuple[Masked, SupportsFloat, bool, bool, Info]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return _with_mask(observation, info), reward, terminated, truncated, info


class FixedInfo(
    gymnasium.Wrapper[Any, SupportsIndex, Any, SupportsIndex],
    gymnasium.utils.RecordConstructorArgs,
):
    """Gives ``FourKind-v0``'s info the same keys on every step, as Minari needs."""

    def __init__(self, env: gymnasium.Env[Any, SupportsIndex]) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        return observation, EMPTY_FINAL_INFO | info

    def step(self, action: SupportsIndex) -> tuple[Any, SupportsFloat, bool, bool, Info]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, reward, terminated, truncated, EMPTY_FINAL_INFO | info


def _with_mask(observation: Observations, info: Info) -> Masked:
    return {"observations": observation, "action_mask": info["action_mask"].astype(np.float32)}
