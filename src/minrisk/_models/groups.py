"""The per-group model: the best constant for each key."""

import numbers
from collections.abc import Sequence
from typing import Any, overload

import numpy as np

from minrisk._data.columns import Column, read
from minrisk._data.frames import FrameKind, frame_kind
from minrisk._data.grouping import Grouped, Grouping
from minrisk._data.keys import combine, key_columns, python_keys
from minrisk._data.memory import MemorySource, require_length
from minrisk._data.rows import Rows
from minrisk._data.screen import Screen
from minrisk._errors import InputError, NoMinimumError
from minrisk._models.choose import solve_constant
from minrisk._models.constant import fit_question
from minrisk._models.group_fit import GroupFit, GroupTable
from minrisk._models.question import Question
from minrisk._solvers.piecewise.group_means import solve_means
from minrisk._solvers.piecewise.groups import solve_groups
from minrisk._solvers.solution import GUARANTEES, Solution, Solutions
from minrisk._types import Data, Flags, Floats, Integers, NanPolicy
from minrisk.losses import Loss, Squared
from minrisk.losses._parse import LossLike

_NO_ROWS = Solution(((0.0, 0.0),), np.nan)


@overload
def fit_groups(
    y: Data,
    by: Data,
    loss: LossLike = ...,
    *,
    min_rows: int = ...,
    weights: Data = ...,
    nan_policy: NanPolicy = ...,
) -> GroupFit: ...
@overload
def fit_groups(
    y: Data,
    by: Data,
    loss: list[Any] | tuple[Any, ...],
    *,
    min_rows: int = ...,
    weights: Data = ...,
    nan_policy: NanPolicy = ...,
) -> list[GroupFit]: ...
def fit_groups(
    y: Data,
    by: Data,
    loss: LossLike | Sequence[LossLike] = "squared",
    *,
    min_rows: int = 1,
    weights: Data = None,
    nan_policy: NanPolicy = "raise",
) -> GroupFit | list[GroupFit]:
    """The best constant for each key of `by`; for a list of losses, a list of fits.

    `by` is a column, or several as a frame, a dict or a list of columns. A missing key is the group None.
    A group with fewer than `min_rows` usable rows takes the overall constant, and is marked `pooled`.

    >>> fit = fit_groups([72, 90, 61, 85, 92], ["bus", "car", "bus", "car", "car"], "absolute")
    >>> fit["bus"].minimizers, fit["car"].value
    (((61.0, 72.0),), 90.0)
    """
    if not isinstance(min_rows, numbers.Integral) or min_rows < 1:
        raise InputError(f"min_rows must be a whole number from 1 up, not {min_rows!r:.50}")
    question = Question.of(y, loss, weights, nan_policy)
    columns = key_columns(by)
    if len(columns) == question.size != len(next(iter(columns.values()))) and isinstance(by, list):
        columns = key_columns(by, count=0)  # These lists are rows.
    grouping = Grouping(*combine(columns))
    require_length("by", len(grouping.codes), question.size)
    kind = frame_kind(by, *columns.values(), y)
    fits = [_fit(question, each, grouping, tuple(columns), min_rows, kind) for each in question.losses]
    return fits if isinstance(loss, list | tuple) else fits[0]


def _fit(
    question: Question, loss: Loss, grouping: Grouping, names: tuple[str, ...], min_rows: int, kind: FrameKind
) -> GroupFit:
    target = question.target(loss)
    overall = fit_question(question, loss)  # This also checks every row.
    usable, missing = None, np.zeros(len(grouping), dtype=np.int64)
    if overall.n < question.size:
        usable, absent = Screen(question.nan_policy).usable(
            MemorySource(target.column, question.weights).block()
        )
        missing = grouping.sizes(np.asarray(absent))
    sizes = grouping.sizes(usable)
    shares = sizes / overall.n

    def scatter(y: Column) -> Grouped:
        return grouping.scatter(MemorySource(y, question.weights).block(), usable)

    def solve(y: Column) -> Solutions:
        nonlocal shares
        if loss.pieces and loss.of_error and usable is None:
            means = solve_means(MemorySource(y, question.weights).block(), grouping, loss.pieces.table)
            if means is not None:
                ends, losses, totals = means
                shares = totals / totals.sum()
                return Solutions.exact(ends, losses / totals)
        grouped = scatter(y)
        if grouped.weights is not None:
            shares = _shares_of_weight(grouped, grouped.weights)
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
        risk, gap = (_overall(column, shares, sizes > 0, loss) for column in (risks, gaps))
    return GroupFit(
        names=names,
        table=GroupTable(
            tuple(grouping.keys),
            values,
            ends,
            solutions.first,
            risks,
            guarantees,
            gaps,
            sizes,
            missing,
            pooled,
        ),
        overall=overall,
        min_rows=int(min_rows),
        clock=clock,
        frame_kind=kind,
        loss=loss,
        risk=risk,
        guarantee=GUARANTEES[guarantees.max()],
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


def _shares_of_weight(grouped: Grouped, weights: Floats) -> Floats:
    totals = grouped.totals(weights)
    if not totals.sum() < np.inf:
        totals = grouped.totals(weights / weights.max())
    shares: Floats = totals / totals.sum()
    return shares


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
