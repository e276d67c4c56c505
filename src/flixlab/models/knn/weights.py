"""How near the rows of a sparse matrix are to one of them. Rows are users or items alike.

A row's weights are built when they are needed, by walking the other raters of its columns, so no
rows × rows table is held. A weight lies in (0, 1], and is 0 for a row that is no neighbour.
"""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types

from flixlab.models.compiled import helper
from flixlab.models.lanes import intrinsic

EVERY_ROW = -1
# Visiting rows one by one pays only if they are under one in this many.
FEW = 32


class Rule(NamedTuple):
    """Rows are compared by their profiles, by gaps to a `power`, or without one by their angle.

    Numba leaves out the branches that an argument of None rules out, which saves compiling them.
    """

    by_profile: bool
    power: int | None
    min_overlap: int
    shrinkage: float


class Space(NamedTuple):
    """A CSR matrix to compare, or its transpose, and one column of `profiles` for each row."""

    starts: np.ndarray
    members: np.ndarray
    values: np.ndarray
    profiles: np.ndarray


@intrinsic
def add_four(_: Any, sums: Any, row: Any, left: Any, right: Any, limit: Any) -> Any:
    """sums[4 row : 4 row + 4] += left × right, unless sums[4 row] has reached a given `limit`.

    It is one vector operation with no branch. Numba would make it four.
    """

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = ir.VectorType(ir.FloatType(), 4)
        factors = [vector(ir.Undefined)] * 2
        for side, place in product(range(2), range(4)):
            element = builder.extract_value(values[2 + side], place)
            factors[side] = builder.insert_element(factors[side], element, ir.IntType(32)(place))
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        address = builder.gep(builder.bitcast(data, vector.as_pointer()), [values[1]])
        before, change = builder.load(address, align=4, typ=vector), builder.fmul(*factors)
        if limit != types.none:
            limits = builder.insert_element(vector(None), values[4], ir.IntType(32)(0))
            first = ir.VectorType(ir.IntType(32), 4)(None)
            spread = (builder.shuffle_vector(side, side, first) for side in (before, limits))
            room = builder.fcmp_ordered("<", *spread)
            change = builder.select(room, change, vector(None))
        builder.store(builder.fadd(before, change), address, align=4)

    four = types.UniTuple(types.float32, 4)
    return types.void(types.float32[::1], types.uint64, four, four, limit), build


@helper()
def _tally(rows: Space, row: np.int64, columns: Space, power: int | None, sums: np.ndarray) -> None:
    """Sum over the columns shared with each other row: 1, ab, a², b², or 1 and |a − b|^power."""
    members, values, one = columns.members, columns.values, np.float32(1)
    for position in range(rows.starts[row], rows.starts[row + 1]):
        column, own = rows.members[position], rows.values[position]
        first, last = columns.starts[column], columns.starts[column + 1]
        if power is None:
            square = own * own
            for entry in range(first, last):
                other, value = members[entry], values[entry]
                add_four(sums, other, (one, own, square, value), (one, value, one, value), None)
        elif power <= 3:
            for entry in range(first, last):
                gap = abs(values[entry] - own)
                rest = one if power == 1 else gap if power == 2 else gap * gap
                add_four(sums, members[entry], (one, gap, one, one), (one, rest, one, one), None)
        else:
            for entry in range(first, last):
                sums[4 * members[entry]] += one
                sums[4 * members[entry] + 1] += abs(values[entry] - own) ** power


@helper()
def _settle(sums: np.ndarray, power: int | None, rule: Rule, weights: np.ndarray) -> None:
    """Turn sums into weights, and clear them. The loops vectorise, having no branches."""
    if power is None:
        for row in range(len(weights)):
            length = np.sqrt(np.float64(sums[4 * row + 2]) * sums[4 * row + 3])
            cosine = sums[4 * row + 1] / length
            weights[row] = min(cosine, 1.0) if cosine > 0 else 0.0
    elif power <= 2:
        for row in range(len(weights)):
            gap = np.float64(sums[4 * row + 1]) / sums[4 * row]
            weights[row] = 1 / (1 + (gap * gap if power == 1 else gap))
    else:
        exponent = np.float32(2 / power)
        for row in range(len(weights)):
            weights[row] = 1 / (1 + (sums[4 * row + 1] / sums[4 * row]) ** exponent)
    least, shrinkage = np.float32(rule.min_overlap), np.float32(rule.shrinkage)
    for row in range(len(weights)):
        spare = sums[4 * row] - np.float32(1)
        trust = spare / (spare + shrinkage) if shrinkage > 0 else np.float32(1)
        weights[row] = weights[row] * trust if sums[4 * row] >= least else np.float32(0)
    for cell in range(len(sums)):
        sums[cell] = 0


@helper()
def weigh(
    asked: Space,
    row: np.int64,
    known: Space,
    rule: Rule,
    sums: np.ndarray,
    met: np.ndarray,
    weights: np.ndarray,
) -> int:
    """Write one row's weights into zeroed `weights`, with four zeroed `sums` a row for scratch.

    If it meets few rows, list them in `met` and return how many. Otherwise return EVERY_ROW.
    """
    if rule.by_profile:
        for axis in range(len(known.profiles)):
            own, others = asked.profiles[axis, row], known.profiles[axis]
            for other in range(len(weights)):
                weights[other] += (others[other] - own) * (others[other] - own)
        for other in range(len(weights)):
            weights[other] = 1 / (1 + weights[other] / len(known.profiles))
        return EVERY_ROW
    _tally(asked, row, known, rule.power, sums)
    count = 0
    for position in range(asked.starts[row], asked.starts[row + 1]):
        column = asked.members[position]
        first, last = known.starts[column], known.starts[column + 1]
        if (count + np.int64(last - first)) * FEW > len(weights):
            _settle(sums, rule.power, rule, weights)
            return EVERY_ROW
        for entry in range(first, last):
            met[count] = known.members[entry]
            count += 1
    for place in range(count):
        other = met[place]
        if sums[4 * other] > 0:
            _settle(sums[4 * other : 4 * other + 4], rule.power, rule, weights[other : other + 1])
    return count
