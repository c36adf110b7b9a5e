"""PPO's loss. The tests hold it to what ``MaskablePPO.train`` makes of the same batch."""

from typing import NamedTuple

import torch
from torch import Tensor

from .settings import Settings


class Batch(NamedTuple):
    """The moves of one minibatch, with a row for each."""

    observations: Tensor
    masks: Tensor  # True where an action is legal
    actions: Tensor
    log_probabilities: Tensor  # of those actions, when they were chosen
    advantages: Tensor  # as they came: ppo_loss normalises them
    returns: Tensor
    settings: Settings
    ent_coef: Tensor  # as its schedule has it now


def ppo_loss(batch: Batch, logits: Tensor, values: Tensor) -> Tensor:
    """PPO's clipped loss, with the critic's error and the entropy bonus, from unmasked logits."""
    return ppo_terms(batch, logits, values)["loss"]


def ppo_terms(batch: Batch, logits: Tensor, values: Tensor) -> dict[str, Tensor]:
    """The loss and its parts under Stable-Baselines3's names, and each move's ``ratio``."""
    settings = batch.settings
    # With a row for each action, torch's sums over the few actions are several times faster.
    legal, scores = batch.masks.T, masked(logits.T, batch.masks.T)
    logs = scores.log_softmax(0)

    ratio = (logs.gather(0, batch.actions[None])[0] - batch.log_probabilities).exp()
    advantages = (batch.advantages - batch.advantages.mean()) / (batch.advantages.std() + 1e-8)
    clipped = ratio.clamp(1 - settings.clip_range, 1 + settings.clip_range)
    policy_loss = -torch.minimum(advantages * ratio, advantages * clipped).mean()

    # Entropy stops pushing once a move is very rare. The barrier, which is the legal moves' mean
    # log-probability, does not.
    evenly = legal.view(torch.uint8).to(logs.dtype)
    weights = evenly * (settings.barrier / evenly.sum(0)) - scores.softmax(0)
    entropy_loss = -(weights * logs).sum() / len(ratio)

    value_loss = torch.nn.functional.mse_loss(values, batch.returns)
    return {
        "policy_gradient_loss": policy_loss,
        "value_loss": value_loss,
        "entropy_loss": entropy_loss,
        "loss": policy_loss + batch.ent_coef * entropy_loss + settings.vf_coef * value_loss,
        "ratio": ratio,
    }


def masked(logits: Tensor, legal: Tensor) -> Tensor:
    """The logits, with those of illegal actions too low to count."""
    return logits.add((~legal).view(torch.uint8), alpha=-1e9)
