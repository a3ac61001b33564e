import dataclasses
import gc
import pickle
import tracemalloc
import weakref
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from core.kinds import KINDS

import minrisk as mr


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n", [12, 140_000])
def test_every_kind_of_column(kind, n, random):
    y, weights = random.integers(0, 1000, n) * 1.0, random.integers(1, 9, n) * 1.0
    y[[3, n - 2]] = weights[5] = np.nan
    whole = ~np.isnan(y + weights)
    column, weight_column = KINDS[kind](y), KINDS[kind](weights)
    mean, median = mr.fit_constant(column, ["mse", "mae"], weights=weight_column, nan_policy="omit")
    assert mean.value == pytest.approx(np.average(y[whole], weights=weights[whole]), rel=1e-14)
    assert median.minimizers[0][0] == np.quantile(
        y[whole], 0.5, weights=weights[whole], method="inverted_cdf"
    )
    assert (median.n, median.n_missing) == (n - 3, 3)
    with pytest.raises(mr.InputError, match=r"y at position 3 .* missing .* nan_policy"):
        mr.fit_constant(column)


def test_other_sequences():
    for y in (range(4), (v for v in range(4)), [Fraction(3, 2)], (True, 2), pd.Index([1, 2])):
        assert mr.fit_constant(y).value == 1.5


@pytest.mark.parametrize("make", [np.asarray, np.float32, pd.Series, pl.Series, pa.array])
def test_a_large_column_is_neither_copied_nor_changed(make, random):
    y = random.normal(size=20_000_000)
    column, before = make(y), y[::997].copy()
    mr.fit_constant(column[:100_000], "absolute")
    tracemalloc.start()
    try:
        mr.set_threads(1)
        mr.fit_constant(column, "absolute")
        assert tracemalloc.get_traced_memory()[1] < y.nbytes / 8
    finally:
        tracemalloc.stop()
        mr.set_threads(None)
    assert (y[::997] == before).all()


@pytest.mark.parametrize("loss", ["squared", "absolute", "huber:1", "percentage"])
@pytest.mark.parametrize("n", [10, 300_000])
@pytest.mark.parametrize(
    ("argument", "value", "words"),
    [
        ("y", np.nan, "missing"),
        ("y", np.inf, "finite"),
        ("y", -np.inf, "finite"),
        ("weights", np.nan, "missing"),
        ("weights", np.inf, "finite"),
        ("weights", -1e-9, "negative"),
    ],
)
def test_a_bad_row_is_found_and_placed(loss, n, argument, value, words, random):
    columns = {"y": random.normal(size=n), "weights": np.ones(n)}
    columns[argument][n - 3] = value
    with pytest.raises(mr.InputError, match=f"{argument} at position {n - 3} is .*{words}"):
        mr.fit_constant(columns["y"], loss, weights=columns["weights"])


def test_weight_zero_is_no_row_whatever_it_holds():
    fit = mr.fit_constant([1, np.nan, np.inf, 0], "percentage", weights=[2, 0, 0, 0])
    assert (fit.value, fit.n, fit.n_missing) == (1, 1, 0)


def test_almost_all_rows_missing():
    y = np.full(500_000, np.nan)
    y[[17, 400_001]] = 3, 5
    for fit in mr.fit_constant(y, ["squared", "absolute", "huber:2"], nan_policy="omit"):
        assert (fit.value, fit.n, fit.n_missing) == (4, 2, 499_998)


