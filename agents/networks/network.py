"""Our networks at play, without torch."""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from fourkind_env import compact
from fourkind_env.engine.softmax import NO_SLOT, place_logits
from fourkind_env.engine.sparse import SparseNetwork
from fourkind_env.layout import NUM_ACTIONS, Floats, Observations

from .architecture import RANK, Array
from .policy_file import Policy, Weights

# Letting a network of the compact view answer in `FourKind-v0`'s actions.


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


# Running a policy file's network, without torch.


_CHUNK = 256  # positions whose activations fit in the processor's cache
_FEW = 2  # positions, for which no library starts threads
_BLAS_LIMIT = threading.Lock()  # The limit is the whole process's, so one thread sets it at a time.


class CompactNetwork(NamedTuple):
    """A function from the compact view for so many seats to its logits, and further columns."""

    run: Callable[[Observations], Floats]
    seats: int


class Network:
    """A policy's network, ready to run on observations."""

    compact: CompactNetwork | None = None

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        weights, layers = policy.weights, policy.architecture.shapes()
        if seats := policy.architecture.seats:
            pairs = [(weights[f"{name}.weight"], weights[f"{name}.bias"]) for name in layers]
            self.compact = CompactNetwork(SparseNetwork(pairs), seats)
        else:
            self._layers = _NumpyLayers(weights)

    @property
    def has_values(self) -> bool:
        """Whether it has a critic. An ``mlp``'s file has none, and others may have zeros."""
        weights = self.policy.weights
        last = weights.get("value.weight", weights.get("outputs.weight"))
        return last is not None and bool(last[-1].any())

    def logits(self, observations: Observations) -> Floats:
        """The logit of each of ``FourKind-v0``'s actions, before masking."""
        return self._run(observations)[0]

    def values(self, observations: Observations) -> Floats:
        """The reward that it expects for the seat to move, if it ``has_values``."""
        return self._run(observations)[1][:, 0]

    def _run(self, observations: Observations) -> tuple[Floats, Floats]:
        """The logits, and the columns after them."""
        if self.compact:
            return through_compact_view(self.compact.run, observations, self.compact.seats)
        architecture = self.policy.architecture
        columns = NUM_ACTIONS + (architecture.kind == RANK)
        outputs = np.empty((len(observations), columns), dtype=np.float32)
        # These products are small, and on a busy machine threads only wait for one another.
        with _one_thread() if len(observations) > _FEW else contextlib.nullcontext():
            for start in range(0, len(observations), _CHUNK):
                chunk = slice(start, start + _CHUNK)
                outputs[chunk] = architecture.outputs(self._layers, observations[chunk])
        return outputs[:, :NUM_ACTIONS], outputs[:, NUM_ACTIONS:]


@contextlib.contextmanager
def _one_thread() -> Iterator[None]:
    with _BLAS_LIMIT, _blas().limit(limits=1):
        yield


@functools.cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


class _NumpyLayers:
    def __init__(self, weights: Weights) -> None:
        self._weights = {name: np.ascontiguousarray(array.T) for name, array in weights.items()}

    def linear(self, name: str, inputs: Any) -> Any:
        outputs = inputs @ self._weights[f"{name}.weight"]
        outputs += self._weights[f"{name}.bias"]
        return outputs

    def relu(self, inputs: Any) -> Any:
        return np.maximum(inputs, 0, out=inputs)

    def tanh(self, inputs: Any) -> Any:
        return np.tanh(inputs, out=inputs)

    def join(self, *parts: Any) -> Any:
        return np.concatenate(parts, axis=-1)
