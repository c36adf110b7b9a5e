"""The compiled parts of PPO. In torch, these many small steps take longer than the network."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fourkind_env.layout import Actions, Flags, Masks
from fourkind_env.support.compiling import kernel_decorator

from ..networks.kernels import Floats

kernel = kernel_decorator([Path(__file__)])

LOSSES = ("policy_gradient_loss", "value_loss", "entropy_loss", "approx_kl", "clip_fraction")
_POLICY, _VALUE, _ENTROPY, _KL, _CLIPPED = range(len(LOSSES))


@kernel
def seat_advantages(
    seats: NDArray[np.int8],
    values: Floats,
    rewards: Floats,
    ended: Flags,
    gamma: float,
    gae_lambda: float,
    advantages: Floats,
) -> None:
    """Generalised advantage estimates, linking each move to the same seat's next one.

    ``seats`` and ``values`` have a row more than the steps, for the position after the last. A
    waiting seat's last move has no next one. It gets 0, and the moves before it bootstrap from it.
    """
    steps, tables, players = rewards.shape
    for table in range(tables):
        for seat in range(players):
            has_next, next_value = seats[steps, table] == seat, values[steps, table] + 0.0
            earned = advantage = 0.0
            for step in range(steps - 1, -1, -1):
                if ended[step, table]:
                    has_next, next_value, earned, advantage = True, 0.0, 0.0, 0.0
                earned += rewards[step, table, seat]
                if seats[step, table] == seat:
                    td_error = earned + gamma * next_value - values[step, table]
                    advantage = td_error + gamma * gae_lambda * advantage if has_next else 0.0
                    advantages[step, table] = advantage
                    has_next, next_value, earned = True, values[step, table] + 0.0, 0.0


@kernel
def ppo_gradients(
    outputs: Floats,
    masks: Masks,
    actions: Actions,
    old_probabilities: Floats,
    advantages: Floats,
    returns: Floats,
    clip_range: float,
    vf_coef: float,
    ent_coef: float,
    barrier: float,
    gradients: Floats,
    losses: NDArray[np.float64],
) -> None:
    """The gradient of SB3's PPO loss by each row's logits and, in the next column, its value.

    The means that ``LOSSES`` names are added to ``losses``.
    """
    rows, choices = masks.shape
    for row in range(rows):
        logits, mask, gradient = outputs[row], masks[row], gradients[row]
        highest = np.float32(-np.inf)
        for choice in range(choices):
            highest = max(highest, logits[choice] if mask[choice] else highest)
        total = weighted_sum = logit_sum = legal = 0.0
        for choice in range(choices):
            gradient[choice] = 0
            if mask[choice]:
                shifted = logits[choice] - highest
                gradient[choice] = odds = np.exp(shifted)  # until the total is known
                total, weighted_sum = total + odds, weighted_sum + odds * shifted
                logit_sum, legal = logit_sum + shifted, legal + 1
        log_total = np.log(total)
        entropy, mean_log = log_total - weighted_sum / total, logit_sum / legal - log_total

        ratio = gradient[actions[row]] / total / old_probabilities[row]
        advantage = advantages[row]
        clipped = min(max(ratio, 1 - clip_range), 1 + clip_range)
        unclipped = advantage * ratio if advantage * ratio <= advantage * clipped else 0.0
        for choice in range(choices):
            if mask[choice]:
                probability, log = gradient[choice] / total, logits[choice] - highest - log_total
                bonus = barrier * (1 / legal - probability) - probability * (log + entropy)
                surrogate = unclipped * ((choice == actions[row]) - probability)
                gradient[choice] = -(surrogate + ent_coef * bonus) / rows
        error = outputs[row, choices] - returns[row]
        gradient[choices] = 2 * vf_coef * error / rows

        losses[_POLICY] -= min(advantage * ratio, advantage * clipped) / rows
        losses[_VALUE] += error * error / rows
        losses[_ENTROPY] -= (entropy + barrier * mean_log) / rows
        losses[_KL] += (ratio - 1 - np.log(ratio)) / rows
        losses[_CLIPPED] += (ratio != clipped) / rows
