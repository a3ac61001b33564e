"""Dask collections give the in-memory answer, in a few passes, however they are cut."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scale.alike import assert_alike

import minrisk as mr

LOSSES = [
    "squared",
    "absolute",
    "pinball:0.99",
    "huber:1",
    "expectile:0.9",
    "percentage",
    "max_error",
    "gamma",
]
ENDS = [0, 0, 1, 50_000, 50_000, 50_007, 119_000, 120_000, 120_000]


@pytest.fixture(scope="module")
def frame(sales):
    """Empty and uneven partitions of unknown size."""
    return dd.from_map(lambda a, b: sales.iloc[a:b], ENDS[:-1], ENDS[1:], meta=sales.iloc[:0])


@pytest.mark.parametrize("weights", [None, "w"])
def test_constants(sales, frame, weights):
    ours, expected = (
        mr.fit_constant(data["gappy"], LOSSES, weights=weights and data[weights], nan_policy="omit")
        for data in (frame, sales)
    )
    assert_alike(ours, expected)


@pytest.mark.parametrize("scheduler", ["synchronous", "threads", "processes"])
def test_a_quantile_is_an_order_statistic_on_any_scheduler(sales, scheduler):
    y = sales.y.to_numpy()
    with dask.config.set(scheduler=scheduler, num_workers=1):
        fit = mr.fit_constant(da.from_array(y, chunks=7500), "pinball:0.99")
    assert fit.minimizers == ((y[118_799], y[118_800]),)


def test_columns_that_are_cut_differently_pair_by_position(sales, frame):
    expected, w = mr.fit_constant(sales.y, "absolute", weights=sales.w), sales.w.to_numpy()
    array = da.from_array(w, chunks=17_001)
    for weights in w, w.tolist(), array, array[array >= 0], dd.from_pandas(sales.w, npartitions=8):
        assert_alike(mr.fit_constant(frame.y, "absolute", weights=weights), expected)
    assert_alike(mr.fit_constant(sales.y, "absolute", weights=frame.w), expected)
    with pytest.raises(mr.InputError, match="weights has 119,999 rows but y has 120,000"):
        mr.fit_constant(frame.y, weights=array[1:])


def test_columns_of_a_shuffled_frame_stay_paired(sales):
    shuffled = dd.from_pandas(sales, npartitions=7).shuffle("till")
    assert mr.mean_loss(shuffled.y, shuffled.gappy, "max_error", nan_policy="omit") == 0


def test_a_constant_takes_three_passes_and_a_pinball_line_eight(frame, passes):
    for loss in "squared", "absolute", "pinball:0.99", "huber:1":
        for weights in None, frame.w:
            passes.clear()
            mr.fit_constant(frame.y, loss, weights=weights)
            assert 1 <= len(passes) <= 3
    passes.clear()
    mr.fit_linear(frame[["x", "till"]], frame.y, "pinball:0.9")
    assert 1 <= len(passes) <= 8


@pytest.mark.parametrize(("y", "loss"), [("when", "absolute"), ("when", "squared"), ("shop", "zero_one")])
def test_dates_and_labels(sales, frame, y, loss):
    assert_alike(fit := mr.fit_constant(frame[y], loss), mr.fit_constant(sales[y], loss))
    assert mr.risk(frame[y], loss, at=fit.value) == pytest.approx(fit.risk)
    assert mr.mean_loss(frame[y], frame[y], loss) == 0
    assert_alike(mr.fit_groups(frame[y], frame.till, loss), mr.fit_groups(sales[y], sales.till, loss))


@pytest.mark.parametrize("columns", [["x"], ["x", "shop", "till"]])
def test_lines(sales, frame, columns):
    ours, expected = (
        mr.fit_linear(
            data[columns],
            data.gappy,
            ["squared", "pinball:0.9", "gamma"],
            weights=data.w,
            categorical=columns[2:],
            nan_policy="omit",
        )
        for data in (frame, sales)
    )
    assert_alike(ours[::2], expected[::2])
    assert (ours[1].names, ours[1].risk) == (expected[1].names, pytest.approx(expected[1].risk, rel=1e-10))


def test_a_matrix_cut_both_ways_and_a_categorical_with_its_own_order(sales):
    X, y = sales[["x", "till"]].to_numpy(), sales.y.to_numpy()
    assert_alike(mr.fit_linear(da.from_array(X, chunks=(9000, 1)), da.from_array(y)), mr.fit_linear(X, y))
    own = sales.astype({"shop": pd.CategoricalDtype(["unused", "south", "north", "east", "airport"])})
    spread = dd.from_pandas(own, npartitions=4)
    assert_alike(mr.fit_linear(spread.shop, spread.y), mr.fit_linear(own.shop, own.y))
    assert_alike(mr.fit_groups(spread.y, spread.shop), mr.fit_groups(own.y, own.shop))


@pytest.mark.parametrize(
    "keys", [lambda d: d.shop, lambda d: d[["shop", "till"]], lambda d: [d.till, d.shop]]
)
def test_groups(sales, frame, keys):
    ours, expected = (
        mr.fit_groups(d.gappy, keys(d), ["squared", "absolute"], weights=d.w, min_rows=30, nan_policy="omit")
        for d in (frame, sales)
    )
    assert_alike(ours, expected)


@pytest.mark.parametrize("loss", ["squared", "absolute", "zero_one", "max_error", "poisson"])
def test_groups_with_missing_keys_and_with_no_usable_rows(loss):
    y, by = np.array([1, 2, np.nan, 4, 4, np.nan, 7, np.nan]), np.array([1, 1, 2, np.nan, np.nan, 3, 1, 4])
    ours = mr.fit_groups(da.from_array(y, chunks=1), da.from_array(by, chunks=3), loss, nan_policy="omit")
    assert_alike(ours, mr.fit_groups(y, by, loss, nan_policy="omit"))


def test_groups_of_days_stay_days():
    days, by = np.array(["2025-01-01", "2025-01-05", "NaT", "2025-02-01"], "M8[D]"), [1, 1, 2, 3]
    ours = mr.fit_groups(da.from_array(days, chunks=2), by, "absolute", nan_policy="omit")
    assert dict(ours) == dict(mr.fit_groups(days, by, "absolute", nan_policy="omit"))


def test_risks(sales, frame):
    at, y = np.linspace(0, 20, 9), sales.y.to_numpy()
    np.testing.assert_allclose(mr.risk(frame.y, "absolute", at=at), np.abs(y - at[:, None]).mean(axis=1))
    np.testing.assert_allclose(mr.risk_slope(frame.y, at=3), [2 * (3 - y.mean())] * 2)
    assert mr.risk(frame.y, "capped:2", at=3) == pytest.approx(np.minimum((y - 3) ** 2, 4).mean())
    expected = np.average((y - sales.x) ** 2, weights=sales.w)
    assert mr.mean_loss(frame.y, frame.x, weights=frame.w) == pytest.approx(expected)


@pytest.mark.parametrize("bad", [np.inf, np.nan, "seven"])
def test_a_bad_row_is_named_by_its_place_in_the_whole(bad):
    y = np.ones(50_000, dtype=type(bad) if isinstance(bad, float) else object)
    y[43_210] = bad
    with pytest.raises(mr.InputError, match="y at position 43210 is"):
        mr.fit_constant(da.from_array(y, chunks=6000), "absolute")


def test_no_rows(frame):
    for y in frame.y[frame.y < 0], da.empty(0):
        with pytest.raises(mr.InputError, match="no rows"):
            mr.fit_constant(y, "absolute")


@pytest.mark.parametrize(
    "call",
    [
        lambda y: mr.fit_constant(y, ["squared", "tukey:1"]),
        lambda y: mr.fit_constant(y, lambda y, h: abs(y - h)),
        lambda y: mr.fit_groups(y, y, "power:0.5"),
        lambda y: mr.explain(y, "absolute"),
        lambda y: mr.compare(y, "absolute"),
        lambda y: mr.compare([1, 2, 3, 4], "absolute", X=y[:, None]),
        lambda y: mr.confidence_interval(y, "absolute"),
        lambda y: mr.confidence_interval([1, 2, 3, 4], "absolute", by=y),
        lambda y: mr.fit_linear([1, 2], [3, 4]).predict(y),
        lambda y: mr.fit_groups([1, 2], [3, 4]).predict(y),
    ],
)
def test_what_needs_memory_says_so_before_computing_anything(call):
    y = da.from_delayed(dask.delayed(pytest.fail)("computed"), (4,), float)
    with pytest.raises(mr.InputError, match="in memory"):
        call(y)


def test_a_delayed_object_and_a_line_through_times_are_refused():
    with pytest.raises(mr.InputError, match="must be a Dask array"):
        mr.fit_constant(dask.delayed([1, 2]))
    with pytest.raises(mr.InputError, match="convert y to seconds"):
        mr.fit_linear(da.arange(3), da.arange(3).astype("m8[s]"))
