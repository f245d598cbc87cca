"""Tables of evidence: a row for each video that a source knows anything about.

`slots` is scratch space by video. Kernels may find anything in it, and leave anything.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from watchnext.live.jit import kernel
from watchnext.live.top import highest, key_of

LANES = 16
NONE = -1


def _add_product(_: Any, sums: Any, row: Any, one: Any, one_row: Any, other: Any, other_row: Any) -> Any:
    """`sums[row] += one[one_row] * other[other_row]`, on float32 arrays with `LANES` columns.

    As one vector operation. From a loop this short, numba makes one for each column.
    """

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = ir.VectorType(ir.FloatType(), LANES).as_pointer()
        starts = (
            context.make_array(signature.args[at])(context, builder, arguments[at]).data for at in (0, 2, 4)
        )
        rows = [
            builder.gep(builder.bitcast(start, pointer), [at])
            for start, at in zip(starts, arguments[1::2], strict=True)
        ]
        total, first, second = (builder.load(at, align=4) for at in rows)
        builder.store(builder.fadd(total, builder.fmul(first, second)), rows[0], align=4)

    return types.void(sums, types.intp, one, types.intp, other, types.intp), write


add_product = cast(Callable[..., None], intrinsic(_add_product))


@kernel
def assign_rows(visits: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """Each visited video once, in the order of first appearance. Leaves each one's row in `slots`."""
    for video in visits:
        slots[video] = NONE
    videos, count = np.empty(len(visits), np.int32), 0
    for video in visits:  # with no branch, which could not be predicted
        row = slots[video]
        new = row == NONE
        videos[count], slots[video] = video, row + new * (count + 1)
        count += new
    return videos[:count]


@kernel
def propose(videos: np.ndarray, table: np.ndarray, quotas: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """For each column, up to its quota of the allowed videos with the highest positive values."""
    rows, size = np.empty(len(videos), np.uint32), 0
    for row, video in enumerate(videos):
        rows[size] = row
        size += allowed[video]
    proposals, count, keys = np.empty(quotas.sum(), np.int32), 0, np.empty(size, np.int32)
    for column, quota in enumerate(quotas):
        if quota:
            for place in range(size):
                value = table[rows[place], column]
                keys[place] = key_of(value, value > 0)
            for best in highest(keys, quota):
                proposals[count] = videos[rows[best]]
                count += 1
    return proposals[:count]


@kernel
def look_up(
    videos: np.ndarray, table: np.ndarray, width: int, wanted: np.ndarray, slots: np.ndarray
) -> np.ndarray:
    """The table's first columns for the wanted videos: zeros where it has no row."""
    for video in wanted:
        slots[video] = NONE
    for row, video in enumerate(videos):
        slots[video] = row
    found = np.zeros((len(wanted), width), np.float32)
    for place, video in enumerate(wanted):
        row = slots[video]
        if row >= 0:
            for column in range(width):
                found[place, column] = table[row, column]
    return found
