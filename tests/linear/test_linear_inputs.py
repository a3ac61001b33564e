"""Kinds of X, their coding, and the result."""

import dataclasses
import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import minrisk as mr
from minrisk._data import design
from minrisk._data.categories import Categories

COLUMNS = {"size": [1.0, 2, 3, 4, 5, 7], "day": ["sat", "fri", "sun", "fri", "sat", "sun"]}
Y = [13, 5, 27, 9, 21, 35]  # 1 + 2 size, and 10 more on sat, 20 on sun.
TABLES = {
    "dict": dict,
    "pandas": pd.DataFrame,
    "pandas objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "polars": lambda columns: pl.DataFrame(columns, strict=False),
    "arrow": pa.table,
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
@pytest.mark.parametrize("lazy", [False, True])
def test_text_is_coded_and_matched_by_name(table, lazy, monkeypatch):
    if lazy:
        monkeypatch.setattr(design, "_CELLS_CODED_ONCE", 0)
    fit = mr.fit_linear(table(COLUMNS), Y, "absolute")
    assert fit.names == ("size", "day=sat", "day=sun")
    assert (fit.intercept, *fit.coef) == pytest.approx((1, 2, 10, 20))
    assert "Baseline: day=fri" in repr(fit)
    new = table({"day": ["sun", None, "fri"], "unused": [0, 0, 0], "size": [10.0, 1.0, None]})
    assert fit.predict(new) == pytest.approx([41, np.nan, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("X", "name"),
    [
        ([0, 1, 2], "x"),
        (range(3), "x"),
        (np.arange(3, dtype=np.int8)[:, None], "x0"),
        (pd.Series([0, 1, 2], index=[2, 0, 1], name="age"), "age"),
        (pl.Series("age", [0, 1, 2]), "age"),
        (pa.chunked_array([[0], [1, 2]]), "x"),
        (np.array([0, 1000, 2000], dtype="datetime64[ms]"), "x"),
        (pd.Series(pd.to_datetime([0, 1, 2], unit="s", utc=True), name="when"), "when"),
    ],
)
def test_one_predictor_of_any_kind(X, name):
    fit = mr.fit_linear(X, [1, 3, 5])
    assert fit.names == (name,)
    assert (fit.intercept, *fit.coef) == pytest.approx((1, 2))
    assert fit.predict(X) == pytest.approx([1, 3, 5])


def test_a_line_over_dates_refuses_plain_numbers(tmp_path):
    days = np.array(["2025-01-01", "2025-01-02", "2025-01-03"], dtype="datetime64[D]")
    mr.save(mr.fit_linear(days, [1, 3, 5]), tmp_path / "line.json")
    fit = mr.load(tmp_path / "line.json")
    assert fit.predict(days + np.timedelta64(1, "D")) == pytest.approx([3, 5, 7])
    with pytest.raises(mr.InputError, match="takes dates in x, but it holds numbers"):
        fit.predict([2025, 2026])
    with pytest.raises(mr.InputError, match="takes numbers in x, but it holds dates"):
        mr.fit_linear([0, 1, 2], [1, 3, 5]).predict(days)


def test_numbers_are_categories_on_request():
    X = np.array([[1, 3], [2, 4], [3, 3], [4, 4], [5, 10]])
    fit = mr.fit_linear(X, [1, 7, 3, 9, 0], categorical=[1])
    assert fit.names == ("x0", "x1=4", "x1=10")
    assert fit.predict([[1.0, 4.0]]) == pytest.approx([6])
    assert fit.predict({"a": [1], "b": Categories(np.array([0]), np.array(["4"]))}) == pytest.approx([6])


def test_a_categorical_keeps_its_own_order_and_no_intercept_keeps_every_level():
    day = pd.Categorical(COLUMNS["day"], ["sun", "mon", "sat", "fri"])
    assert mr.fit_linear({"day": day}, Y).names == ("day=sat", "day=fri")
    fit = mr.fit_linear({"day": day}, Y, intercept=False)
    assert (fit.intercept, *fit.coef) == pytest.approx((0, 31, 17, 7))


def test_levels_of_unused_rows_are_no_levels():
    X = {"size": [*COLUMNS["size"], 1, 1, None, 1], "day": [*COLUMNS["day"], "a", "b", "c", None]}
    fit = mr.fit_linear(X, [*Y, None, 1, 1, 1], weights=[1] * 7 + [0, 1, 1], nan_policy="omit")
    assert (fit.names, fit.n, fit.n_missing, fit.unique) == (("size", "day=sat", "day=sun"), 6, 3, True)
    coded = fit.coding.apply(X, allow_unseen=True)
    assert np.flatnonzero(coded.unseen).tolist() == [6, 7, 8]


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([1, 2], {}, "X has 2 rows but y has 3"),
        ({"a": [1, 2, 3], "b": [1]}, {}, "b has 1 rows but a has 3"),
        ([[1], [2, 3], [4]], {}, "same number of values"),
        (np.empty((3, 0)), {}, "no columns"),
        (None, {}, "X must be"),
        ({"a": [1, "9O", 3]}, {}, "a at position 1 is '9O'"),
        ({"a": ["u", None, "v"]}, {}, "a at position 1 .* missing"),
        ({"a": [None, None, None]}, {"nan_policy": "omit", "categorical": "a"}, "all 3 rows"),
        (np.ma.masked_equal([1, 2, 3], 3), {}, "x at position 2 .* missing"),
        ([1, np.inf, 3], {}, "x at position 1 is inf"),
        ({"age": [1, 2, 3]}, {"categorical": ["aeg"]}, "'aeg'.*'age'"),
        (pd.DataFrame([[1, 2]] * 3, columns=["a", "a"]), {}, "distinct names"),
        ([1, 2, 3], {"weights": [1, -1, 1]}, "negative"),
        ([1, 2, 3], {"intercept": "no"}, "True or False"),
        (np.zeros((3, 5001)), {}, "at most 5,000"),
    ],
)
def test_bad_input_is_named(X, options, message):
    with pytest.raises(mr.InputError, match=message):
        mr.fit_linear(X, [1, 2, 4], **options)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ({"size": [1, 1], "day": ["sat", "satt"]}, "day at position 1 is 'satt'.*'sat'"),
        ({"size": [1], "days": ["sat"]}, "no column 'day'"),
        ({"size": [np.inf], "day": ["sat"]}, "size at position 0 is inf"),
        ([1, 2], "as many columns"),
    ],
)
def test_bad_new_rows_are_named(X, message):
    with pytest.raises(mr.InputError, match=message):
        mr.fit_linear(COLUMNS, Y).predict(X)


