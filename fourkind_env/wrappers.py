"""Wrappers that fit ``FourKind-v0`` to other libraries."""

from typing import Any, SupportsFloat, SupportsIndex

import gymnasium
import numpy as np

from .layout import NUM_ACTIONS, Observations

__all__ = ["DictObservation"]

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
        mask_space = gymnasium.spaces.Box(0, 1, (NUM_ACTIONS,), dtype=np.float32)
        self.observation_space = gymnasium.spaces.Dict(
            observations=env.observation_space, action_mask=mask_space
        )

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Masked, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        return _with_mask(observation, info), info

    def step(self, action: SupportsIndex) -> tuple[Masked, SupportsFloat, bool, bool, Info]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return _with_mask(observation, info), reward, terminated, truncated, info


def _with_mask(observation: Observations, info: Info) -> Masked:
    return {"observations": observation, "action_mask": info["action_mask"].astype(np.float32)}
