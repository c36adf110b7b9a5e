"""Vector instructions that LLVM does not find by itself.

Each function is given twice: in Python, which says what it does, and as LLVM's instructions.
"""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from ..layout import NUM_RANKS, ROW_SIZE, Floats, Observations
from .compiling import Function, inlined

INT32, INT64 = ir.IntType(32), ir.IntType(64)
ALIGNED = "fourkind.aligned"


def with_intrinsic(
    in_python: Function, in_llvm: Callable[..., Any], literals: bool = False
) -> Function:
    """The function for compiled code to call. With ``literals`` there is one for each constant."""
    if numba.config.DISABLE_JIT:
        return in_python
    return cast(Function, intrinsic(prefer_literal=literals)(in_llvm))


def unpack_arguments(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """The arguments, with each array as a structure that has ``data`` and ``nitems``."""
    return [
        context.make_array(kind)(context, builder, each) if isinstance(kind, types.Array) else each
        for kind, each in zip(signature.args, arguments, strict=True)
    ]


def vector_at(builder: Any, array: Any, first: Any, kind: Any) -> Any:
    """A pointer to the vector that begins at an item of an array."""
    return builder.bitcast(builder.gep(array.data, [first]), kind.as_pointer())


def broadcast(builder: Any, value: Any, lanes: int) -> Any:
    """A vector with the value in every lane."""
    vector = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, INT32(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(INT32, lanes)(0))


def vector_of_tuple(builder: Any, values: Any) -> Any:
    vector = ir.VectorType(values.type.element, values.type.count)(None)
    for lane in range(values.type.count):
        vector = builder.insert_element(vector, builder.extract_value(values, lane), INT32(lane))
    return vector


def mark_aligned(builder: Any, access: Any) -> Any:
    """Mark a vector's load or store as a whole number of vectors from the start of its row.

    On a GPU, whose rows we align, it can then be one access and not one for each lane.
    """
    access.set_metadata(ALIGNED, builder.module.add_metadata([]))
    return access


# Between packed integers and floats, eight at a time. This is most of a step's work.


LANES = 8


def write_columns(
    out: Observations, first: int, tallies: tuple[int, ...], scales: tuple[float, ...]
) -> None:
    """Spread eight tallies over eight columns of the rank rows."""
    for rank in range(NUM_RANKS):
        for lane in range(LANES):
            copies = (int(tallies[lane]) >> (4 * rank)) & 0b1111
            out[rank * ROW_SIZE + first + lane] = copies * np.float32(scales[lane])


def read_columns(observation: Observations, first: int, scales: tuple[float, ...]) -> Any:
    """Undo ``write_columns``. A number out of range counts as 15 copies."""
    tallies = [0] * LANES
    for rank in range(NUM_RANKS):
        for lane in range(LANES):
            copies = observation[rank * ROW_SIZE + first + lane] / scales[lane] + 0.5
            tallies[lane] |= (int(copies) if 0 <= copies < 16 else 0b1111) << (4 * rank)
    return tuple(tallies)


def write_fields(out: Observations, first: int, word: int, width: int, scale: float) -> None:
    """Write the word's eight lowest fields, each ``width`` bits wide, side by side."""
    for lane in range(LANES):
        out[first + lane] = ((word >> (width * lane)) & ((1 << width) - 1)) * scale


_WORDS, _FLOATS = ir.VectorType(INT32, LANES), ir.VectorType(ir.FloatType(), LANES)
_ROW, _NUMBER = types.Array(types.float32, 1, "C"), types.int64
_TALLIES, _SCALES = types.UniTuple(_NUMBER, LANES), types.UniTuple(types.float64, LANES)
_LONGS = ir.VectorType(INT64, LANES)
_RANKS_IN_A_WORD = 8


def _cells(builder: Any, array: Any, first: Any, rank: int = 0) -> Any:
    return vector_at(builder, array, builder.add(first, INT64(rank * ROW_SIZE)), _FLOATS)


def _store(builder: Any, cells: Any, words: Any, scales: Any) -> None:
    floats = builder.fmul(builder.sitofp(words, _FLOATS), builder.fptrunc(scales, _FLOATS))
    mark_aligned(builder, builder.store(floats, cells, align=4))


def _write_columns(typing: Any, out: Any, first: Any, tallies: Any, scales: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        out, first, *tuples = unpack_arguments(context, builder, signature, arguments)
        tallies, scales = (vector_of_tuple(builder, values) for values in tuples)
        # Most processors convert only 32-bit integers in bulk, so each tally is cut in two.
        words = [builder.trunc(builder.lshr(tallies, tallies.type(n)), _WORDS) for n in (0, 32)]
        for rank in range(NUM_RANKS):
            word, place = divmod(rank, _RANKS_IN_A_WORD)
            copies = builder.and_(builder.lshr(words[word], _WORDS(4 * place)), _WORDS(0b1111))
            _store(builder, _cells(builder, out, first, rank), copies, scales)

    return types.void(_ROW, _NUMBER, _TALLIES, _SCALES), generate


def _read_columns(typing: Any, observation: Any, first: Any, scales: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        observation, first, scales = unpack_arguments(context, builder, signature, arguments)
        scales = builder.fptrunc(vector_of_tuple(builder, scales), _FLOATS)
        factors, words = builder.fdiv(_FLOATS(1.0), scales), [_WORDS(0), _WORDS(0)]
        for rank in range(NUM_RANKS):
            word, place = divmod(rank, _RANKS_IN_A_WORD)
            cells = builder.load(_cells(builder, observation, first, rank), align=4)
            copies = builder.fadd(builder.fmul(cells, factors), _FLOATS(0.5))
            for comparison, limit in ((">=", 0.0), ("<", 16.0)):
                inside = builder.fcmp_ordered(comparison, copies, _FLOATS(limit))
                copies = builder.select(inside, copies, _FLOATS(15.0))
            in_place = builder.shl(builder.fptosi(copies, _WORDS), _WORDS(4 * place))
            words[word] = builder.or_(words[word], in_place)
        low, high = (builder.zext(word, _LONGS) for word in words)
        tallies = builder.or_(low, builder.shl(high, _LONGS(32)))
        lanes = [builder.extract_element(tallies, INT32(lane)) for lane in range(LANES)]
        return context.make_tuple(builder, _TALLIES, lanes)

    return _TALLIES(_ROW, _NUMBER, _SCALES), generate


def _write_fields(typing: Any, out: Any, first: Any, word: Any, width: Any, scale: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        out, first, *scalars = unpack_arguments(context, builder, signature, arguments)
        word, width, scale = (broadcast(builder, scalar, LANES) for scalar in scalars)
        word, width = builder.trunc(word, _WORDS), builder.trunc(width, _WORDS)
        shifted = builder.lshr(word, builder.mul(width, _WORDS(list(range(LANES)))))
        fields = builder.and_(shifted, builder.sub(builder.shl(_WORDS(1), width), _WORDS(1)))
        _store(builder, _cells(builder, out, first), fields, scale)

    return types.void(_ROW, _NUMBER, _NUMBER, _NUMBER, types.float64), generate


write_columns = with_intrinsic(write_columns, _write_columns)
read_columns = with_intrinsic(read_columns, _read_columns)
write_fields = with_intrinsic(write_fields, _write_fields)


# A sparse layer: listing the inputs that are not 0, and summing their rows of weights.


Places = NDArray[np.int32]

# For each byte, the places of its ones come first.
_BITS = (np.arange(256)[:, None] >> np.arange(LANES)) & 1
_PLACES = np.argsort(-_BITS, kind="stable").astype(np.int32)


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
