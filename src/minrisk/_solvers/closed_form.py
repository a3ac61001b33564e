"""Best constants with a formula: the mean for deviances, and the midrange for the largest error."""

import math

from minrisk._data.rows import Rows
from minrisk._solvers import piecewise
from minrisk._solvers.average import risk_at
from minrisk._solvers.extent import Extent
from minrisk._solvers.solution import Solution, representative
from minrisk.losses import Loss, as_loss


def solve_mean(rows: Rows, loss: Loss) -> Solution:
    extent = Extent.of(rows)
    mean = piecewise.solve(rows, as_loss("squared")).minimizers[0][0]
    # Rounding must not carry the mean onto the edge of the data, where the other rows' loss may be infinite.
    if extent.low < extent.high and not extent.low < mean < extent.high:
        inward = math.nextafter(mean, representative(extent.low, extent.high))
        mean = min(mean, inward, key=lambda h: risk_at(rows, loss, h))
    return Solution(((mean, mean),), risk_at(rows, loss, mean))


def solve_midrange(rows: Rows) -> Solution:
    low, high, _ = Extent.of(rows)
    middle = representative(low, high) + 0.0
    return Solution(((middle, middle),), max(middle - low, high - middle))
