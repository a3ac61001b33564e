"""The risk and its slopes at many points, for the price of a sort.

No row changes piece between two neighbouring thresholds, at any of the points. So the rows between them
collapse into one line of moments, and each point reads lines instead of rows.
"""

import numpy as np

from minrisk._compile import kernel, tiered
from minrisk._data.source import Block
from minrisk._solvers.piecewise.terms import SECOND, WEIGHT, collapsed_loss, collapsed_slope, piece_of
from minrisk._solvers.summation import add
from minrisk._types import Floats
from minrisk.losses._pieces import CURVATURE, START

_POINTS = 512  # At a time: each point reads every line, and every point adds lines.


def totals_at(block: Block, table: Floats, points: Floats, *, slopes: bool) -> Floats:
    """For each point, the block's total loss; or its slopes as [side, (slope, magnitude, curvature)]."""
    if block.weights is None:
        y, weights = np.sort(block.y), None
    else:
        order = np.argsort(block.y)
        y, weights = block.y[order], block.weights[order]
    results = np.zeros((len(points), 2, 3) if slopes else len(points))
    for start in range(0, len(points), _POINTS):
        batch = points[start : start + _POINTS]
        sides = np.stack([np.nextafter(batch, -np.inf), batch] if slopes else [batch], axis=1)
        firsts, lines = _collapse(y, weights, _thresholds(sides.ravel(), table[1:, START]))
        evaluate = tiered(_slopes if slopes else _losses, sides.size * len(lines) // 4)
        evaluate(table, firsts, lines, sides, results[start : start + _POINTS])
    return results


def _thresholds(points: Floats, knots: Floats) -> Floats:
    """For each point h and knot, the least y whose bend y - knot, as rounded, lies right of h."""
    h = points[:, None]
    total, error = add(h + 0 * knots, (np.nextafter(h, np.inf) - h) / 2, knots + 0 * h)
    y = np.nextafter(total + error, -np.inf)
    for _ in range(2):
        y = np.where(y - knots > h, y, np.nextafter(y, np.inf))
    return y.ravel()


def _collapse(y: Floats, weights: Floats | None, thresholds: Floats) -> tuple[Floats, Floats]:
    """The first row between each two thresholds, and the rows' moments about their mean."""
    starts = np.unique(np.append(np.searchsorted(y, np.sort(thresholds)), 0))
    starts = starts[starts < len(y)]
    sizes = np.diff(starts, append=len(y))
    totals = sizes if weights is None else np.add.reduceat(weights, starts)
    origins = y[starts + sizes // 2]
    if weights is not None:  # A heavy row can pull the mean far from the middle one.
        origins = np.add.reduceat(weights / np.repeat(totals, sizes) * y, starts).clip(
            y[starts], y[starts + sizes - 1]
        )
        origins = np.where(totals > 0, origins, y[starts])
    d = np.repeat(origins, sizes)
    np.subtract(y, d, out=d)
    moment = d if weights is None else weights * d
    first = np.add.reduceat(moment, starts)
    second = np.add.reduceat(np.multiply(moment, d, out=d), starts)
    return y[starts], np.stack([np.zeros(len(starts)), origins, totals, first, second], axis=1)


@kernel()
def _losses(table: Floats, firsts: Floats, lines: Floats, points: Floats, results: Floats) -> None:
    for point in range(len(points)):
        h, total = points[point, 0], 0.0
        for line in range(len(lines)):
            total += collapsed_loss(table, piece_of(table, firsts[line], h), lines[line], h)
        results[point] = total


@kernel()
def _slopes(table: Floats, firsts: Floats, lines: Floats, sides: Floats, results: Floats) -> None:
    for point in range(len(sides)):
        for side in range(2):
            slope, error = 0.0, 0.0
            for line in range(len(lines)):
                piece = piece_of(table, firsts[line], sides[point, side])
                term, size = collapsed_slope(table, piece, lines[line], sides[point, 1])
                slope, error = add(slope, error, term)
                # Terms cancel within a line too. Their magnitudes add up to at most this spread.
                spread = np.sqrt(lines[line, WEIGHT]) * np.sqrt(lines[line, SECOND])
                results[point, side, 1] += size + (
                    table[piece, CURVATURE] * spread if spread < np.inf else 0.0
                )
                results[point, side, 2] += lines[line, WEIGHT] * table[piece, CURVATURE]
            results[point, side, 0] = slope + error
