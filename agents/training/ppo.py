"""PPO's update. The tests hold it to what ``MaskablePPO.train`` does with the same batch."""

from collections.abc import Collection

import numpy as np
import torch

from ..runs.settings import Settings
from . import kernels
from .central_critic import add_head_gradients
from .passes import Passes
from .rollout import Rollout


def update(
    passes: Passes,
    optimizers: Collection[torch.optim.Optimizer],
    rollout: Rollout,
    settings: Settings,
    ent_coef: float,
    rng: np.random.Generator,
) -> dict[str, float]:
    """Learn from a rollout, and return how that went."""
    losses, minibatches = np.zeros(len(kernels.LOSSES)), 0
    for epoch in range(settings.n_epochs):
        if epoch:  # The first has the random order in which the rollout comes.
            order = rng.permutation(len(rollout.actions))
            rollout = Rollout._make(column[order] for column in rollout)
        for start in range(0, len(rollout.actions), settings.batch_size):
            batch = Rollout._make(column[start : start + settings.batch_size] for column in rollout)
            advantages = batch.advantages - batch.advantages.mean()
            advantages /= advantages.std(ddof=1) + 1e-8

            outputs = passes.forward(batch.observations)
            gradients = np.empty(outputs.shape, dtype=np.float32)
            kernels.ppo_gradients(
                outputs,
                batch.masks,
                batch.actions,
                batch.probabilities,
                advantages,
                batch.returns,
                settings.clip_range,
                settings.vf_coef,
                ent_coef,
                settings.barrier,
                gradients,
                losses,
            )
            add_head_gradients(gradients, outputs, batch.facts, batch.returns, settings.vf_coef)
            passes.backward(gradients)
            for optimizer in optimizers:
                optimizer.step()
            minibatches += 1

    means = dict(zip(kernels.LOSSES, (losses / minibatches).tolist(), strict=True))
    penalties = ent_coef * means["entropy_loss"] + settings.vf_coef * means["value_loss"]
    spread = float(rollout.returns.var()) or float("nan")
    return means | {
        "loss": means["policy_gradient_loss"] + penalties,
        "explained_variance": 1 - float(rollout.advantages.var()) / spread,
    }
