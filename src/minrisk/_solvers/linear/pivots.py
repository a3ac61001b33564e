"""The inner loop of the simplex method."""

import numpy as np

from minrisk._compile import kernel
from minrisk._solvers.linear.basis import EPSILON
from minrisk._types import Floats, Integers

SLOPE_ROUNDING = 128 * EPSILON
NO_ROW = -1  # In place of an anchor, while an edge is still free to move.
_LEAST_PIVOT = 1e-11

# Rows of the scratch arrays: one with a column for each row of data, and one with a column for each edge.
_RATES, _DISTANCES = range(2)
_DIRECTION, _PULLS, _ROUNDING, _SQUARES, _IDLE = range(5)


def scratch(size: int, rank: int) -> tuple[Floats, Floats, Integers]:
    """The last three arguments of `pivot`."""
    return np.empty((2, size)), np.zeros((5, rank)), np.empty(size, dtype=np.intp)


@kernel()
def pivot(
    columns: Floats,
    falling: Floats,
    rising: Floats,
    lengths: Floats,
    pull_sizes: Floats,
    residuals: Floats,
    sides: Floats,
    pull: Floats,
    anchors: Integers,
    edges: Floats,
    point: Floats,
    by_row: Floats,
    by_edge: Floats,
    heap: Integers,
) -> int:
    """Follow the steepest edge to its lowest point, until none descends. Changes `residuals` onwards."""
    rates, distances, direction = by_row[_RATES], by_row[_DISTANCES], by_edge[_DIRECTION]
    pivots = 0
    while pivots < 200 + 50 * len(anchors):
        edge, sign, slope = _steepest(falling, rising, pull, pull_sizes, anchors, edges, by_edge)
        if edge < 0:
            break
        leaving, count = anchors[edge], 0
        for way in range(2 if leaving == NO_ROW else 1):  # A level edge may be followed either way.
            least = 0.0
            for index in range(len(direction)):
                direction[index] = edges[index, edge] * (-sign if way else sign)
                least = max(least, _LEAST_PIVOT * abs(direction[index]))
            _mix(direction, columns, rates)
            for row in range(len(rates)):
                heap[count] = row
                count += 1 if rates[row] * sides[row] > least * lengths[row] else 0
            if count:
                break
        if not count:
            by_edge[_IDLE, edge] = 1
            continue

        for place in range(count):
            distances[place] = abs(residuals[heap[place]] / rates[heap[place]])
        for place in range(count // 2 - 1, -1, -1):
            _sink(distances, heap, place, count)
        # Cross kinks, nearest first, while the slope stays negative. The row that ends the descent enters.
        while True:
            row, jump = heap[0], rising[heap[0]] - falling[heap[0]]
            slope += abs(rates[row]) * jump
            if slope >= 0 or count == 1:
                break
            _add(pull, -sides[row] * jump, columns[:, row])
            sides[row], count = -sides[row], count - 1
            distances[0], heap[0] = distances[count], heap[count]
            _sink(distances, heap, 0, count)

        _add(point, distances[0], direction)
        _add(residuals, -distances[0], rates)
        _add(pull, -rising[row] if sides[row] > 0 else -falling[row], columns[:, row])
        sides[row] = residuals[row] = 0
        if leaving != NO_ROW:
            sides[leaving] = -sign
            _add(pull, falling[leaving] if sign > 0 else rising[leaving], columns[:, leaving])
        anchors[edge] = row
        _mix(columns[:, row], edges, by_edge[_PULLS])
        for index in range(len(edges)):
            _add(edges[index], -direction[index] / rates[row], by_edge[_PULLS])
            edges[index, edge] = direction[index] / rates[row]
        pivots += 1
    return pivots


@kernel()
def _steepest(
    falling: Floats,
    rising: Floats,
    pull: Floats,
    pull_sizes: Floats,
    anchors: Integers,
    edges: Floats,
    by_edge: Floats,
) -> tuple[int, float, float]:
    """The edge to follow, which way, and the slope along it. Free edges come first; -1 if none descends."""
    pulls, rounding, squares = by_edge[_PULLS], by_edge[_ROUNDING], by_edge[_SQUARES]
    for edge in range(len(anchors)):
        pulls[edge] = rounding[edge] = squares[edge] = 0.0
    for index in range(len(anchors)):
        for edge in range(len(anchors)):
            pulls[edge] += pull[index] * edges[index, edge]
            rounding[edge] += pull_sizes[index] * abs(edges[index, edge])
            squares[edge] += edges[index, edge] * edges[index, edge]
    best, best_is_free, best_steepness = (-1, 0.0, 0.0), False, 0.0
    for edge in range(len(anchors)):
        is_free = anchors[edge] == NO_ROW
        up = (0.0 if is_free else -falling[anchors[edge]]) - pulls[edge]
        down = (0.0 if is_free else rising[anchors[edge]]) + pulls[edge]
        slope = min(up, down) + SLOPE_ROUNDING * rounding[edge]
        steepness = slope / np.sqrt(squares[edge])
        # An idle edge is one that no row notices.
        if not by_edge[_IDLE, edge] and (steepness < best_steepness if is_free == best_is_free else is_free):
            best, best_is_free, best_steepness = (edge, 1.0 if up < down else -1.0, slope), is_free, steepness
    return best


@kernel()
def _sink(keys: Floats, rows: Integers, place: int, count: int) -> None:
    """Move an entry down a binary heap to where it belongs."""
    key, row = keys[place], rows[place]
    while 2 * place + 1 < count:
        child = 2 * place + 1
        child += 1 if keys[min(child + 1, count - 1)] < keys[child] else 0
        if keys[child] >= key:
            break
        keys[place], rows[place], place = keys[child], rows[child], child
    keys[place], rows[place] = key, row


@kernel()
def _mix(shares: Floats, rows: Floats, total: Floats) -> None:
    """total = shares @ rows."""
    for index in range(len(total)):
        total[index] = 0.0
    for index in range(len(shares)):
        if shares[index]:  # With categories, most are 0.
            _add(total, shares[index], rows[index])


@kernel()
def _add(total: Floats, share: float, values: Floats) -> None:
    for index in range(len(total)):
        total[index] += share * values[index]
