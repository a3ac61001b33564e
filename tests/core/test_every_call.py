"""Every public call gives the same answer whichever library holds its columns."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from core.kinds import KINDS, TEXT_KINDS, TIME_KINDS
from matplotlib.figure import Figure

import minrisk as mr
from minrisk import plot

ROWS = np.arange(40)
Y, X, W, KEY = ROWS * 37 % 101 + 2.0 * ROWS, ROWS * 7 % 40 * 1.0, ROWS % 3 + 1.0, ROWS % 2 * 1.0
WORDS = [["am", "pm", "pm"][row % 3] for row in ROWS]


def drawn(picture, *arguments, **options):
    ax = picture(*arguments, ax=Figure().add_subplot(), **options)
    marks = [line.get_xydata() for line in ax.lines] + [dots.get_offsets() for dots in ax.collections]
    return np.concatenate(marks)


def held_out(*arguments, **options):
    return np.array(mr.compare(*arguments, folds=2, **options).to_frame()["held_out_risk"])


def error(*arguments, **options):
    return mr.confidence_interval(*arguments, **options).standard_error


ON_Y = {
    "fit_constant": lambda y, w, **_: mr.fit_constant(y, "absolute", weights=w).risk,
    "fit_groups": lambda y, key, w, **_: mr.fit_groups(y, key, "absolute", weights=w).risk,
    "risk": lambda y, at, w, **_: mr.risk(y, at=at, weights=w),
    "risk_slope": lambda y, at, w, **_: mr.risk_slope(y, at=at, weights=w),
    "mean_loss": lambda y, x, w, **_: mr.mean_loss(y, x, weights=w),
    "compare": lambda y, x, key, w, **_: held_out(y, by=key, predictions={"x": x}, order=x, weights=w),
    "interval": lambda y, key, w, **_: error(y, by=key, weights=w),
    "explain": lambda y, at, w, **_: str(mr.explain(y, "absolute", at=at, weights=w)),
    "risk_curve": lambda y, at, w, **_: drawn(plot.risk_curve, y, at=at, weights=w),
    "histogram": lambda y, w, **_: drawn(plot.histogram, y, weights=w),
    "outlier": lambda y, w, **_: drawn(plot.outlier, y, weights=w),
    "groups": lambda y, key, w, **_: drawn(plot.groups, y, key, weights=w),
}
ON_X = {
    "fit_linear": lambda y, x, w, **_: mr.fit_linear(x, y, weights=w).predict(x),
    "named columns": lambda y, x, w, **_: mr.fit_linear({"a": x}, y, weights=w).predict({"a": x}),
    "group predictions": lambda y, x, **_: mr.fit_groups(y, x).predict(x),
    "two keys": lambda y, x, key, **_: mr.fit_groups(y, {"a": x, "b": key}).predict({"b": key, "a": x}),
    "compare lines": lambda y, x, w, **_: held_out(y, X=x, weights=w),
    "slope intervals": lambda y, x, w, **_: error(y, X=x, weights=w),
    "residuals": lambda y, x, w, **_: drawn(plot.residuals, x, y, weights=w),
}
ON_A_LINE = {
    "explain a line": lambda y, x, w, **_: str(mr.explain(y, X={"a": x}, weights=w)),
    "fitted_lines": lambda y, x, w, **_: drawn(plot.fitted_lines, x, y, weights=w),
}
ON_LABELS = {
    "mode": lambda y, **_: mr.fit_constant(y, "zero_one").value,
    "group modes": lambda y, key, **_: mr.fit_groups(y, key, "zero_one").predict(key),
    "misses": lambda y, **_: mr.mean_loss(y, WORDS[::-1], "zero_one"),
    "compare labels": lambda y, key, **_: held_out(y, "zero_one", by=key),
    "explain labels": lambda y, **_: str(mr.explain(y, "zero_one")),
}
CALLS = ON_Y | ON_X | ON_A_LINE | ON_LABELS
PLAIN = {"y": Y, "x": X, "w": W, "key": KEY, "at": Y[:2]}


def assert_same(call, make, **columns):
    expected = CALLS[call](**PLAIN | columns)
    found = CALLS[call](**PLAIN | {name: make(column) for name, column in columns.items()})
    if isinstance(expected, str) or np.asarray(expected).dtype.kind != "f":
        np.testing.assert_equal(found, expected)
    else:
        np.testing.assert_allclose(np.reshape(found, np.shape(expected)), expected, rtol=1e-12, atol=1e-9)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("call", ON_Y | ON_X | ON_A_LINE)
def test_numbers(call, kind):
    assert_same(call, KINDS[kind], **PLAIN)


@pytest.mark.parametrize("kind", TIME_KINDS)
@pytest.mark.parametrize(
    "origin", [np.datetime64("2025-03-01T08:15:20", "us"), np.timedelta64(0, "us")], ids=str
)
@pytest.mark.parametrize("call", ON_Y | ON_X | ON_A_LINE)
def test_times(call, origin, kind):
    names = ("y", "x", "at") if call in ON_Y else ("x",)
    assert_same(call, TIME_KINDS[kind], **{name: origin + PLAIN[name].astype("m8[h]") for name in names})


@pytest.mark.parametrize("kind", TEXT_KINDS)
@pytest.mark.parametrize("call", ON_X | ON_LABELS)
def test_text(call, kind):
    assert_same(call, TEXT_KINDS[kind], **{"x" if call in ON_X else "y": WORDS})


@pytest.mark.parametrize(
    "make",
    [
        lambda y: pl.LazyFrame({"y": y}),
        lambda y: pl.col("y"),
        lambda y: pd.Series(y).groupby(KEY),
        lambda y: pd.Series(y).rolling(2),
        lambda y: pa.scalar(y[0]),
        lambda y: duckdb.connect().sql("SELECT 1"),
    ],
)
@pytest.mark.parametrize(
    ("call", "name"),
    [
        ("fit_groups", "y"),
        ("fit_groups", "key"),
        ("fit_groups", "w"),
        ("fit_linear", "x"),
        ("mean_loss", "x"),
    ],
)
def test_a_query_is_not_a_column(call, name, make):
    with pytest.raises(mr.InputError, match=r"must hold values, but it is a \w+; .* run a query first"):
        CALLS[call](**PLAIN | {name: make(PLAIN[name])})
