"""From logits to moves, for bots and for the trainer alike."""

import numpy as np

from fourkind_env.layout import Actions, Masks

from . import kernels
from .kernels import Floats


def probabilities_of(logits: Floats, masks: Masks) -> Floats:
    """A softmax over the legal actions. The logits may have further columns, which are ignored."""
    probabilities = np.empty(masks.shape, dtype=np.float32)
    kernels.masked_softmax(np.ascontiguousarray(logits, dtype=np.float32), masks, probabilities)
    return probabilities


def sampled(probabilities: Floats, rng: np.random.Generator) -> Actions:
    actions = np.empty(len(probabilities), dtype=np.int64)
    kernels.draw_actions(probabilities, rng.random(len(actions)), actions)
    return actions
