"""Running a policy file's network, without torch."""

import functools
import threading
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from fourkind_env.layout import NUM_ACTIONS, Actions, Observations

from .architecture import COMPACT, RANK
from .kernels import Floats
from .policy_file import Policy, Weights
from .slots import through_compact_view, to_full_logits
from .sparse import SparseNetwork

_CHUNK = 256  # positions whose activations fit in the processor's cache
_BLAS_LIMIT = threading.Lock()  # The limit is the whole process's, so one thread sets it at a time.


class Network:
    """A policy's network, ready to run on observations."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        weights, layers = policy.weights, policy.architecture.shapes()
        if policy.architecture.kind == COMPACT:
            pairs = [(weights[f"{name}.weight"], weights[f"{name}.bias"]) for name in layers]
            self._compact = SparseNetwork(pairs)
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

    def logits_from(self, features: Observations, actions: Actions) -> Floats:
        """The logits of a compact network whose view is at hand."""
        logits: Floats = to_full_logits(self._compact(features), actions)
        return logits

    def values(self, observations: Observations) -> Floats:
        """The reward that it expects for the seat to move, if it ``has_values``."""
        return self._run(observations)[1][:, 0]

    def _run(self, observations: Observations) -> tuple[Floats, Floats]:
        """The logits, and the columns after them."""
        architecture = self.policy.architecture
        if architecture.seats:
            return through_compact_view(self._compact, observations, architecture.seats)
        columns = NUM_ACTIONS + (architecture.kind == RANK)
        outputs = np.empty((len(observations), columns), dtype=np.float32)
        # These products are small, and on a busy machine threads only wait for one another.
        with _BLAS_LIMIT, _blas().limit(limits=1):
            for start in range(0, len(observations), _CHUNK):
                chunk = slice(start, start + _CHUNK)
                outputs[chunk] = architecture.outputs(self._layers, observations[chunk])
        return outputs[:, :NUM_ACTIONS], outputs[:, NUM_ACTIONS:]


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
