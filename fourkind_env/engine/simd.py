"""Between packed integers and floats, eight to a vector instruction.

Writing observations is most of a step's work, and LLVM does not vectorise it by itself. Each
function is given twice: in Python, which says what it does, and as LLVM's instructions.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from ..layout import NUM_RANKS, ROW_SIZE, Observations
from ..support.intrinsics import (
    INT32,
    INT64,
    broadcast,
    mark_aligned,
    unpack_arguments,
    vector_at,
    vector_of_tuple,
    with_intrinsic,
)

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