@pytest.mark.parametrize("loss", ["squared", "poisson"])
def test_a_rows_prediction_does_not_depend_on_its_batch(loss):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(67, 13))
    fit = mr.fit_linear(X, rng.poisson(3, 67), loss)
    assert fit.predict(X).tolist() == [fit.predict(row[None])[0] for row in X]
    assert fit.predict(X[:0]).shape == (0,)


def test_the_result_is_immutable_plain_data():
    fit = mr.fit_linear(pl.DataFrame(COLUMNS), Y, "huber:1")
    copy = pickle.loads(pickle.dumps(fit))
    assert (copy, hash(copy)) == (fit, hash(fit))
    assert not copy.coef.flags.writeable
    with pytest.raises(dataclasses.FrozenInstanceError):
        fit.intercept = 0
    assert json.loads(json.dumps(fit.coding.terms)) == [
        ["size", None, False, "numbers"],
        ["day", ["fri", "sat", "sun"], True, "numbers"],
    ]
    assert fit.to_frame()["term"].to_list() == ["intercept", *fit.names]


def test_small_fits_load_no_heavy_library():
    script = (
        "import sys, minrisk\n"
        "minrisk.fit_linear(range(5), [1, 4, 4, 8, 9], ['squared', 'absolute', 'huber:1'])\n"
        "print({'numba', 'scipy', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize("unit", ["M8[D]", "m8[s]"])
def test_times_as_y_are_refused_with_a_way_out(unit):
    with pytest.raises(mr.InputError, match="convert y to seconds"):
        mr.fit_linear([1, 2, 3], np.arange(3).astype(unit))


def test_a_thousand_rows_of_five_columns_run_compiled_from_the_first_fit():
    script = (
        "import sys, numpy, minrisk; X = numpy.random.default_rng(0).random((1000, 6));"
        "minrisk.fit_linear(X[:, 1:], X[:, 0], 'absolute'); assert 'numba' in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
