"""The best constant under |r|^p for p < 1, which is always one of the data values."""

import heapq

import numpy as np

from minrisk._data.rows import Rows
from minrisk._solvers.distinct import Distinct
from minrisk._solvers.floats import RISK_TIE, difference_factor
from minrisk._solvers.solution import Solution
from minrisk.losses import Power


def solve(rows: Rows, loss: Power) -> Solution:
    """The risk is strictly concave between data values, so branch and bound on runs of those."""
    data = Distinct.gather(rows, loss)
    values, weights = data.values * difference_factor(*data.values[[0, -1]].tolist()), data.weights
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