@pytest.mark.parametrize(
    ("y", "options", "words"),
    [
        ([], {}, "no rows"),
        ([None], {"nan_policy": "omit"}, "missing"),
        ([1, 2], {"weights": [0, 0]}, "weight 0"),
        ([1, 2], {"weights": [1]}, "weights has 1 rows? but y has 2"),
        ([1, "2"], {}, "position 1 is '2'"),
        (pd.Series(["a"]), {}, "position 0 is 'a'"),
        ([1j], {}, "not a real number"),
        ([10**400], {}, "too large"),
        ([[1, 2], [3, 4]], {}, "one column"),
        ([[1, 2], [3]], {}, "one column"),
        (pd.DataFrame({"a": [1], "b": [2]}), {}, "one column"),
        (5, {}, "list or a column"),
        ({"a": 1}, {}, "list or a column"),
        ([1], {"nan_policy": "drop"}, '"raise" or "omit"'),
        ([1], {"loss": []}, "empty"),
        ([1], {"loss": "absolut"}, "Did you mean 'absolute'"),
        ([1], {"loss": "median"}, "under 'absolute'"),
        ([1], {"loss": "pinball:90"}, "0 < q < 1"),
        ([1], {"loss": "pinball"}, "pinball:0.9"),
        ([1], {"loss": "cost:4,1"}, "under=a,over=b"),
        ([1], {"loss": "squared:2"}, "takes no number"),
        ([1], {"loss": "huber:nan"}, "d > 0"),
        ([0, 10, 20], {"loss": "huber"}, "try huber:19.9"),
        ([1, 0], {"loss": "mape"}, "position 1 is 0"),
    ],
)
def test_bad_input_is_explained(y, options, words):
    with pytest.raises(mr.InputError, match=words):
        mr.fit_constant(y, **options)


def test_a_fit_is_a_plain_value():
    y = np.array([72.0, 90, 61, 85, 92, 75])
    fit, reference = mr.fit_constant(y, "cost:under=1,over=2"), weakref.ref(y)
    del y
    gc.collect()
    assert reference() is None
    assert pickle.loads(pickle.dumps(fit)) == fit
    assert fit.predict(2).tolist() == [73.5, 73.5]
    assert "from 72 to 75 ties" in str(fit)
    assert "too high costs 2x too low" in fit._repr_html_()
    with pytest.raises(dataclasses.FrozenInstanceError):
        fit.value = 0


def test_mean_loss(random):
    y, h, weights = random.normal(size=(3, 200_000)) ** 2
    assert mr.mean_loss(y, h) == pytest.approx(np.mean((y - h) ** 2), rel=1e-14)
    assert mr.mean_loss(y, h, "mape", weights=weights) == pytest.approx(
        np.average(abs(1 - h / y), weights=weights)
    )
    assert mr.mean_loss(y, h, "max_error") == np.abs(y - h).max()
    assert mr.mean_loss([1, 2, None], [None, 5, 1], "mae", nan_policy="omit") == 3
    assert mr.mean_loss(["a", "b", "b", "c"], ["a", "z", "b", "a"], "zero_one") == 0.5
    assert mr.mean_loss([1e308] * 3, [0] * 3, "mae") == 1e308
    with pytest.raises(mr.InputError, match="predictions at position 1"):
        mr.mean_loss([1, 2], [1, None])
    with pytest.raises(mr.InputError, match="predictions has 1"):
        mr.mean_loss([1, 2], [1])


def test_risk_is_shaped_like_its_points():
    y = [3, 6, 6, 13]
    assert type(mr.risk(y, at=7)) is float
    assert mr.risk(y, "max_error", at=[[8], [0]]).tolist() == [[5], [13]]
    assert mr.risk(y, at=[]).shape == mr.risk_slope(y, at=[]).left.shape == (0,)
    assert mr.risk(["a", "b", "a"], "zero_one", at="a") == pytest.approx(1 / 3)
    assert mr.risk_slope(y, "max_error", at=8) == (-1, 1)
    assert mr.risk_slope(y, "poisson", at=[7, 14]).left.tolist() == pytest.approx([0, 1])
    for at in (np.nan, np.inf, "7", None):
        with pytest.raises(mr.InputError, match="at "):
            mr.risk(y, at=at)


@pytest.mark.parametrize("kind", [list, pl.Series, pa.array])
def test_decimals_round_as_python_rounds_them(kind):
    y = [Decimal(cents).scaleb(-2) for cents in (*range(-300, 300), 123456789012345678901)]
    fit = mr.fit_groups(kind(y), kind(y), "absolute")
    assert list(fit) == y
    assert fit.predict(y).tolist() == list(map(float, y))


@pytest.mark.parametrize(("value", "words"), [("3", "'3', not a real"), (10**400, "too large")])
def test_a_bad_object_is_placed(value, words):
    with pytest.raises(mr.InputError, match=f"position 3 is {words}"):
        mr.fit_constant([1, None, pd.NA, value], nan_policy="omit")
