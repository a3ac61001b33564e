"""The guess step: from a sample, a bracket that almost surely holds the minimisers."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from minrisk._compile import compiled, kernel
from minrisk._data.source import Block
from minrisk._solvers.piecewise.bisect import rough_slope
from minrisk._solvers.piecewise.collapse import prefetch_rows
from minrisk._solvers.piecewise.kept import Kept, first_rows, stack
from minrisk._solvers.piecewise.problem import Problem
from minrisk._solvers.piecewise.step import effort, minimizers, scratch_for
from minrisk._solvers.piecewise.terms import WEIGHT, weight_of
from minrisk._solvers.solution import representative
from minrisk._types import Floats
from minrisk.losses._pieces import CURVATURE, SLOPE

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
    wanted = (
        _MEAN_SAMPLE
        if len(table) == 1
        else min(int((size / effort(table)) ** (2 / 3) / 2) + 1, _LARGEST_SAMPLE)
    )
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
    scratch = scratch_for(table, len(y))
    return Bracket(
        *compiled(_bracket)(y, weights, table, collapsed, scratch, *sample[:2], sketch.unseen, errors)
    )


@kernel()
def _bracket(
    y: Floats,
    weights: Floats | None,
    table: Floats,
    collapsed: Floats,
    scratch: Floats,
    sample: Floats,
    sample_weights: Floats | None,
    unseen: float,
    errors: float,
) -> tuple[float, float, float]:
    centre = representative(*minimizers(y, weights, table, collapsed, 0.0, scratch))
    if not math.isfinite(centre):
        centre = y[0] if len(y) else 0.0
    variance = 0.0
    for side in (np.nextafter(centre, -np.inf), centre):  # Tied rows can make one side of a bend noisier.
        slope, _, squares = rough_slope(sample, sample_weights, table, side)
        variance = max(variance, squares - slope * slope / len(sample))
    tilt = errors * math.sqrt(variance + unseen * unseen)
    if len(table) == 1 or not len(sample) or not tilt < math.inf:
        return -math.inf, centre, math.inf
    low = minimizers(y, weights, table, collapsed, tilt, scratch)[0]
    high = minimizers(y, weights, table, collapsed, -tilt, scratch)[1]
    return min(low, centre), centre, max(high, centre)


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
        prefetch_rows(y, weights, start)
        for row in range(np.uintp(start), np.uintp(end)):  # This loop vectorises, and seldom finds a row.
            found += _influence(y[row], weight_of(weights, row), shape) > limit
        for row in range(start, end if found else start):
            if _influence(y[row], weight_of(weights, row), shape) > limit:
                kept_y[kept] = y[row]
                if weights is not None and kept_weights is not None:
                    kept_weights[kept] = weights[row]
                kept += 1
    return kept
