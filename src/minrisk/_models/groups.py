"""The per-group model: the best constant for each key."""

import numbers
from collections.abc import Sequence
from typing import Any, overload

from minrisk._data.columns import is_lazy
from minrisk._data.frames import frame_kind
from minrisk._data.grouping import Grouping
from minrisk._data.keys import combine, key_columns
from minrisk._data.memory import require_length
from minrisk._errors import InputError
from minrisk._models.constant import fit_question
from minrisk._models.group_fit import GroupFit
from minrisk._models.group_table import group_fit, tabulate
from minrisk._models.question import Question
from minrisk._types import Data, NanPolicy
from minrisk.losses._parse import LossLike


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
    if not any(map(is_lazy, [y, weights, *(by[:1] if isinstance(by, list | tuple) else [by])])):
        fits = _fit(Question.of(y, loss, weights, nan_policy), by, min_rows)
    else:
        from minrisk._models import lazy, lazy_groups

        arguments = lazy.open_arguments(y, loss, weights=weights, by=lazy_groups.named_keys(by))
        question = lazy.question_of(arguments, loss, nan_policy)
        if isinstance(question, lazy.LazyQuestion):
            fits = lazy_groups.fit_lazy_groups(question, min_rows)
        else:
            fits = _fit(question, arguments["by"], min_rows)
    return fits if isinstance(loss, list | tuple) else fits[0]


def grouping_of(by: Data, size: int) -> tuple[dict[str, Data], Grouping]:
    """The key columns by name, and the groups that they put `size` rows in."""
    columns = key_columns(by)
    if len(columns) == size != len(next(iter(columns.values()))) and isinstance(by, list):
        columns = key_columns(by, count=0)  # These lists are rows.
    grouping = Grouping(*combine(columns))
    require_length("by", len(grouping.codes), size)
    return columns, grouping


def _fit(question: Question, by: Data, min_rows: int) -> list[GroupFit]:
    columns, grouping = grouping_of(by, question.size)
    kind, fits = frame_kind(by, *columns.values(), question.y), []
    for loss in question.losses:
        overall = fit_question(question, loss)  # This also checks every row.
        tabulated = tabulate(question, overall, grouping, min_rows, all_usable=overall.n == question.size)
        fits.append(group_fit(tabulated, overall, tuple(columns), min_rows, kind))
    return fits
