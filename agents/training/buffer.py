"""A rollout buffer that gives each seat a trajectory of its own."""

from collections.abc import Generator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples

from .league import League, Outcome


def seat_advantages(
    outcomes: Sequence[Outcome],
    values: NDArray[np.float32],
    last_actors: NDArray[np.int8],
    last_values: NDArray[np.float32],
    gamma: float,
    gae_lambda: float,
) -> NDArray[np.float32]:
    """Generalised advantage estimates, linking each move to the same seat's next one.

    A waiting seat's last move has no sequel in this rollout. It gets 0, and stands in as the
    bootstrap value for the moves before it.
    """
    tables = np.arange(len(last_actors))
    shape = outcomes[0].rewards.shape
    next_values = np.full(shape, np.nan)
    next_values[tables, last_actors] = last_values
    next_advantages, rewards_since = np.zeros(shape), np.zeros(shape)
    advantages = np.empty_like(values)
    for step, outcome in reversed(list(enumerate(outcomes))):
        ended = outcome.ended
        next_values[ended] = next_advantages[ended] = rewards_since[ended] = 0
        rewards_since += outcome.rewards
        actors = tables, outcome.actors
        surprise = np.nan_to_num(rewards_since[actors] + gamma * next_values[actors] - values[step])
        advantages[step] = surprise + gamma * gae_lambda * next_advantages[actors]
        next_values[actors] = values[step]
        next_advantages[actors] = advantages[step]
        rewards_since[actors] = 0
    return advantages


class SeatBuffer(MaskableRolloutBuffer):
    """Keeps a league's rollout as tensors on the training device, in storage that it reuses."""

    league: League  # Set after construction: MaskablePPO would pickle a constructor argument.

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        shape = (self.buffer_size, self.n_envs)
        self._observations = torch.empty((*shape, *self.obs_shape), device=self.device)
        self._steps: list[tuple[torch.Tensor, ...]] = []

    def reset(self) -> None:
        self._steps = []

    def add(self, *args: Any, action_masks: NDArray[Any] | None = None, **kwargs: Any) -> None:
        observations, actions, _, _, values, log_probs = args
        self._observations[len(self._steps)] = torch.from_numpy(observations)
        actions, masks = torch.from_numpy(actions), torch.from_numpy(action_masks)
        self._steps.append((actions, values.flatten(), log_probs, masks))

    def compute_returns_and_advantage(self, last_values: torch.Tensor, dones: NDArray[Any]) -> None:
        actions, values, log_probs, masks = map(torch.stack, zip(*self._steps, strict=True))
        self.values = values.cpu().numpy()
        advantages = seat_advantages(
            self.league.outcomes,
            self.values,
            self.league.next_actors,
            last_values.flatten().cpu().numpy(),
            self.gamma,
            self.gae_lambda,
        )
        self.league.outcomes.clear()
        self.returns = advantages + self.values
        targets = torch.from_numpy(advantages), torch.from_numpy(self.returns)
        columns = self._observations, actions, values, log_probs, *targets, masks
        self._columns = [column.to(self.device).flatten(0, 1) for column in columns]

    def get(  # type: ignore[override]
        self, batch_size: int | None = None
    ) -> Generator[MaskableRolloutBufferSamples, None, None]:
        order = torch.randperm(self.buffer_size * self.n_envs, device=self.device)
        for batch in order.split(batch_size or len(order)):  # type: ignore[no-untyped-call]
            yield MaskableRolloutBufferSamples(*(c.index_select(0, batch) for c in self._columns))
