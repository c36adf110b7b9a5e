"""Unpacking tallies into an observation's columns, eight columns to a vector instruction.

Writing observations is most of a step's work, and LLVM does not vectorise it by itself. In plain
Python, ``write_columns(out, first, tallies, scales)`` would be::

    for rank in range(NUM_RANKS):
        for lane in range(LANES):
            out[rank * ROW_SIZE + first + lane] = copies(tallies[lane], rank) * scales[lane]
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ..layout import NUM_RANKS, ROW_SIZE

LANES = 8
_RANKS_IN_A_WORD = 8
_INT32, _INT64, _FLOAT = ir.IntType(32), ir.IntType(64), ir.FloatType()
_WORDS, _FLOATS = ir.VectorType(_INT32, LANES), ir.VectorType(_FLOAT, LANES)
_OBSERVATION = types.Array(types.float32, 1, "C")
_SIGNATURE = types.void(
    _OBSERVATION,
    types.int64,
    types.UniTuple(types.int64, LANES),
    types.UniTuple(types.float64, LANES),
)


def _generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    out, first, tallies, scales = arguments

    def vector(values: Any, element: Any) -> Any:
        result = ir.VectorType(element, LANES)(None)
        for lane in range(LANES):
            result = builder.insert_element(
                result, builder.extract_value(values, lane), _INT32(lane)
            )
        return result

    tallies = vector(tallies, _INT64)
    scales = builder.fptrunc(vector(scales, ir.DoubleType()), _FLOATS)
    # Most processors convert only 32-bit integers in bulk, so each tally is cut in two.
    words = [builder.trunc(builder.lshr(tallies, tallies.type(bits)), _WORDS) for bits in (0, 32)]
    first_cell = builder.gep(context.make_array(_OBSERVATION)(context, builder, out).data, [first])
    for rank in range(NUM_RANKS):
        word, place = divmod(rank, _RANKS_IN_A_WORD)
        copies = builder.and_(builder.lshr(words[word], _WORDS(4 * place)), _WORDS(0b1111))
        cells = builder.bitcast(
            builder.gep(first_cell, [_INT64(rank * ROW_SIZE)]), _FLOATS.as_pointer()
        )
        builder.store(builder.fmul(builder.sitofp(copies, _FLOATS), scales), cells, align=4)


def _write_columns(typing_context: Any, out: Any, first: Any, tallies: Any, scales: Any) -> Any:
    return _SIGNATURE, _generate


write_columns = intrinsic(_write_columns)
