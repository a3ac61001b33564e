"""The guess step: from a sample, a bracket that almost surely holds the minimisers."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from minrisk._compile import compiled, kernel
from minrisk._data.source import Block
from minrisk._solvers.piecewise.kept import Kept, first_rows, stack
from minrisk._solvers.piecewise.problem import Problem
from minrisk._solvers.piecewise.step import scratch_for, solve_slice
from minrisk._solvers.piecewise.terms import WEIGHT, piece_of, weight_of
from minrisk._solvers.solution import representative
from minrisk._types import Floats
from minrisk.losses._pieces import ANCHOR, CURVATURE, SLOPE

_LARGEST_SAMPLE = 2**18
_MEAN_SAMPLE = 256

_Shape = tuple[float, float, float, float]


class Sketch(NamedTuple):
    """A stand-in for a problem: a sample, and what is known exactly."""

    sample: Block
    stands_for: float  # The weight in the problem of a unit of weight in the sample.
    copies: float  # The rows of the problem to each row of the sample.
    collapsed: Floats
    heavy: Block | None = None  # Rows that are too influential to leave to chance.
    unseen: float = 0.0  # The most that one row outside `heavy` can add to the slope.


class Bracket(NamedTuple):
    low: float
    centre: float
    high: float


def sketch_of(problem: Problem, cap: int) -> Sketch:
    """Sample the rows. Where a few could outweigh the rest, a pass finds those few."""
    table, size = problem.table, problem.rows.source.size
    wanted = _MEAN_SAMPLE if len(table) == 1 else min(int(size ** (2 / 3) / 2) + 1, _LARGEST_SAMPLE)
    sample, stands_for = problem.sample(wanted)
    sketch = Sketch(sample, stands_for, stands_for, problem.collapsed)
    if len(table) == 1 or not len(sample.y):
        return sketch
    steepest = max(map(abs, table[:, SLOPE].tolist()))
    if sample.weights is None and not any(table[:, CURVATURE].tolist()):
        return sketch._replace(unseen=steepest)

    growth, unbounded = float(table[:, CURVATURE].max()), table[[0, -1], CURVATURE].any()
    floor = (
        steepest if unbounded or not growth else float(np.abs(table[table[:, CURVATURE] > 0, SLOPE]).max())
    )
    shape = (float(np.median(sample.y)), floor, growth, math.inf if unbounded else steepest)
    influences = _influence(sample.y, 1.0 if sample.weights is None else sample.weights, shape)
    rank = max(0, len(influences) - 1 - int(len(influences) / stands_for))  # As many heavy rows as sampled.
    limit = float(np.partition(influences, rank)[rank])
    if sample.weights is None and limit >= shape[-1]:
        return sketch._replace(unseen=limit)
    heavy = problem.reduce(
        functools.partial(_heavy_rows, shape, limit),
        functools.partial(Kept.merge, cap=cap),
        vouch=_is_finite,
    )
    return sketch._replace(sample=sample.select(influences <= limit), heavy=heavy.rows(), unseen=limit)


def bracket_of(sketch: Sketch, table: Floats, errors: float) -> Bracket:
    """The minimisers of the sketch's risk when its slope is off by this many standard errors, each way."""
    sample, heavy = sketch.sample, sketch.heavy
    y, weights = sample.y.copy(), None if sample.weights is None else sample.weights.copy()
    if heavy is not None and len(heavy.y):
        y, weights, _ = stack((sample, heavy))
        y, weights = y.copy(), np.ones(len(y)) if weights is None else weights.copy()
        weights[len(sample.y) :] /= sketch.stands_for
    collapsed = sketch.collapsed.copy()
    collapsed[:, WEIGHT:] /= sketch.stands_for
    solve = functools.partial(compiled(solve_slice), y, weights, table, collapsed)
    scratch = scratch_for(table, len(y))

    centre = representative(*solve(0.0, scratch)[:2])
    if not math.isfinite(centre):
        centre = float(y[0]) if len(y) else 0.0
    noise = compiled(_slope_noise)(sample.y, sample.weights, table, centre) if len(table) > 1 else math.nan
    tilt = errors * math.hypot(noise, sketch.unseen)
    if not tilt < math.inf or not len(sample.y):
        return Bracket(-math.inf, centre, math.inf)
    return Bracket(min(solve(tilt, scratch)[0], centre), centre, max(solve(-tilt, scratch)[1], centre))


@kernel(reorder=True)
def _slope_noise(y: Floats, weights: Floats | None, table: Floats, h: float) -> float:
    """The standard error of the sample's total slope at h, on the noisier side of a bend."""
    variance = 0.0
    for side in (np.nextafter(h, -np.inf), h):
        total, squares = 0.0, 0.0
        for row in range(len(y)):
            piece = piece_of(table, y[row], side)
            slope = table[piece, SLOPE] + table[piece, CURVATURE] * (y[row] - h - table[piece, ANCHOR])
            term = weight_of(weights, row) * slope
            total += term
            squares += term * term
        variance = max(variance, squares - total * total / len(y))
    return math.sqrt(variance)


@kernel(inline=True)
def _influence(y: Any, weight: Any, shape: _Shape) -> Any:
    """A bound on a row's share of the slope. It takes arrays too."""
    middle, floor, growth, ceiling = shape
    return weight * np.minimum(floor + growth * np.abs(y - middle), ceiling)


def _heavy_rows(shape: _Shape, limit: float, block: Block) -> Kept:
    y, weights = np.empty(len(block.y)), None if block.weights is None else np.empty(len(block.y))
    return first_rows(y, weights, compiled(_copy_heavy)(block.y, block.weights, shape, limit, y, weights))


def _is_finite(kept: Kept) -> bool:
    y, weights, _ = kept.rows()
    return bool(np.isfinite(y).all() and (weights is None or ((weights > 0) & (weights < np.inf)).all()))


@kernel()
def _copy_heavy(
    y: Floats,
    weights: Floats | None,
    shape: _Shape,
    limit: float,
    kept_y: Floats,
    kept_weights: Floats | None,
) -> int:
    kept = 0
    for start in range(0, len(y), 64):
        end, found = min(start + 64, len(y)), 0
        for row in range(np.uintp(start), np.uintp(end)):  # This loop vectorises, and seldom finds a row.
            found += _influence(y[row], weight_of(weights, row), shape) > limit
        for row in range(start, end if found else start):
            if _influence(y[row], weight_of(weights, row), shape) > limit:
                kept_y[kept] = y[row]
                if weights is not None and kept_weights is not None:
                    kept_weights[kept] = weights[row]
                kept += 1
    return kept
