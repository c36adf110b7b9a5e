"""The quick way through our own network on a processor. Inputs and units at 0 cost nothing."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from llvmlite import ir
from numba import types
from numba.core import cgutils
from torch import Tensor, nn

from fourkind_env.engine.compiling import kernel
from fourkind_env.engine.networks import (
    NARROW,
    ROWS,
    WIDE,
    WIDTH,
    CompiledNetwork,
    Layer,
    aligned_zeros,
    corresponding_parts,
)
from fourkind_env.engine.simd import (
    INT32,
    LANES,
    Places,
    broadcast,
    list_active,
    unpack_arguments,
    weighted_sum,
    with_intrinsic,
)
from fourkind_env.layout import Floats


class CompiledPasses:
    """The passes through ReLU layers on a processor, in a fraction of autograd's time.

    They work on the parameters' own memory. The ``last`` layers all read the last hidden one, and
    their outputs stand side by side.
    """

    def __init__(self, hidden: Sequence[nn.Module], last: Sequence[nn.Module]) -> None:
        parameters = [parameter for layer in (*hidden, *last) for parameter in layer.parameters()]
        sizes = [parameter.numel() for parameter in parameters]
        flat = torch.zeros(sum(sizes))
        for parameter, part in zip(parameters, flat.split_with_sizes(sizes), strict=True):
            parameter.grad = part.view_as(parameter)
        self._flat_gradient, self._depth = flat.numpy(), len(hidden)
        self._sums = aligned_zeros(0)
        self._layers = _as_layers(parameters)
        self._gradients = _as_layers([parameter.grad for parameter in parameters])
        self._output_sizes = [len(bias) for _, bias in self._layers[self._depth :]]

    def for_play(self) -> Callable[[Tensor], Tensor]:
        """A forward pass that holds until the weights change."""
        network, count = self._compiled_network(), sum(self._output_sizes)
        return lambda inputs: torch.from_numpy(network(inputs.numpy())[:, :count])

    def forward(self, inputs: Tensor) -> Tensor:
        """The outputs, with a row for each of them. Autograd begins at these."""
        self._network, self._inputs = self._compiled_network(), inputs.numpy()
        shape = self._depth, len(inputs), self._network.size[WIDTH]
        if self._sums.shape != shape:  # It is kept, since the system is slow to give fresh memory.
            self._sums = aligned_zeros(shape)
        outputs = self._network(self._inputs, self._sums)
        by_output = np.ascontiguousarray(outputs[:, : sum(self._output_sizes)].T)
        self._outputs = torch.from_numpy(by_output).requires_grad_()
        return self._outputs

    def backward(self, loss: Tensor, max_norm: float) -> None:
        """Set the parameters' gradients, clipped."""
        [by_output] = torch.autograd.grad(loss, self._outputs)
        *hidden, last = _backpropagate(
            self._network, self._inputs, self._sums, by_output.contiguous().numpy()
        )
        joined = np.concatenate(last, axis=1)[None]  # one block: each last layer's, then padding
        layers = [*hidden, *np.split(joined, np.cumsum(self._output_sizes), axis=2)[:-1]]
        for layer, (by_weight, by_bias) in zip(layers, self._gradients, strict=True):
            for in_block, in_torch in corresponding_parts(layer, by_weight, by_bias):
                in_torch[...] = in_block
        norm = np.linalg.norm(self._flat_gradient)
        self._flat_gradient *= min(1, max_norm / (norm + 1e-6))

    def _compiled_network(self) -> CompiledNetwork:
        weights, biases = zip(*self._layers[self._depth :], strict=True)
        last = np.vstack(weights), np.hstack(biases)
        return CompiledNetwork([*self._layers[: self._depth], last])


def _as_layers(tensors: list[Any]) -> list[Layer]:
    """Each layer's weight and bias, in NumPy."""
    arrays = [tensor.detach().numpy() for tensor in tensors]
    return list(zip(arrays[::2], arrays[1::2], strict=True))


