"""Where to look first: the data, a formula's kinks, and a ladder that leads far outside them."""

import math

import numpy as np

from minrisk._solvers.distinct import Distinct
from minrisk._solvers.floats import boundary
from minrisk._solvers.search.landscape import Landscape, spread_by_weight
from minrisk._types import Flags, Floats, Integers
from minrisk.losses._tree import Node, evaluate

# Powers of ten, from the data's size: every one nearby, then ever fewer.
_FAR_RUNGS = 10.0 ** np.array([2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 25, 30, 50, 100])
_MOST_CELLS = 2**20


def ladder(landscape: Landscape, density: int) -> Floats:
    """Points at every scale about 0 and beyond the data's ends, with `density` to each doubling nearby."""
    near = 2.0 ** np.linspace(-6, 6, 12 * density + 1)
    rungs = np.concatenate([1 / _FAR_RUNGS, near, _FAR_RUNGS])
    about_zero = np.concatenate([rungs, rungs * landscape.size])
    beyond = near * (landscape.span or 1.0)
    shares = np.linspace(0, 1, 16 * density + 1)
    across = landscape.low * (1 - shares) + landscape.high * shares
    points = np.concatenate(
        [about_zero, -about_zero, landscape.low - beyond, landscape.high + beyond, across]
    )
    return np.unique(np.clip(np.append(points, 0.0), -1.79e308, 1.79e308))


def landmarks(landscape: Landscape) -> Distinct:
    """Where some row's loss may bend, jump or bottom out, each with the weight of those rows."""
    found = [landscape.data, Distinct(np.zeros(1), np.zeros(1))]
    if landscape.tree is not None:
        rungs = ladder(landscape, 1)
        switches = dict.fromkeys(node.switch for node in landscape.tree.walk())
        for switch in switches:
            if switch is not None and "h" in switch.variables:
                found += _zeros(switch, landscape.data, rungs)
    return Distinct.combine(found)


def thinned(marks: Distinct, count: int) -> Floats:
    """At most `count` of the landmarks: the heaviest, and others evenly spread."""
    if len(marks.values) <= count:
        return marks.values
    heaviest = np.argpartition(marks.weights, -(count // 4))[-(count // 4) :]
    return marks.values[np.union1d(heaviest, spread_by_weight(marks.weights, count - count // 4))]


def _zeros(switch: Node, data: Distinct, rungs: Floats) -> list[Distinct]:
    """Where the switch is 0 or changes sign, for each row."""
    if switch.op == "-" and {arg.op for arg in switch.args} == {"y", "h"}:
        return []  # At the data, which are landmarks already.
    if "y" not in switch.variables:
        data = Distinct(data.values[:1], np.ones(1))
    parts = math.ceil(len(data.values) * len(rungs) / _MOST_CELLS)
    chunks = zip(np.array_split(data.values, parts), np.array_split(data.weights, parts), strict=True)
    return [_zeros_of_rows(switch, y, weights, rungs) for y, weights in chunks]


def _zeros_of_rows(switch: Node, y: Floats, weights: Floats, rungs: Floats) -> Distinct:
    # A row's own y lies between the two zeros of a narrow band such as abs(y-h) - 1.
    points = np.sort(np.column_stack([np.broadcast_to(rungs, (len(y), len(rungs))), y]), kind="stable")
    signs = np.nan_to_num(np.sign(evaluate(switch, y[:, None], points)), nan=2)
    row, column = np.nonzero(signs[:, :-1] != signs[:, 1:])
    before, after = signs[row, column], signs[row, column + 1]

    def is_unchanged(h: Floats, which: Integers) -> Flags:
        unchanged: Flags = np.nan_to_num(np.sign(evaluate(switch, y[row[which]], h)), nan=2) == before[which]
        return unchanged

    low, high = points[row, column], points[row, column + 1]
    on_rung = (before == 0) | (after == 0)
    rung = np.where(before == 0, low, high)
    inside, outside = boundary(is_unchanged, np.where(on_rung, rung, low), np.where(on_rung, rung, high))
    misses = [np.nan_to_num(np.abs(evaluate(switch, y[row], h)), nan=np.inf) for h in (inside, outside)]
    zeros = np.where(misses[0] < misses[1], inside, outside)

    # Rounding may make a run of floats all zeros, as of y - h - 1 near h = 0: take the one in the middle.
    def is_zero(h: Floats, which: Integers) -> Flags:
        zero: Flags = evaluate(switch, y[row[which]], h) == 0
        return zero

    last, _ = boundary(is_zero, zeros, np.where(on_rung, zeros, high))
    once = (before != 0) | (column == 0)  # A zero on a rung shows as two changes.
    return Distinct((zeros + (last - zeros) / 2)[once], weights[row[once]])
