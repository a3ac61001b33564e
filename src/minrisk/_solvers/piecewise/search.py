"""Guess, reduce, solve, check: exact in a few passes. Chance affects the time, never the result."""

import math

import numpy as np

from minrisk._data.memory import MemorySource
from minrisk._data.rows import Rows
from minrisk._data.screen import Screen
from minrisk._data.source import frozen
from minrisk._errors import SolverError
from minrisk._solvers.piecewise.guess import Bracket, Sketch, bracket_of, sketch_of
from minrisk._solvers.piecewise.kept import resample
from minrisk._solvers.piecewise.problem import Problem
from minrisk._solvers.piecewise.reduce import Reduced, reduce
from minrisk._solvers.piecewise.step import Answer, is_small, solve_block
from minrisk._solvers.piecewise.terms import PIECE, SECOND, collapsed_loss
from minrisk._solvers.solution import representative

_ERRORS = 3.4  # Standard errors either side of the guess: about one bracket in 1,500 misses.
_CAP = 2**22  # Undecided rows held at once.
_ATTEMPTS = 40
_OVERFLOWED = Answer(math.nan, math.nan, math.inf, math.inf)


def solve(problem: Problem) -> Answer:
    errors, cap = _ERRORS, _CAP
    sketch = sketch_of(problem, cap)
    for attempt in range(_ATTEMPTS):
        # Where sampling keeps failing, start from every row and narrow; at last, hold more rows.
        bracket = bracket_of(sketch, problem.table, errors if attempt < 3 else math.inf)
        reduced = reduce(problem, sketch, bracket, cap)
        while reduced.kept.held < reduced.kept.total:
            finer, undecided = _sketch_of_undecided(reduced), reduced.kept.total
            bracket = bracket_of(finer, problem.table, min(errors, 4 * _ERRORS))
            reduced = reduce(problem, finer, bracket, cap)
            if reduced.kept.total > undecided / 2:
                cap *= 2
        if not np.isfinite(reduced.collapsed[:, :SECOND]).all():
            return _OVERFLOWED
        answer = _solve_reduced(problem, reduced)
        if not (answer.low < bracket.low or answer.high > bracket.high):
            return _recentred(problem, sketch, bracket, reduced, answer)
        errors, cap = 4 * errors, cap if attempt < 4 else 2 * cap
    raise SolverError("no bracket held the minimiser")


def _solve_reduced(problem: Problem, reduced: Reduced) -> Answer:
    block = reduced.kept.rows()
    if block.weights is not None and not block.weights.all():  # Rescaling can round a weight to nothing.
        block = block.select(block.weights > 0)
    if is_small(problem.table, len(block.y) // 2) or len(block.y) > problem.rows.source.size / 4:
        return solve_block(block, problem.table, reduced.collapsed, hot=True)
    rows = Rows(MemorySource(block.y, block.weights), Screen())
    return solve(Problem(rows, problem.table, collapsed=reduced.collapsed))


def _sketch_of_undecided(reduced: Reduced) -> Sketch:
    y, weights, _ = resample(reduced.kept.rows(), size := max(16, reduced.kept.held // 2))
    assert weights is not None
    return Sketch(frozen(y), float(weights[0]), reduced.kept.total / size, reduced.collapsed)


def _recentred(
    problem: Problem, sketch: Sketch, bracket: Bracket, reduced: Reduced, answer: Answer
) -> Answer:
    """Sums taken far from the answer lose digits, so take them again from the answer itself."""
    last = math.inf
    while True:
        value = representative(answer.low, answer.high)
        lines = reduced.collapsed[: len(reduced.collapsed) - len(problem.collapsed)]
        at_centre = sum(
            collapsed_loss(problem.table, int(line[PIECE]), line, bracket.centre) for line in lines
        )
        if (
            abs(at_centre) <= 64 * abs(answer.loss) < math.inf
            or not 0 < abs(value - bracket.centre) < last / 1024
        ):
            return answer
        last, bracket = abs(value - bracket.centre), bracket._replace(centre=value)
        reduced = reduce(problem, sketch, bracket, 2 * max(_CAP, reduced.kept.total))
        answer = _solve_reduced(problem, reduced)
