"""A compact network, compiled. Most of its inputs and units are 0, and those cost nothing here.

That makes it a few times faster than NumPy's matrix products, and it starts no threads.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from fourkind_env.support.compiling import inlined, kernels_of

Floats = NDArray[np.float32]

WIDE, NARROW = 64, 16  # sums that are kept in registers at once: in a hidden layer, and the last

kernel = kernels_of([Path(__file__)])


class SparseNetwork:
    """ReLU layers, each given as its weights and its bias. Its outputs are filled up to 16."""

    def __init__(self, layers: list[tuple[Floats, Floats]]) -> None:
        self._width = -(-len(layers[0][1]) // WIDE) * WIDE
        blocks = [
            _in_blocks(weights, bias, self._width if number else weights.shape[1], size)
            for number, ((weights, bias), size) in enumerate(
                zip(layers, [WIDE] * (len(layers) - 1) + [NARROW], strict=True)
            )
        ]
        self._depth = len(layers) - 1
        self._weights = _aligned(np.concatenate(blocks))

    def __call__(self, inputs: Floats) -> Floats:
        room = max(self._width, inputs.shape[1]) + 1
        units, active = np.empty(self._width, np.float32), np.empty(room, np.int32)
        outputs = np.empty((len(inputs), NARROW), dtype=np.float32)
        scratch = units, active, np.empty(room, np.float32)
        _forward(inputs, self._weights, self._depth, *scratch, outputs)
        return outputs


def _in_blocks(weights: Floats, bias: Floats, inputs: int, size: int) -> Floats:
    """For each block of outputs: a row for each input, and then one for the bias."""
    rows = np.zeros((inputs + 1, -(-len(bias) // size) * size), dtype=np.float32)
    rows[: weights.shape[1], : len(bias)], rows[-1, : len(bias)] = weights.T, bias
    return rows.reshape(inputs + 1, -1, size).swapaxes(0, 1).ravel()


def _aligned(numbers: Floats) -> Floats:
    """A copy that starts on a cache line, so that no load straddles two."""
    room = np.empty(len(numbers) + NARROW, dtype=np.float32)
    aligned = room[-room.ctypes.data // room.itemsize % NARROW :][: len(numbers)]
    aligned[:] = numbers
    return aligned


@kernel
def _forward(
    inputs: Floats,
    weights: Floats,
    depth: int,
    units: Floats,
    active: NDArray[np.int32],
    levels: Floats,
    outputs: Floats,
) -> None:
    for row in range(len(inputs)):
        count, rows, at = _gather(inputs[row], active, levels), inputs.shape[1] + 1, 0
        for _ in range(depth):
            for first in range(0, len(units), WIDE):
                _weighted_sum(weights[at:], active[:count], levels, units[first:], WIDE)
                at += rows * WIDE
            count, rows = _gather(units, active, levels), len(units) + 1
        _weighted_sum(weights[at:], active[:count], levels, outputs[row], NARROW)


@inlined
def _gather(values: Floats, active: NDArray[np.int32], levels: Floats) -> int:
    """List the values above 0, which is ReLU, and then a 1 for the bias. Return how many."""
    count = np.uint64(0)
    for index in range(len(values)):  # With no branch: it would be mispredicted.
        active[count], levels[count] = index, values[index]
        count += np.uint64(values[index] > 0)
    active[count], levels[count] = len(values), 1
    return int(np.int64(count) + 1)


def _weighted_sum(
    weights: Floats, active: NDArray[np.int32], levels: Floats, out: Floats, size: int
) -> None:
    rows = weights[active[:, None] * size + np.arange(size)]
    out[:size] = levels[: len(active)] @ rows


def _in_llvm(typing: Any, weights: Any, active: Any, levels: Any, out: Any, size: Any) -> Any:
    """The same. Left to itself, LLVM would keep the sums in memory."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        weights, active, levels, out = (
            context.make_array(kind)(context, builder, array)
            for kind, array in zip(signature.args[:4], arguments, strict=False)
        )
        vector, whole = ir.VectorType(ir.FloatType(), size.literal_value), ir.IntType(32)
        rows = builder.bitcast(weights.data, vector.as_pointer())
        sums = cgutils.alloca_once_value(builder, vector(0.0))
        with cgutils.for_range(builder, active.nitems) as loop:
            index, level = (
                builder.load(builder.gep(a.data, [loop.index])) for a in (active, levels)
            )
            level = builder.insert_element(vector(0.0), level, whole(0))
            level = builder.shuffle_vector(level, level, ir.VectorType(whole, vector.count)(0))
            row = builder.load(builder.gep(rows, [index]), align=4)
            product = builder.fmul(row, level, flags=["contract"])
            builder.store(builder.fadd(builder.load(sums), product, flags=["contract"]), sums)
        builder.store(builder.load(sums), builder.bitcast(out.data, vector.as_pointer()), align=4)

    return types.void(weights, active, levels, out, size), generate


if not (TYPE_CHECKING or numba.config.DISABLE_JIT):
    _weighted_sum = intrinsic(prefer_literal=True)(_in_llvm)
