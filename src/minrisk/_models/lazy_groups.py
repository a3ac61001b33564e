"""Groups on Dask: a shuffle brings each group's rows to one worker, which solves them as in memory."""

from functools import partial
from typing import Any

import numpy as np

from minrisk._data.categories import Categories
from minrisk._data.columns import array_of, as_array, is_dask, is_lazy, library_of, only_column
from minrisk._data.files.cells import filled_in
from minrisk._data.grouping import Grouping
from minrisk._data.keys import combine, key_columns, key_names
from minrisk._data.parts import Part
from minrisk._data.parts.local import FileParts
from minrisk._data.progress import progress
from minrisk._errors import InputError, require
from minrisk._models.constant import ConstantFit, fit_question
from minrisk._models.group_fit import GroupFit, GroupTable
from minrisk._models.group_table import Tabulated, group_fit, tabulate
from minrisk._models.lazy import LazyQuestion
from minrisk._models.question import Question
from minrisk._types import Data, Integers, NanPolicy


def named_keys(by: Data) -> Data:
    """The key columns by name, unless they come as one Dask collection, whose parts will name them."""
    if is_dask(by):
        return by
    if isinstance(by, list | tuple) and any(map(is_lazy, by[:100])):
        # A Dask array's name is a token, not a title.
        titles = [None if hasattr(type(each), "chunks") else getattr(each, "name", None) for each in by]
        return dict(zip(key_names(titles), by, strict=True))
    return key_columns(by)


def fit_lazy_groups(question: LazyQuestion, min_rows: int) -> list[GroupFit]:
    if isinstance(question.parts, FileParts):
        raise InputError(
            "groups need their rows in memory, and this file is streamed; read it with Dask, which"
            " shuffles the groups among its workers, or load the columns"
        )
    from minrisk._data.parts.cluster import DaskParts, concatenate, dask

    parts, frames = question.parts, require("dask.dataframe", "dask")
    assert isinstance(parts, DaskParts)
    question.require_solvable()
    overalls = [fit_question(question, loss) for loss in question.losses]  # This also checks every row.
    empty = parts.empty()
    names = tuple(key_columns(empty["by"]))
    # Keys that are objects may be of any type, and must not be turned into text.
    with dask.config.set({"dataframe.convert-string": False}), progress("shuffling and solving the groups"):
        rows = frames.from_delayed(parts.delayed(_frame), meta=_frame(empty), verify_meta=False)
        shuffled = rows.shuffle([f"key{place}" for place in range(len(names))], ignore_index=True)
        settings = overalls, min_rows, question.nan_policy, _time_type(empty["y"])
        solve = dask.delayed(partial(_solve, *settings), pure=False)
        solved = list(filter(None, dask.compute(*map(solve, shuffled.to_delayed()))))
    grouping = _grouping(concatenate([keys for keys, _ in solved]))
    return [
        group_fit(
            _joined([tables[place] for _, tables in solved], grouping), overall, names, min_rows, "pandas"
        )
        for place, overall in enumerate(overalls)
    ]


def _frame(part: Part) -> Any:
    columns: dict[str, Data] = {name: part[name] for name in ("y", "weights") if name in part}
    if _time_type(part["y"]):  # pandas would change their unit.
        columns["y"] = filled_in(part["y"]).ravel().view(np.int64)
    columns |= {f"key{place}": keys for place, keys in enumerate(key_columns(part["by"]).values())}
    pandas = require("pandas", "dask")
    return pandas.DataFrame({name: _for_pandas(values, name, pandas) for name, values in columns.items()})


def _time_type(y: Data) -> str | None:
    return y.dtype.str if isinstance(y, np.ndarray) and y.dtype.kind in "mM" else None


def _for_pandas(values: Data, name: str, pandas: Any) -> Any:
    if isinstance(values, Categories):
        return pandas.Categorical.from_codes(values.codes, values.labels)
    values = only_column(values, name)
    if library_of(values) == "pandas":
        return array_of(values)
    array = as_array(values, name)
    if np.ma.isMaskedArray(array):
        values = pandas.array(np.ma.getdata(array), copy=True)
        values[np.ma.getmaskarray(array)] = None
        return values
    return array


def _grouping(keys: Any) -> Grouping:
    return Grouping(*combine(dict(keys.items())))


def _solve(
    overalls: list[ConstantFit], min_rows: int, nan_policy: NanPolicy, time_type: str | None, rows: Any
) -> tuple[Any, list[Tabulated]] | None:
    """A row of keys for each of the groups here, and their table under each loss."""
    if not len(rows):
        return None
    keys = rows.filter(like="key")
    grouping = _grouping(keys)
    members = np.empty(len(grouping), dtype=np.intp)
    members[grouping.places] = np.arange(len(rows))
    y = rows["y"].to_numpy().view(time_type) if time_type else rows["y"]
    question = Question.of(y, [fit.loss for fit in overalls], rows.get("weights"), nan_policy)
    return keys.iloc[members], [
        tabulate(question, fit, grouping, min_rows, all_usable=False) for fit in overalls
    ]


def _joined(parts: list[Tabulated], grouping: Grouping) -> Tabulated:
    """The tables end to end, and then in the order of their keys."""
    order = np.argsort(grouping.places)
    tables = [part.table for part in parts]
    counts = np.concatenate([np.diff(table.first) for table in tables])
    first: Integers = np.append(0, np.cumsum(counts[order]))
    starts = (np.cumsum(counts) - counts)[order]
    intervals = np.repeat(starts - first[:-1], counts[order]) + np.arange(first[-1])
    lines = {
        name: np.concatenate([getattr(table, name) for table in tables])[
            intervals if name == "ends" else order
        ]
        for name in GroupTable._fields
        if name not in ("keys", "first")
    }
    table = GroupTable(keys=tuple(grouping.keys), first=first, **lines)
    return Tabulated(table, np.concatenate([part.weights for part in parts])[order], parts[0].clock)
