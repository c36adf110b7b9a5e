"""From a network's logits to its moves."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .. import layout
from ..layout import NUM_ACTIONS, Actions, Flags, Floats, Masks
from ..support.compiling import inlined, kernel_decorator

NO_SLOT = -1e4  # the logit of a move for which a compact view has no action

kernel = kernel_decorator([Path(__file__), Path(layout.__file__)])


@inlined
def _exp(exponent: float) -> float:
    """For exponents up to 0, by arithmetic alone, so that a GPU rounds as a processor does."""
    if exponent < -104:  # below the least float32
        return 0.0
    small = np.float64(exponent) / 256
    power = 1.0
    for order in (6, 5, 4, 3, 2, 1):
        power = 1 + power * small * (1 / order)
    for _ in range(8):
        power *= power
    return power


@kernel
def masked_softmax(logits: Floats, masks: Masks, legal: Actions, probabilities: Floats) -> None:
    """Write the softmax over each row's legal actions.

    ``legal`` is scratch for listing them, which spares unpredictable branches.
    """
    for row in range(len(masks)):
        count, highest, total = 0, np.float32(-np.inf), np.float32(0)
        for action in range(masks.shape[1]):
            legal[count], probabilities[row, action] = action, 0
            count += int(masks[row, action] != 0)
        for action in legal[:count]:
            highest = max(highest, logits[row, action])
        for action in legal[:count]:
            probabilities[row, action] = _exp(logits[row, action] - highest)
            total += probabilities[row, action]
        for action in range(masks.shape[1]):
            probabilities[row, action] /= total


@kernel
def narrow(masks: Masks, preferred: Flags, avoided: Flags, narrowed: Masks) -> None:
    """Write each row's preferred moves, or else those not avoided, or else all the legal ones."""
    for row in range(len(masks)):
        has_preferred = has_others = False
        for action in range(NUM_ACTIONS):
            has_preferred |= preferred[row, action]
            has_others |= (masks[row, action] != 0) & (not avoided[row, action])
        for action in range(NUM_ACTIONS):
            left = (masks[row, action] != 0) & (not (has_others & avoided[row, action]))
            narrowed[row, action] = preferred[row, action] if has_preferred else left


@kernel
def draw_actions(probabilities: Floats, uniforms: NDArray[np.float64], actions: Actions) -> None:
    """Write the action on which each row's random number falls."""
    for row in range(len(actions)):
        total = 0.0
        for probability in probabilities[row]:
            total += probability
        threshold, so_far, passed = uniforms[row] * total, 0.0, 0
        for probability in probabilities[row]:
            so_far += probability
            passed += so_far <= threshold
        actions[row] = passed


@kernel
def place_logits(outputs: Floats, actions: Actions, logits: Floats) -> None:
    """Write a compact network's outputs under the actions that they stand for."""
    for row in range(len(actions)):
        for choice in range(actions.shape[1]):
            logits[row, actions[row, choice]] = outputs[row, choice]


def probabilities_of(logits: Floats, masks: Masks) -> Floats:
    """A softmax over the legal actions. The logits may have further columns, which are ignored."""
    probabilities = np.empty(masks.shape, dtype=np.float32)
    logits, legal = np.ascontiguousarray(logits, np.float32), np.empty(masks.shape[1], np.int64)
    masked_softmax(logits, masks, legal, probabilities)
    return probabilities


def sample_actions(probabilities: Floats, rng: np.random.Generator) -> Actions:
    return actions_at(probabilities, rng.random(len(probabilities)))


def actions_at(probabilities: Floats, uniforms: NDArray[np.float64]) -> Actions:
    """The actions on which these numbers from 0 up to 1 fall."""
    actions = np.empty(len(probabilities), dtype=np.int64)
    draw_actions(probabilities, uniforms, actions)
    return actions
