"""Helpers for functions that are given twice: in Python, and as LLVM's vector instructions."""

from collections.abc import Callable
from typing import Any, cast

import numba
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .compiling import Function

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
