"""The rows that every model in a comparison can use, as plain arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from minrisk._data.categories import Categories
from minrisk._data.columns import read, require_in_memory
from minrisk._data.design import Design, code
from minrisk._data.memory import MemorySource, require_length
from minrisk._data.predictors import split
from minrisk._data.rows import Rows
from minrisk._data.screen import Screen
from minrisk._data.source import Block
from minrisk._errors import InputError
from minrisk._evaluate.folds import ranks_in_time
from minrisk._models.constant import own_value
from minrisk._models.question import Question
from minrisk._models.risk import require_allowed
from minrisk._models.target import Labels, Moments, Numbers, Target, require_loss_of_error
from minrisk._types import Data, Flags, Floats, Integers
from minrisk.losses import Loss


@dataclass(frozen=True)
class Cases:
    """A row that lacks anything one model needs is left out for all of them."""

    target: Target
    positions: Integers  # In the user's data.
    n_missing: int
    rows: Block  # Times are in seconds, and labels are codes.
    design: Design | None
    order: Floats | None
    predictions: dict[str, Floats]

    @classmethod
    def of(cls, question: Question, X: Data, categorical: Any, predictions: Data, order: Data) -> "Cases":
        loss = min(question.losses, key=lambda each: each.takes_labels)  # Numbers suit every loss.
        target = question.target(loss)
        source = MemorySource(target.column, question.weights)
        rows, design = source.block(), None
        given = {name: _as_floats(target, column, name, loss) for name, column in _named(predictions).items()}
        ranks = None if order is None else ranks_in_time(order)
        columns = list(given.items())
        if ranks is not None:
            require_length("order", len(ranks), source.size)
            columns.append(("order", ranks))
        if X is not None:
            design = _design(X, source, categorical, target)
            columns += _numbers_of(design)
        usable, missing = _screen(rows, columns, question)
        for each in question.losses:
            if isinstance(target, Moments):
                require_loss_of_error(each)
            Rows(MemorySource(np.where(usable, rows.y, np.nan)), Screen("omit", each.domain)).gather()
            for name, column in given.items():
                require_allowed(each, np.where(usable, column, np.nan), name)
        return cls(
            target,
            np.flatnonzero(usable),
            int(missing.sum()),
            rows.select(usable),
            design,
            None if ranks is None else ranks[usable],
            {name: column[usable] for name, column in given.items()},
        )

    def X(self, rows: Flags | slice) -> dict[str, Any]:
        """Some rows' predictors. Categories stay uncoded, so that a fit knows only those that it saw."""
        assert self.design is not None
        positions = self.positions[rows]
        return {
            term.name: read(column, positions)
            if term.levels is None
            else Categories(column[positions], np.arange(len(term.levels)))
            for term, column in zip(self.design.coding.terms, self.design.columns, strict=True)
        }

    def in_own_type(self, value: float) -> Any:
        """A prediction as y's owner would write it."""
        if isinstance(self.target, Labels):
            return own_value(self.target.coded.labels[int(value)], None)
        if isinstance(self.target, Moments):
            ticks, clock = self.target.times
            moments = clock.ticks(value - self.rows.y[:1], ticks[self.positions[0]])
            return clock.value(moments.view(clock.dtype)[0])
        return value


def _named(predictions: Data) -> dict[str, Data]:
    if predictions is None or (isinstance(predictions, dict) and not predictions):
        return {}
    if np.isscalar(predictions):
        raise InputError(f"predictions must be a column, or a dict or frame of them, not {predictions!r:.50}")
    require_in_memory(predictions, "predictions")
    columns, named, _ = split(predictions)
    if named:
        return columns
    if len(columns) == 1:
        return {"predictions": next(iter(columns.values()))}
    return {f"predictions_{place}": column for place, column in enumerate(columns.values(), 1)}


def _as_floats(target: Target, predictions: Data, name: str, loss: Loss) -> Floats:
    """Predictions on the scale of the target's own column."""
    truth, h = map(read, target.pair(predictions, name, loss, by_row=True))
    require_length(name, len(h), len(truth))
    return target.column - (truth - h) if isinstance(target, Moments) else h


def _design(X: Data, source: MemorySource, categorical: Any, target: Target) -> Design:
    if not isinstance(target, Numbers):
        raise InputError("a linear model needs y to be numbers, not times or labels; convert y, or use by")
    return code(X, source, intercept=True, categorical=categorical)[0].apply(X, allow_unseen=True)


def _numbers_of(design: Design) -> list[tuple[str, Floats]]:
    """A column for each term that is NaN just where the term is missing."""
    return [
        (term.name, read(column) if term.levels is None else np.where(column[:] == -1, np.nan, 0))
        for term, column in zip(design.coding.terms, design.columns, strict=True)
    ]


def _screen(rows: Block, columns: list[tuple[str, Floats]], question: Question) -> tuple[Flags, Flags]:
    """Flags for the usable rows and for the missing ones."""
    others = np.array([column for _, column in columns]).T if columns else None
    screen = Screen(question.nan_policy, names=tuple(name for name, _ in columns))
    usable, missing = screen.usable(rows._replace(X=others))
    return np.ones(len(rows.y), dtype=bool) if usable is None else usable, np.asarray(missing)
