"""The reduce step: collapse every row whose piece is the same throughout a bracket, and keep the rest."""

import functools
import math
import sys
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from minrisk._compile import compiled
from minrisk._data.source import Block, frozen
from minrisk._solvers.piecewise.collapse import TILE, WORD, collapse
from minrisk._solvers.piecewise.guess import Bracket, Sketch
from minrisk._solvers.piecewise.kept import Kept, first_rows
from minrisk._solvers.piecewise.problem import Problem
from minrisk._solvers.piecewise.terms import ORIGIN, PIECE, WEIGHT
from minrisk._solvers.summation import add
from minrisk._types import Floats

_LARGEST = sys.float_info.max
_TIED = -1


class Reduced(NamedTuple):
    """A problem that has the same risk as the original throughout the bracket."""

    kept: Kept
    collapsed: Floats


class _Cell(NamedTuple):
    low: float
    high: float
    centre: float
    curved: bool
    piece: int  # Or _TIED, for a single value that many rows share: they become one weighted row.


class _Pass(NamedTuple):
    moments: Floats
    kept: Kept
    sound: bool


def reduce(problem: Problem, sketch: Sketch, bracket: Bracket, cap: int) -> Reduced:
    cells = _decided_cells(problem.table, bracket)
    cells += _tied_cells(sketch, cells, min(max(cap // 64, problem.rows.source.size // 64), cap // 4))
    step, merge = functools.partial(_step, _as_table(cells)), functools.partial(_merge, cap)
    (totals, errors), kept, _ = problem.reduce(step, merge, vouch=_is_sound)
    sums = zip(cells, np.where(np.isfinite(totals), totals + errors, totals).tolist(), strict=True)
    lines = [(cell.piece, cell.centre, *moments) for cell, moments in sums if moments[0] != 0]
    if tied := [line for line in lines if line[PIECE] == _TIED]:
        values, weights = np.array(tied).T[[ORIGIN, WEIGHT]]
        kept = kept.merge(Kept.of(frozen(values, weights)), math.inf)
    lines = [line for line in lines if line[PIECE] != _TIED]
    return Reduced(kept, _as_table(lines + problem.collapsed.tolist()))


def _as_table(lines: Sequence[Sequence[float]]) -> Floats:
    """Cells and collapsed rows both have five columns."""
    return np.array(list(map(tuple, lines)), dtype=np.float64).reshape(-1, 5)


def _decided_cells(table: Floats, bracket: Bracket) -> list[_Cell]:
    cells = []
    for piece, (start, end, anchor, _, _, curvature) in enumerate(table.tolist()):
        low = -_LARGEST if start == -math.inf else _just_past(bracket.high, start, 1)
        high = _LARGEST if end == math.inf else _just_past(bracket.low, end, -1)
        if low <= high:
            cells.append(
                _Cell(max(low, -_LARGEST), min(high, _LARGEST), bracket.centre + anchor, curvature > 0, piece)
            )
    return cells


def _just_past(h: float, knot: float, direction: int) -> float:
    """A y whose bend, y - knot, is beyond h however it rounds."""
    if not math.isfinite(h + knot):
        return h + knot
    return h + knot + direction * 4 * math.ulp(max(abs(h), abs(knot)))


def _tied_cells(sketch: Sketch, cells: list[_Cell], crowd: int) -> list[_Cell]:
    """The undecided values that more than `crowd` rows seem to share."""
    (undecided,) = _step(_as_table(cells), frozen(sketch.sample.y)).kept.blocks
    y, repeats = undecided.y, max(2, int(crowd / sketch.copies))
    if len(y) <= repeats:
        return []
    y = np.sort(y)
    crowded = np.unique(y[repeats:][y[repeats:] == y[:-repeats]])
    return [_Cell(value, value, value, False, _TIED) for value in crowded.tolist()]


def _step(cells: Floats, block: Block) -> _Pass:
    size, weighted = len(block.y) + 1, block.weights is not None
    moments, lanes = np.zeros((2, len(cells), 3)), np.zeros((len(cells), 2, TILE if weighted else 0))
    marks, y, weights = (
        np.empty(TILE // WORD, dtype=np.int64),
        np.empty(size),
        np.empty(size) if weighted else None,
    )
    count, sound = compiled(collapse)(block.y, block.weights, cells, moments, marks, lanes, y, weights)
    return _Pass(moments, first_rows(y, weights, count), sound)


def _is_sound(summary: _Pass) -> bool:
    return summary.sound


def _merge(cap: int, first: _Pass, second: _Pass) -> _Pass:
    moments = add(first.moments[0], first.moments[1] + second.moments[1], second.moments[0])
    return _Pass(np.array(moments), first.kept.merge(second.kept, cap), True)
