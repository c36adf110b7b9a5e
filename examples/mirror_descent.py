"""Magnetic mirror descent (Sokota and others, 2023), as a loss for the trainer.

PPO's clip gives way to two pulls on the policy: towards its last self, and towards a magnet, which
here is uniform play. From this folder:  fourkind train --loss mirror_descent:loss --seeds 5
"""

import torch
from torch import Tensor

from fourkind_agents.training import Batch

STEP_SIZE = 2.0  # The larger it is, the weaker the pull towards the last policy.
MAGNET = 20.0  # times the run's entropy bonus, which falls as the run goes on


def loss(batch: Batch, logits: Tensor, values: Tensor) -> Tensor:
    logs = logits.masked_fill(~batch.masks, -1e9).log_softmax(dim=1)
    log_ratio = logs.gather(1, batch.actions[:, None])[:, 0] - batch.log_probabilities
    ratio = log_ratio.exp()
    advantages = (batch.advantages - batch.advantages.mean()) / (batch.advantages.std() + 1e-8)

    from_last = ratio * log_ratio - (ratio - 1)  # KL(new, last), from the move that was made
    from_magnet = (logs.softmax(dim=1) * logs).sum(dim=1)  # KL(new, uniform), but for a constant
    gain = ratio * advantages - from_last / STEP_SIZE - MAGNET * batch.ent_coef * from_magnet
    return batch.settings.vf_coef * torch.mean((values - batch.returns) ** 2) - gain.mean()
