"""Eight float32 values as one Numba value.

The compiler does not keep a tile of a small matrix in registers by itself. With these it does, and
LLVM lowers them to whatever vector instructions the machine has. Nothing checks bounds.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

LANES = 8
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
# Numba supplies an intrinsic's first argument itself, which its type hints don't say.
intrinsic: Callable[..., Callable[..., Any]] = extending.intrinsic


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_lanes = _Lanes()


def padded(width: int) -> int:
    """The least multiple of LANES that holds `width` values."""
    return -(-width // LANES) * LANES


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    matrix = context.make_array(kind)(context, builder, values[0])
    first = cgutils.get_item_pointer(context, builder, kind, matrix, values[1:3])
    return builder.bitcast(first, _VECTOR.as_pointer())


def _is_float32_matrix(kind: Any) -> bool:
    return (kind.dtype, kind.ndim, kind.layout) == (types.float32, 2, "C")


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """matrix[row, column : column + LANES]"""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4, typ=_VECTOR)

    return (_lanes(matrix, types.intp, types.intp), build) if _is_float32_matrix(matrix) else None


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, lanes: Any) -> Any:
    """matrix[row, column : column + LANES] = lanes"""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[3], _address(context, builder, signature, values), align=4)

    signature = types.void(matrix, types.intp, types.intp, _lanes)
    return (signature, build) if _is_float32_matrix(matrix) else None


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """`value` in every lane."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        one = builder.insert_element(_VECTOR(ir.Undefined), values[0], ir.IntType(32)(0))
        return builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), LANES)(None))

    return _lanes(types.float32), build


@intrinsic
def add_product(_: Any, base: Any, left: Any, right: Any) -> Any:
    """base + left × right, lane by lane."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        product = builder.fmul(values[1], values[2], flags=["contract"])
        return builder.fadd(values[0], product, flags=["contract"])

    return _lanes(_lanes, _lanes, _lanes), build


@intrinsic
def times(_: Any, left: Any, right: Any) -> Any:
    """left × right, lane by lane."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.fmul(*values)

    return _lanes(_lanes, _lanes), build


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes, in a fixed order."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = values[0]
        for step in (4, 2, 1):
            swap = ir.VectorType(ir.IntType(32), LANES)([lane ^ step for lane in range(LANES)])
            sums = builder.fadd(sums, builder.shuffle_vector(sums, sums, swap))
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float32(_lanes), build


@intrinsic
def prefetch(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Start to bring matrix[row, column] into the nearest cache."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        for_writing, nearest, as_data = (ir.IntType(32)(flag) for flag in (1, 3, 1))
        operands = [_address(context, builder, signature, values), for_writing, nearest, as_data]
        kind = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, operands)

    signature = types.void(matrix, types.intp, types.intp)
    return (signature, build) if _is_float32_matrix(matrix) else None
