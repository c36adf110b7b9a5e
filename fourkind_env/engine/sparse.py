"""A compact network, compiled. Most of its inputs and units are 0, and those cost nothing here.

That makes it a few times faster than NumPy's matrix products, and it starts no threads.
"""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numpy.typing import NDArray

from ..layout import Floats
from ..support.compiling import inlined, kernel_decorator
from ..support.intrinsics import (
    INT32,
    broadcast,
    mark_aligned,
    unpack_arguments,
    vector_at,
    with_intrinsic,
)

Places = NDArray[np.int32]

WIDE, NARROW = 64, 16  # sums that are kept in registers at once: in a hidden layer, and the last
ROWS = 64  # positions that use a block of weights in turn, while it is in the nearest cache
LANES = 8  # values that are compared with 0 at once

# For each byte, the places of its ones come first.
_BITS = (np.arange(256)[:, None] >> np.arange(LANES)) & 1
_PLACES = np.argsort(-_BITS, kind="stable").astype(np.int32)

kernel = kernel_decorator([Path(__file__)])


class SparseNetwork:
    """ReLU layers, each given as its weights and its bias. Its outputs come in blocks of 16."""

    def __init__(self, layers: list[tuple[Floats, Floats]]) -> None:
        self.depth, blocks = len(layers) - 1, -(-len(layers[0][1]) // WIDE)
        self.width = blocks * WIDE
        inputs = [layers[0][0].shape[1]] + [self.width] * (self.depth - 1)
        self._shapes = [(blocks, size + 1, WIDE) for size in inputs]
        self._shapes.append((-(-len(layers[-1][1]) // NARROW), self.width + 1, NARROW))
        self.weights = aligned_zeros(sum(map(math.prod, self._shapes)))
        for layer, (weights, bias) in zip(self.layers, layers, strict=True):
            for in_block, in_torch in corresponding_parts(layer, weights, bias):
                in_block[...] = in_torch

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, weights=aligned_zeros(len(state["weights"])))
        self.weights[:] = state["weights"]

    @property
    def layers(self) -> list[Floats]:
        """Each layer as blocks of outputs, with a row for the bias and then one for each input."""
        layers, start = [], 0
        for shape in self._shapes:
            layers.append(self.weights[start:][: math.prod(shape)].reshape(shape))
            start += math.prod(shape)
        return layers

    def __call__(self, inputs: Floats) -> Floats:
        return self._run(inputs, np.empty((self.depth, ROWS, self.width), dtype=np.float32))

    def with_sums(self, inputs: Floats, reused: Floats | None = None) -> tuple[Floats, Floats]:
        """The outputs, and the hidden units before ReLU, by layer and position.

        Those go into ``reused`` if it fits, since the system is slow to hand over fresh memory.
        """
        shape = self.depth, len(inputs), self.width
        if reused is None or reused.shape != shape:
            reused = aligned_zeros(math.prod(shape)).reshape(shape)
        return self._run(inputs, reused), reused

    def _run(self, inputs: Floats, units: Floats) -> Floats:
        active = np.empty((ROWS, max(self.width, inputs.shape[1]) + LANES), dtype=np.int32)
        counts = np.empty(ROWS, dtype=np.int32)
        outputs = np.empty((len(inputs), self._shapes[-1][0] * NARROW), dtype=np.float32)
        _forward(inputs, self.weights, self.depth, units, active, counts, outputs)
        return outputs


def corresponding_parts(
    layer: Floats, weights: Floats, bias: Floats
) -> Iterator[tuple[Floats, Floats]]:
    """Pairs of views of the same numbers: in a layer's blocks, and in torch's shapes."""
    size, inputs = layer.shape[2], weights.shape[1]
    for block, first in zip(layer, range(0, len(bias), size), strict=True):
        outputs = min(size, len(bias) - first)
        yield block[0, :outputs], bias[first : first + size]
        yield block[1 : inputs + 1, :outputs], weights[first : first + size].T


def aligned_zeros(count: int) -> Floats:
    """An array that starts on a cache line, so that no load straddles two."""
    room = np.zeros(count + NARROW, dtype=np.float32)
    return room[-room.ctypes.data // room.itemsize % NARROW :][:count]


@kernel
def _forward(
    inputs: Floats,
    weights: Floats,
    depth: int,
    units: Floats,
    active: Places,
    counts: Places,
    outputs: Floats,
) -> None:
    for start in range(0, len(inputs), ROWS):
        values, at = inputs[start : start + ROWS], 0
        for layer in range(depth):
            sums = units[layer][start % units.shape[1] :][: len(values)]
            for row in range(len(values)):
                counts[row] = list_active(values[row], active[row])
            for first in range(0, sums.shape[1], WIDE):
                for row in range(len(values)):
                    places, out = active[row][: counts[row]], sums[row][first:]
                    weighted_sum(weights[at:], places, values[row], out, WIDE)
                at += (values.shape[1] + 1) * WIDE
            values = sums
        for row in range(len(values)):
            places = active[row][: list_active(values[row], active[row])]
            for first in range(0, outputs.shape[1], NARROW):
                block = weights[at + (values.shape[1] + 1) * first :]
                weighted_sum(block, places, values[row], outputs[start + row][first:], NARROW)


@inlined
def list_active(values: Floats, active: Places) -> int:
    """List the places of the values above 0, which is ReLU. Return how many they are."""
    count, in_groups = 0, len(values) // LANES * LANES
    for first in range(0, in_groups, LANES):
        count += _list_group(values, first, active, count, _PLACES)
    for place in range(in_groups, len(values)):
        active[count] = place
        count += int(values[place] > 0)
    return count


# These two are given twice: in Python, which says what they do, and as LLVM's instructions.


def _list_group(values: Floats, first: int, active: Places, at: int, places: Places) -> int:
    byte = int(np.packbits(values[first : first + LANES] > 0, bitorder="little")[0])
    active[at : at + LANES] = first + places[byte]
    return byte.bit_count()


def weighted_sum(weights: Floats, active: Places, values: Floats, out: Floats, size: int) -> None:
    rows = weights[(active[:, None] + 1) * size + np.arange(size)]
    out[:size] = weights[:size] + values[active] @ rows


def _list_in_llvm(typing: Any, values: Any, first: Any, active: Any, at: Any, places: Any) -> Any:
    """Value by value, this would take longer than the sums."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, first, active, at, places = unpack_arguments(context, builder, signature, arguments)
        floats, words = (ir.VectorType(kind, LANES) for kind in (ir.FloatType(), INT32))
        group = builder.load(vector_at(builder, values, first, floats), align=4)
        byte = builder.bitcast(builder.fcmp_ordered(">", group, floats(0.0)), ir.IntType(LANES))
        byte = builder.zext(byte, first.type)
        row = vector_at(builder, places, builder.mul(byte, byte.type(LANES)), words)
        offset = broadcast(builder, builder.trunc(first, words.element), LANES)
        listed = builder.add(builder.load(row, align=4), offset)
        builder.store(listed, vector_at(builder, active, at, words), align=4)
        return builder.ctpop(byte)

    return types.int64(values, types.int64, active, types.int64, places), generate


def _sum_in_llvm(typing: Any, weights: Any, active: Any, values: Any, out: Any, size: Any) -> Any:
    """Left to itself, LLVM would keep the sums in memory."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        weights, active, values, out, _ = unpack_arguments(context, builder, signature, arguments)
        vector = ir.VectorType(ir.FloatType(), size.literal_value)
        bias = builder.bitcast(weights.data, vector.as_pointer())
        rows = builder.gep(bias, [INT32(1)])
        sums = cgutils.alloca_once_value(builder, builder.load(bias, align=4))
        with cgutils.for_range(builder, active.nitems) as loop:
            place = builder.load(builder.gep(active.data, [loop.index]))
            level = broadcast(
                builder, builder.load(builder.gep(values.data, [place])), vector.count
            )
            row = mark_aligned(builder, builder.load(builder.gep(rows, [place]), align=4))
            product = builder.fmul(row, level, flags=["contract"])
            builder.store(builder.fadd(builder.load(sums), product, flags=["contract"]), sums)
        builder.store(builder.load(sums), builder.bitcast(out.data, vector.as_pointer()), align=4)

    return types.void(weights, active, values, out, size), generate


_list_group = with_intrinsic(_list_group, _list_in_llvm)
weighted_sum = with_intrinsic(weighted_sum, _sum_in_llvm, literals=True)
