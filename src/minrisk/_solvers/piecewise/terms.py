"""What a row, or many rows collapsed into a few moments, adds to the loss and to its slope."""

import numpy as np

from minrisk._compile import kernel
from minrisk._solvers.summation import add
from minrisk._types import Floats
from minrisk.losses._pieces import ANCHOR, CURVATURE, END, SLOPE, START, VALUE

Shape = tuple[float, float, float, float, float]

# Columns of a table of collapsed rows. Each line stands for rows that share a piece of the loss,
# by their sums of w, w d and w d², where d = y - ORIGIN.
PIECE, ORIGIN, WEIGHT, FIRST, SECOND = range(5)
NOTHING_COLLAPSED = np.empty((0, 5))


@kernel(inline=True)
def clip(value: float, low: float, high: float) -> float:
    """Spelt so that it compiles to two instructions, which min and max do not."""
    value = value if value > low else low
    return value if value < high else high


@kernel(inline=True)
def weight_of(weights: Floats | None, row: int | np.uintp) -> float:
    return 1.0 if weights is None else weights[row]


@kernel(inline=True)
def total_weight(weights: Floats | None, start: int, end: int) -> tuple[float, float]:
    """The weight of some rows, as a total and its rounding error."""
    if weights is None:
        return float(end - start), 0.0
    total, error = 0.0, 0.0
    for row in range(np.uintp(start), np.uintp(end)):
        total, error = add(total, error, weights[row])
    return total, error


@kernel(inline=True)
def piece_of(table: Floats, y: float, h: float) -> int:
    """The piece that holds a row just right of h. The row's bends are at y - knot, as rounded."""
    piece = 1 if y - table[0, END] > h else 0
    for later in range(1, len(table) - 1):
        piece += 1 if y - table[later, END] > h else 0
    return piece


@kernel(inline=True)
def shape_of(table: Floats, piece: int) -> Shape:
    return (
        table[piece, START],
        table[piece, END],
        table[piece, ANCHOR],
        table[piece, SLOPE],
        table[piece, CURVATURE],
    )


@kernel(inline=True)
def pull(y: float, h: float, shape: Shape) -> float:
    """dL/dr for a row that is in this piece just right of h; otherwise 0."""
    start, end, anchor, slope, curvature = shape
    derivative = slope + curvature * (clip(y - h, start, end) - anchor)
    return derivative if (y - start > h) & (y - end <= h) else 0.0


@kernel(inline=True)
def collapsed_slope(table: Floats, piece: int, line: Floats, h: float) -> tuple[float, float]:
    """The slope in h of the collapsed rows' total loss, and the magnitude of its terms."""
    linear = table[piece, SLOPE] * line[WEIGHT]
    if table[piece, CURVATURE] == 0:
        return -linear, abs(linear)
    shift = (line[ORIGIN] - h) - table[piece, ANCHOR]
    curved = table[piece, CURVATURE] * (line[FIRST] + line[WEIGHT] * shift)
    return -(linear + curved), abs(linear) + abs(curved)


@kernel(inline=True)
def collapsed_loss(table: Floats, piece: int, line: Floats, h: float) -> float:
    """The collapsed rows' total loss at h."""
    shift = (line[ORIGIN] - h) - table[piece, ANCHOR]
    first = line[FIRST] + line[WEIGHT] * shift
    loss: float = table[piece, VALUE] * line[WEIGHT] + table[piece, SLOPE] * first
    if table[piece, CURVATURE] != 0:
        loss += table[piece, CURVATURE] / 2 * (line[SECOND] + shift * (line[FIRST] + first))
    return loss
