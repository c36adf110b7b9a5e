"""Letting a network of the compact view answer in ``FourKind-v0``'s actions."""

from collections.abc import Callable

import numpy as np

from fourkind_env import compact
from fourkind_env.engine.softmax import NO_SLOT, place_logits
from fourkind_env.layout import NUM_ACTIONS

from .architecture import Array


def through_compact_view(
    network: Callable[[Array], Array], observations: Array, seats: int, no_slot: float = NO_SLOT
) -> tuple[Array, Array]:
    """The logits for all 17 actions, and the columns that the network gives after its logits.

    The network gets the features as a NumPy array. It may answer with a torch tensor, and then
    these are tensors too, which carry its gradient.
    """
    any_masks = np.zeros((len(observations), NUM_ACTIONS), dtype=np.bool_)
    features, _, actions = compact.encode(observations, any_masks, seats)
    outputs = network(features)
    return to_full_logits(outputs, actions, no_slot), outputs[:, actions.shape[1] :]


def to_full_logits(outputs: Array, actions: Array, no_slot: float = NO_SLOT) -> Array:
    """A compact network's logits under the actions that they stand for."""
    shape = len(actions), NUM_ACTIONS
    if isinstance(outputs, np.ndarray):
        logits = np.full(shape, no_slot, dtype=np.float32)
        place_logits(outputs, actions, logits)
        return logits
    columns = outputs.new_tensor(actions, dtype=int)
    return outputs.new_full(shape, no_slot).scatter(1, columns, outputs[:, : actions.shape[1]])
