"""The gradient of a ``SparseNetwork``, compiled. Here too, inputs and units at 0 cost nothing."""

from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from fourkind_env.support.compiling import kernel_decorator
from fourkind_env.support.intrinsics import INT32, broadcast, unpack_arguments, with_intrinsic

from ..networks import sparse
from ..networks.sparse import LANES, NARROW, ROWS, WIDE, Floats, Places, list_active

kernel = kernel_decorator([Path(__file__), Path(sparse.__file__)])


def backpropagate(
    network: sparse.SparseNetwork, inputs: Floats, sums: Floats, by_output: Floats
) -> list[Floats]:
    """The gradient by each layer's weights, in the network's own blocks.

    ``sums`` are those that ``with_sums`` gave for the inputs, and ``by_output`` is the gradient
    by the outputs.
    """
    layers = network.layers
    by_sum = np.zeros((len(inputs), len(layers[-1]) * NARROW), dtype=np.float32)
    by_sum[:, : by_output.shape[1]] = by_output
    active = np.empty((ROWS, max(sums.shape[2], inputs.shape[1]) + LANES), dtype=np.int32)
    counts = np.empty(ROWS, dtype=np.int32)
    gradients = []
    for weights, values in reversed(list(zip(layers, [inputs, *sums], strict=True))):
        gradient = sparse.aligned_zeros(weights.size).reshape(weights.shape)
        rows = 0 if values is inputs else len(values)  # The network's inputs need no gradient.
        by_value = np.empty((rows, values.shape[1]), dtype=np.float32)
        _backward(values, weights, by_sum, active, counts, gradient, by_value)
        gradients.append(gradient)
        by_sum = by_value
    return gradients[::-1]


@kernel
def _backward(
    values: Floats,
    weights: Floats,
    by_sum: Floats,
    active: Places,
    counts: Places,
    gradient: Floats,
    by_value: Floats,
) -> None:
    """From the gradient by a layer's sums, add to that by its weights, and set that by its inputs.

    An input that is not above 0 gets none, which is ReLU's gradient.
    """
    for start in range(0, len(values), ROWS):
        rows = range(start, min(start + ROWS, len(values)))
        for row in rows:
            counts[row - start] = list_active(values[row], active[row - start])
        by_value[start : start + ROWS] = 0
        for block in range(len(weights)):
            for row in rows:
                places = active[row - start][: counts[row - start]]
                slopes = by_sum[row][block * weights.shape[2] :]
                if weights.shape[2] == NARROW:
                    _add_outer_product(gradient[block], places, values[row], slopes, NARROW)
                    _add_dot_products(weights[block], places, by_value[row], slopes, NARROW)
                else:
                    _add_outer_product(gradient[block], places, values[row], slopes, WIDE)
                    if len(by_value):
                        _add_dot_products(weights[block], places, by_value[row], slopes, WIDE)


# These two are given twice: in Python, which says what they do, and as LLVM's instructions.


def _add_outer_product(
    block: Floats, active: Places, values: Floats, slopes: Floats, size: int
) -> None:
    block[0] += slopes[:size]
    block[active + 1] += values[active, None] * slopes[:size]


def _add_dot_products(
    block: Floats, active: Places, out: Floats, slopes: Floats, size: int
) -> None:
    out[active] += block[active + 1] @ slopes[:size]


def _outer_in_llvm(
    typing: Any, block: Any, active: Any, values: Any, slopes: Any, size: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        block, active, values, slopes, _ = unpack_arguments(context, builder, signature, arguments)
        bias, factors = _as_vectors(builder, block, slopes, size.literal_value)
        builder.store(builder.fadd(builder.load(bias, align=4), factors), bias, align=4)
        rows = builder.gep(bias, [INT32(1)])
        with cgutils.for_range(builder, active.nitems) as loop:
            place = builder.load(builder.gep(active.data, [loop.index]))
            value = builder.load(builder.gep(values.data, [place]))
            row = builder.gep(rows, [place])
            level = broadcast(builder, value, size.literal_value)
            product = builder.fmul(factors, level, flags=["contract"])
            total = builder.fadd(builder.load(row, align=4), product, flags=["contract"])
            builder.store(total, row, align=4)

    return types.void(block, active, values, slopes, size), generate


def _dots_in_llvm(typing: Any, block: Any, active: Any, out: Any, slopes: Any, size: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        block, active, out, slopes, _ = unpack_arguments(context, builder, signature, arguments)
        bias, factors = _as_vectors(builder, block, slopes, size.literal_value)
        rows = builder.gep(bias, [INT32(1)])
        with cgutils.for_range(builder, active.nitems) as loop:
            place = builder.load(builder.gep(active.data, [loop.index]))
            row = builder.load(builder.gep(rows, [place]), align=4)
            terms = builder.fmul(row, factors, flags=["contract"])
            while terms.type.count > 1:  # Add the upper half to the lower.
                half = terms.type.count // 2
                lanes = ir.VectorType(INT32, half)
                lower = builder.shuffle_vector(terms, terms, lanes(list(range(half))))
                upper = builder.shuffle_vector(terms, terms, lanes(list(range(half, 2 * half))))
                terms = builder.fadd(lower, upper, flags=["contract"])
            total, dot = builder.gep(out.data, [place]), builder.extract_element(terms, INT32(0))
            builder.store(builder.fadd(builder.load(total), dot), total)

    return types.void(block, active, out, slopes, size), generate


def _as_vectors(builder: Any, block: Any, slopes: Any, size: int) -> tuple[Any, Any]:
    """A pointer to the block's first row, and the first ``size`` slopes, loaded."""
    pointer = ir.VectorType(ir.FloatType(), size).as_pointer()
    factors = builder.load(builder.bitcast(slopes.data, pointer), align=4)
    return builder.bitcast(block.data, pointer), factors


_add_outer_product = with_intrinsic(_add_outer_product, _outer_in_llvm, literals=True)
_add_dot_products = with_intrinsic(_add_dot_products, _dots_in_llvm, literals=True)
