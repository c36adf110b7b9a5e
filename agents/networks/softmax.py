"""From logits to moves, for bots and for the trainer alike."""

import numpy as np
from numpy.typing import NDArray

from fourkind_env.layout import Actions, Masks

from . import kernels
from .kernels import Floats


def probabilities_of(logits: Floats, masks: Masks) -> Floats:
    """A softmax over the legal actions. The logits may have further columns, which are ignored."""
    probabilities = np.empty(masks.shape, dtype=np.float32)
    logits, legal = np.ascontiguousarray(logits, np.float32), np.empty(masks.shape[1], np.int64)
    kernels.masked_softmax(logits, masks, legal, probabilities)
    return probabilities


def sample_actions(probabilities: Floats, rng: np.random.Generator) -> Actions:
    return actions_at(probabilities, rng.random(len(probabilities)))


def actions_at(probabilities: Floats, uniforms: NDArray[np.float64]) -> Actions:
    """The actions on which these numbers from 0 up to 1 fall."""
    actions = np.empty(len(probabilities), dtype=np.int64)
    kernels.draw_actions(probabilities, uniforms, actions)
    return actions
