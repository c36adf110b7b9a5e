"""The compiled parts of PPO. In torch, these many small steps take longer than the network."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fourkind_env.layout import Actions, Masks
from fourkind_env.support.compiling import kernel_decorator

from ..networks.kernels import Floats

kernel = kernel_decorator([Path(__file__)])

LOSSES = ("policy_gradient_loss", "value_loss", "entropy_loss", "approx_kl", "clip_fraction")
VALUE_WEIGHT = 0.5  # SB3's vf_coef


@kernel
def seat_advantages(
    actors: NDArray[np.int8],
    values: Floats,
    rewards: Floats,
    ended: NDArray[np.bool_],
    gamma: float,
    gae_lambda: float,
    advantages: Floats,
) -> None:
    """Generalised advantage estimates, linking each move to the same seat's next one.

    ``actors`` and ``values`` have a row more than the steps, for the position after the last. A
    waiting seat's last move has no sequel. It gets 0, and is the bootstrap for the moves before it.
    """
    steps, tables, seats = rewards.shape
    for table in range(tables):
        for seat in range(seats):
            has_sequel, next_value = actors[steps, table] == seat, values[steps, table] + 0.0
            earned = advantage = 0.0
            for step in range(steps - 1, -1, -1):
                if ended[step, table]:
                    has_sequel, next_value, earned, advantage = True, 0.0, 0.0, 0.0
                earned += rewards[step, table, seat]
                if actors[step, table] == seat:
                    surprise = earned + gamma * next_value - values[step, table]
                    advantage = surprise + gamma * gae_lambda * advantage if has_sequel else 0.0
                    advantages[step, table] = advantage
                    has_sequel, next_value, earned = True, values[step, table] + 0.0, 0.0


@kernel
def ppo_gradients(
    outputs: Floats,
    masks: Masks,
    actions: Actions,
    old_probabilities: Floats,
    advantages: Floats,
    returns: Floats,
    clip_range: float,
    ent_coef: float,
    barrier: float,
    gradients: Floats,
    losses: NDArray[np.float64],
) -> None:
    """The gradient of SB3's PPO loss by each row's logits and, in the last column, its value.

    The means that ``LOSSES`` names are added to ``losses``.
    """
    rows, choices = masks.shape
    for row in range(rows):
        logits, mask, slope = outputs[row], masks[row], gradients[row]
        highest = np.float32(-np.inf)
        for choice in range(choices):
            highest = max(highest, logits[choice] if mask[choice] else highest)
        total = weighted = plain = legal = 0.0
        for choice in range(choices):
            slope[choice] = 0
            if mask[choice]:
                shifted = logits[choice] - highest
                slope[choice] = odds = np.exp(shifted)
                total, weighted = total + odds, weighted + odds * shifted
                plain, legal = plain + shifted, legal + 1
        log_total = np.log(total)
        entropy, mean_log = log_total - weighted / total, plain / legal - log_total

        ratio, advantage = slope[actions[row]] / total / old_probabilities[row], advantages[row]
        clipped = min(max(ratio, 1 - clip_range), 1 + clip_range)
        push = advantage * ratio if advantage * ratio <= advantage * clipped else 0.0
        for choice in range(choices):
            if mask[choice]:
                probability, log = slope[choice] / total, logits[choice] - highest - log_total
                bonus = barrier * (1 / legal - probability) - probability * (log + entropy)
                surrogate = push * ((choice == actions[row]) - probability)
                slope[choice] = -(surrogate + ent_coef * bonus) / rows
        error = outputs[row, choices] - returns[row]
        slope[choices] = 2 * VALUE_WEIGHT * error / rows

        losses[0] -= min(advantage * ratio, advantage * clipped) / rows
        losses[1] += error * error / rows
        losses[2] -= (entropy + barrier * mean_log) / rows
        losses[3] += (ratio - 1 - np.log(ratio)) / rows
        losses[4] += (ratio != clipped) / rows
