"""The one place that picks a solver for the constant model, from the loss's properties."""

import functools
import operator

import numpy as np

from minrisk._data.rows import Rows
from minrisk._data.source import Block
from minrisk._solvers import bounded, closed_form, convex, modes, piecewise, power, search
from minrisk._solvers.solution import Solution
from minrisk.losses import Capped, Formula, Loss, Power, Tukey, Welsch


def solve_constant(rows: Rows, loss: Loss) -> Solution:
    """The best constant for rows that are already screened by the loss's domain."""
    if loss.pieces is not None:
        return piecewise.solve(rows, loss)
    if loss.mean_is_best:
        return closed_form.solve_mean(rows, loss)
    if not loss.averaged:
        return closed_form.solve_midrange(rows)
    if loss.takes_labels:
        return modes.solve(rows, loss)
    if isinstance(loss, Power):
        return convex.solve_power(rows, loss) if loss.convex else power.solve(rows, loss)
    if isinstance(loss, Capped | Tukey | Welsch):
        return bounded.solve(rows, loss)
    factored = loss.factored if isinstance(loss, Formula) else None
    if factored is not None and rows.reduce(functools.partial(_weighs_every_row, factored), operator.and_):
        return piecewise.solve(rows, factored)
    proved = convex.solve_formula(rows, loss) if isinstance(loss, Formula) and loss.is_bowl else None
    return proved or search.solve(rows, loss)


def needs_every_row(loss: Loss) -> bool:
    """Whether `solve_constant` must hold all the rows at once for this loss, and so cannot stream them."""
    if loss.pieces is not None or loss.mean_is_best or not loss.averaged or loss.takes_labels:
        return False
    if isinstance(loss, Power):
        return not loss.convex
    return not isinstance(loss, Formula) or (loss.factored is None and not loss.is_bowl)


def _weighs_every_row(loss: Loss, block: Block) -> bool:
    weights = loss.row_weights(block.y)
    return weights is None or bool(np.all((weights > 0) & (weights < np.inf)))
