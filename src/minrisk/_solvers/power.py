"""The best constant under |r|^p: a root of the slope if p > 1, and the best data value if p < 1."""

import functools
import heapq
import math

import numpy as np

from minrisk._data.rows import Rows
from minrisk._solvers.average import averages, risk_at
from minrisk._solvers.distinct import Distinct
from minrisk._solvers.extent import Extent
from minrisk._solvers.floats import EPSILON, RISK_TIE, roots, tidy
from minrisk._solvers.solution import Solution
from minrisk._types import Floats
from minrisk.losses import Power


def solve_convex(rows: Rows, loss: Power) -> Solution:
    """The risk is strictly convex, so its one minimiser is where the pulls from above and below balance."""
    low, high, _ = Extent.of(rows)
    if low == high:
        return Solution(((low + 0.0, low + 0.0),), 0.0)
    shrink = _shrink(low, high)

    @functools.cache
    def measure(h: float) -> tuple[float, float]:
        """The net pull as a share of all the pull, and the typical size of the errors that pull."""
        unit = max(h * shrink - low * shrink, high * shrink - h * shrink)
        net, pull, moment = averages(rows, functools.partial(_pulls, loss.p, h, shrink, unit))
        return (net / pull, moment / pull * unit / shrink) if pull else (0.0, 0.0)

    def imbalance(points: Floats) -> Floats:
        share = measure(float(points[0]))[0]
        return np.array([share if abs(share) > EPSILON else 0.0])

    root = float(roots(imbalance, *np.array([[low], [high], [-1.0], [1.0]]))[0])
    share, size = measure(root)
    h = tidy(root, 4 * EPSILON * size)
    risk = risk_at(rows, loss, h)
    # A convex risk lies above its tangent, and the true root is no further than the next float.
    tangent = loss.p * abs(share) * math.ulp(root) / size if size else 0.0
    return Solution(((h, h),), risk, "global", risk * min(1.0, RISK_TIE + loss.p * EPSILON + tangent))


def _shrink(low: float, high: float) -> float:
    """A factor for y that keeps its differences finite."""
    return 1.0 if high - low < math.inf else 0.5


def _pulls(p: float, h: float, shrink: float, unit: float, y: Floats) -> list[Floats]:
    over = (h * shrink - y * shrink) / unit  # At most 1 in size, so that no power overflows.
    size = np.abs(over)
    pull = size ** (p - 1)
    return [np.copysign(pull, over), pull, pull * size]


def solve_concave(rows: Rows, loss: Power) -> Solution:
    """The risk is strictly concave between data values, so branch and bound on runs of those."""
    data = Distinct.gather(rows, loss)
    values, weights = data.values * _shrink(float(data.values[0]), float(data.values[-1])), data.weights
    gaps = np.diff(values)
    # What a row costs at the least, at any data value but its own. The two end rows are never inside a run.
    least = weights[1:-1] * np.minimum(gaps[:-1], gaps[1:]) ** loss.p

    def total(index: int, among: slice = slice(None)) -> float:
        return float((weights[among] * np.abs(values[among] - values[index]) ** loss.p).sum())

    def bound(first: int, last: int) -> float:
        """The rows outside a run have a concave total across it, which is least at one of its ends."""
        outside = min(totals[end] - total(end, slice(first + 1, last)) for end in (first, last))
        inside = least[first : last - 1]
        return outside + float(inside.sum() - inside.max()) - RISK_TIE * max(totals[first], totals[last])

    last = len(values) - 1
    totals = {0: total(0), last: total(last)}
    best = min(totals.values())
    runs = [(0.0, 0, last)] if last > 1 else []
    while runs and runs[0][0] <= best * (1 + RISK_TIE):
        _, first, last = heapq.heappop(runs)
        middle = (first + last) // 2
        totals[middle] = total(middle)
        best = min(best, totals[middle])
        for start, end in ((first, middle), (middle, last)):
            if end - start > 1:
                heapq.heappush(runs, (bound(start, end), start, end))
    tied = [float(data.values[index]) for index in sorted(totals) if totals[index] <= best * (1 + RISK_TIE)]
    return Solution(tuple((h, h) for h in tied), data.risk(loss, tied[0]))
