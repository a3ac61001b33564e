"""Solve every group of rows in memory, and make a fit of the results."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minrisk._data.columns import Column, read
from minrisk._data.frames import FrameKind
from minrisk._data.grouping import Grouped, Grouping
from minrisk._data.keys import python_keys
from minrisk._data.memory import MemorySource
from minrisk._data.rows import Rows
from minrisk._data.screen import Screen
from minrisk._data.times import Clock
from minrisk._errors import NoMinimumError
from minrisk._models.choose import solve_constant
from minrisk._models.constant import ConstantFit
from minrisk._models.group_fit import GroupFit, GroupTable
from minrisk._models.question import Question
from minrisk._solvers.piecewise.group_means import solve_means
from minrisk._solvers.piecewise.groups import solve_groups
from minrisk._solvers.solution import GUARANTEES, Solution, Solutions
from minrisk._types import Flags, Floats, Integers
from minrisk.losses import Loss, Squared

_NO_ROWS = Solution(((0.0, 0.0),), np.nan)


class Tabulated(NamedTuple):
    table: GroupTable
    weights: NDArray[Any]  # Each group's total.
    clock: Clock | None


def tabulate(
    question: Question, overall: ConstantFit, grouping: Grouping, min_rows: int, *, all_usable: bool
) -> Tabulated:
    """A line for each group of the question's rows. They are among those that `overall` has checked."""
    loss, target = overall.loss, question.target(overall.loss)
    usable, missing = None, np.zeros(len(grouping), dtype=np.int64)
    if not all_usable:
        usable, absent = Screen(question.nan_policy).usable(
            MemorySource(target.column, question.weights).block()
        )
        missing = missing if usable is None else grouping.sizes(np.asarray(absent))
    sizes = grouping.sizes(usable)
    weights: NDArray[Any] = sizes

    def scatter(y: Column) -> Grouped:
        return grouping.scatter(MemorySource(y, question.weights).block(), usable)

    def solve(y: Column) -> Solutions:
        nonlocal weights
        if loss.pieces and loss.of_error and usable is None:
            means = solve_means(MemorySource(y, question.weights).block(), grouping, loss.pieces.table)
            if means is not None:
                ends, losses, weights = means
                return Solutions.exact(ends, losses / weights)
        grouped = scatter(y)
        if grouped.weights is not None:
            weights = _total_weights(grouped, grouped.weights)
        return _solve(grouped, loss, grouping)

    with np.errstate(all="ignore"):
        solutions, ends, values, clock = target.solve(solve, loss, question.weights, grouping)
        risks, gaps, guarantees = solutions.risk, solutions.gap, solutions.guarantee
        pooled = sizes < min_rows
        if (borrowing := pooled & (sizes > 0)).any():
            y, h = target.pair(np.array([overall.value]), "value", loss, by_row=False)
            risks = np.where(
                pooled, _risks_at(scatter(y), loss, np.full(len(sizes), read(h)[0]), sizes), risks
            )
            # Such a group could do better by just this much, which is what "global" promises.
            gaps = gaps + np.where(borrowing, np.maximum(risks - solutions.risk, 0), 0)
            guarantees = np.maximum(guarantees, borrowing.astype(np.int8))
    keys, first = tuple(grouping.keys), solutions.first
    table = GroupTable(keys, values, ends, first, risks, guarantees, gaps, sizes, missing, pooled)
    return Tabulated(table, weights, clock)


def group_fit(
    tabulated: Tabulated, overall: ConstantFit, names: tuple[str, ...], min_rows: int, kind: FrameKind
) -> GroupFit:
    (table, weights, clock), loss = tabulated, overall.loss
    with np.errstate(all="ignore"):
        shares = weights / weights.max()
        shares /= shares.sum()
        risk, gap = (_overall(column, shares, table.n > 0, loss) for column in (table.risk, table.gap))
    return GroupFit(
        names=names,
        table=table,
        overall=overall,
        min_rows=int(min_rows),
        clock=clock,
        frame_kind=kind,
        loss=loss,
        risk=risk,
        guarantee=GUARANTEES[table.guarantee.max()],
        gap=None if np.isnan(gap) else gap,
        n=overall.n,
        n_missing=overall.n_missing,
    )


def _solve(grouped: Grouped, loss: Loss, grouping: Grouping) -> Solutions:
    sizes = np.diff(grouped.offsets)

    def solve_one(group: int) -> Solution:
        if not sizes[group]:
            return _NO_ROWS
        y, weights, _ = grouped.block(group)
        try:
            return solve_constant(Rows(MemorySource(y, weights), Screen()), loss)
        except NoMinimumError as error:
            raise NoMinimumError(f"in group {python_keys(grouping.keys)[group]!r}, {error}") from None

    if loss.pieces is None and not loss.mean_is_best:
        return Solutions.of([solve_one(group) for group in range(len(sizes))])
    ends, risks = solve_groups(grouped, loss if loss.pieces else Squared())
    if loss.pieces is None:
        risks = np.where(np.isnan(risks), np.nan, _risks_at(grouped, loss, ends[:, 0], sizes))
    for group in np.flatnonzero(~np.isfinite(risks) & (sizes > 0)).tolist():
        (ends[group],), risks[group], _, _ = solve_one(group)
    return Solutions.exact(ends, risks)


def _total_weights(grouped: Grouped, weights: Floats) -> NDArray[Any]:
    totals = grouped.totals(weights)
    if totals.max() < np.inf:
        return totals
    extended: NDArray[Any] = grouped.totals(weights / weights.max()).astype(np.longdouble) * weights.max()
    return extended


def _risks_at(grouped: Grouped, loss: Loss, values: Floats, sizes: Integers) -> Floats:
    losses = loss(grouped.y, np.repeat(values, sizes))
    if not loss.averaged:
        return np.where(sizes > 0, grouped.totals(losses, np.maximum), np.nan)
    if grouped.weights is None:
        return grouped.totals(losses) / sizes
    weights = grouped.weights / np.repeat(grouped.totals(grouped.weights, np.maximum), sizes)
    return grouped.totals(weights * losses) / grouped.totals(weights)


def _overall(risks: Floats, shares: Floats, filled: Flags, loss: Loss) -> float:
    return float((risks * shares).sum(where=filled) if loss.averaged else risks[filled].max())