def _backpropagate(
    network: CompiledNetwork, inputs: Floats, sums: Floats, by_output: Floats
) -> list[Floats]:
    """The gradient by each layer's weights, in the network's own blocks.

    ``sums`` are those that the network gave for the inputs, and ``by_output`` is the gradient
    by the outputs, with a row for each of them.
    """
    layers, width = network.layers, sums.shape[2]
    # Going back through a layer is going forward through its transpose, with no bias.
    transposes = []
    for layer in layers[:0:-1]:
        blocks = layer[:, 1:].reshape(len(layer), -1, WIDE, layer.shape[2]).transpose(1, 0, 3, 2)
        transposes += [[np.zeros((1, WIDE), np.float32), *block] for block in blocks]
    parts = [part for block in transposes for part in block]
    transposed = aligned_zeros(sum(part.size for part in parts))
    np.concatenate(parts, out=transposed.reshape(-1, WIDE))

    gradient = aligned_zeros(sum(layer.size for layer in layers))
    padded = len(layers[-1]) * NARROW
    slopes = aligned_zeros((2, ROWS, max(width, padded)))
    active = np.empty((2, ROWS, max(width, padded, inputs.shape[1]) + LANES), dtype=np.int32)
    counts = np.empty((2, ROWS), dtype=np.int32)
    _backward(inputs, sums, by_output, transposed, slopes, active, counts, gradient)
    parts = np.split(gradient, np.cumsum([layer.size for layer in layers[:-1]]))
    return [part.reshape(layer.shape) for part, layer in zip(parts, layers, strict=True)]


@kernel
def _backward(
    inputs: Floats,
    sums: Floats,
    by_output: Floats,
    transposed: Floats,
    slopes: Floats,
    active: Places,
    counts: Places,
    gradient: Floats,
) -> None:
    """Take a few positions at a time through all the layers, while they are in the nearest cache.

    ``slopes``, ``active`` and ``counts`` have room for a layer's outputs and, in turn, its inputs.
    """
    depth, _, width = sums.shape
    padded = -(-len(by_output) // NARROW) * NARROW
    for start in range(0, len(inputs), ROWS):
        rows, end, at = min(ROWS, len(inputs) - start), len(gradient), 0
        for row in range(rows):
            for output in range(len(by_output)):
                slopes[0, row, output] = by_output[output, start + row]
            for output in range(len(by_output)):
                active[0, row, output] = output
        counts[0, :] = len(by_output)
        for step in range(depth + 1):
            above, below = step % 2, 1 - step % 2
            values = inputs[start:] if step == depth else sums[depth - 1 - step][start:]
            outputs, size = (width, WIDE) if step else (padded, NARROW)
            for row in range(rows):
                counts[below, row] = list_active(values[row], active[below, row])
            end -= outputs * (values.shape[1] + 1)
            for first in range(0, outputs, size):
                block = gradient[end + first * (values.shape[1] + 1) :]
                for row in range(rows):
                    places = active[below, row][: counts[below, row]]
                    its_slopes = slopes[above, row][first:]
                    if step:
                        _add_outer_product(block, places, values[row], its_slopes, WIDE)
                    else:
                        _add_outer_product(block, places, values[row], its_slopes, NARROW)
            for first in range(0, 0 if step == depth else width, WIDE):
                for row in range(rows):
                    places = active[above, row][: counts[above, row]]
                    out, seen = slopes[below, row][first:], values[row][first:]
                    weighted_sum(transposed[at:], places, slopes[above, row], out, WIDE)
                    _keep_where_active(out, seen)
                at += (outputs + 1) * WIDE


# These two are given twice: in Python, which says what they do, and as LLVM's instructions.


def _add_outer_product(
    block: Floats, active: Places, values: Floats, slopes: Floats, size: int
) -> None:
    rows = block[: (len(values) + 1) * size].reshape(-1, size)
    rows[0] += slopes[:size]
    rows[active + 1] += values[active, None] * slopes[:size]


def _keep_where_active(slopes: Floats, values: Floats) -> None:
    """ReLU's gradient."""
    slopes[:WIDE] *= values[:WIDE] > 0


def _keep_in_llvm(typing: Any, slopes: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), WIDE)
        arrays = unpack_arguments(context, builder, signature, arguments)
        slopes, values = (builder.bitcast(array.data, vector.as_pointer()) for array in arrays)
        is_active = builder.fcmp_ordered(">", builder.load(values, align=4), vector(0.0))
        kept = builder.select(is_active, builder.load(slopes, align=4), vector(0.0))
        builder.store(kept, slopes, align=4)

    return types.void(slopes, values), generate


def _outer_in_llvm(
    typing: Any, block: Any, active: Any, values: Any, slopes: Any, size: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        block, active, values, slopes, _ = unpack_arguments(context, builder, signature, arguments)
        pointer = ir.VectorType(ir.FloatType(), size.literal_value).as_pointer()
        factors = builder.load(builder.bitcast(slopes.data, pointer), align=4)
        bias = builder.bitcast(block.data, pointer)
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


_keep_where_active = with_intrinsic(_keep_where_active, _keep_in_llvm)
_add_outer_product = with_intrinsic(_add_outer_product, _outer_in_llvm, literals=True)
