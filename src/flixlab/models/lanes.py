"""Eight float32 numbers as one value, for Numba kernels.

On rows of about a hundred numbers, the loops that LLVM vectorises by itself spend much of their
time on overlap checks and remainders. These operations compile to single vector instructions on
any processor. They check no bounds.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 8
CACHE_LINE_BYTES = 64
VECTOR = ir.VectorType(ir.FloatType(), LANES)
INT32 = ir.IntType(32)


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(Lanes)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Lanes) -> None:
        super().__init__(manager, numba_type, VECTOR)


def padded_rows(rows: int, columns: int) -> np.ndarray:
    """float32 zeros that start on a cache line, each row widened to whole vectors."""
    width = -(-columns // LANES) * LANES
    spare = np.zeros(rows * width + CACHE_LINE_BYTES, np.float32)
    start = -spare.ctypes.data % CACHE_LINE_BYTES // spare.itemsize
    return spare[start : start + rows * width].reshape(rows, width)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Where the first two arguments, a contiguous array and a flat position, point."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), VECTOR.as_pointer())


def _call(builder: Any, name: str, result: Any, arguments: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(function, arguments, **options)


@intrinsic
def load(_: Any, array: Any, position: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return Lanes()(array, types.intp), build


@intrinsic
def store(_: Any, array: Any, position: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, vector), build


@intrinsic
def prefetch(_: Any, array: Any, position: Any) -> Any:
    """Start to bring a place into the nearest cache."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        for_writing, nearest, as_data = INT32(1), INT32(3), INT32(1)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), [address, for_writing, nearest, as_data])

    return types.void(array, types.intp), build


@intrinsic
def repeat(_: Any, number: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(VECTOR(None), arguments[0], INT32(0))
        return builder.shuffle_vector(first, first, ir.VectorType(INT32, LANES)(None))

    return Lanes()(types.float32), build


@intrinsic
def multiply(_: Any, left: Any, right: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fmul(*arguments)

    return Lanes()(left, right), build


@intrinsic
def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, f"llvm.fmuladd.v{LANES}f32", VECTOR, arguments)

    return Lanes()(left, right, addend), build


@intrinsic
def total(_: Any, left: Any, right: Any) -> Any:
    """The sum of all numbers in two vectors."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = [ir.FloatType()(-0.0), builder.fadd(*arguments)]
        name = f"llvm.vector.reduce.fadd.v{LANES}f32"
        return _call(builder, name, ir.FloatType(), operands, fastmath=("reassoc",))

    return types.float32(left, right), build
