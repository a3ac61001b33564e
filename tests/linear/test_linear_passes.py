"""Many rows: the same answers from a source that can only be sampled and passed over."""

import tracemalloc

import numpy as np
import pytest
from linear.streams import KINDS, Stream, awkward_data
from threadpoolctl import threadpool_info

import minrisk as mr
from minrisk._solvers.linear import piecewise, problem


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("loss", ["absolute", "pinball:0.001", "huber:1", "max_error"])
def test_passes_find_what_all_rows_at_once_do(kind, loss, monkeypatch):
    X, y, weights = awkward_data(kind, 9000, np.random.default_rng(0))
    monkeypatch.setattr(piecewise, "FIRST_CAP", 1500)
    streamed = Stream(X, y, weights).fit(loss)
    monkeypatch.setattr(problem, "FEW_ROWS", len(y))
    whole = mr.fit_linear(X, y, loss, weights=weights)
    assert streamed.risk == pytest.approx(whole.risk, rel=1e-11, abs=1e-13)
    assert streamed.unique in (whole.unique, None)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("loss", ["pinball:0.5", "pinball:0.9", "pinball:0.999"])
def test_a_quantile_regression_takes_few_passes_and_small_messages(kind, loss):
    X, y, weights = awkward_data(kind, 150_000, np.random.default_rng(1))
    stream = Stream(X, y, weights)
    stream.fit(loss)
    assert stream.passes <= 8
    # These two leave most rows in doubt, so staying within eight passes takes a wider band.
    if kind not in ("heavy weights", "two humps"):
        assert stream.largest_message < X.nbytes / 2


@pytest.mark.parametrize("loss", ["squared", "poisson", "power:3", "tukey:4"])
def test_other_solvers_stream_too(loss):
    X, y, _ = awkward_data("curved", 5000, np.random.default_rng(2))
    assert Stream(X, y + 1).fit(loss).risk == pytest.approx(mr.fit_linear(X, y + 1, loss).risk, rel=1e-9)


def test_rows_that_no_sample_finds_are_used():
    X, y, _ = awkward_data("plain", 200_000, np.random.default_rng(3))
    weights = np.zeros(len(y))
    weights[1000:1009] = 1
    fit = Stream(X, y, weights).fit("absolute")
    assert fit.n == 9
    assert fit.coef == pytest.approx(mr.fit_linear(X[1000:1009], y[1000:1009], "absolute").coef)


def test_missing_rows_stay_out_of_every_pass():
    X, y, _ = awkward_data("plain", 50_000, np.random.default_rng(4))
    X[40_000, 2] = np.nan
    with pytest.raises(mr.InputError, match="x2 at position 40000"):
        mr.fit_linear(X, y, "absolute")
    fit = mr.fit_linear(X, y, "absolute", nan_policy="omit")
    assert (fit.n, fit.n_missing) == (49_999, 1)
    assert fit.coef == pytest.approx(
        mr.fit_linear(np.delete(X, 40_000, 0), np.delete(y, 40_000), "absolute").coef
    )


def test_extra_memory_stays_under_the_size_of_x():
    rng = np.random.default_rng(5)
    X = rng.normal(100, 1, size=(10**6, 10))
    y = X.sum(axis=1) + rng.normal(size=len(X))
    losses = ["squared", "absolute", "huber:1"]
    mr.fit_linear(X[:100_000], y[:100_000], losses)  # Loads the kernels.
    mr.set_threads(2)
    tracemalloc.start()
    try:
        mr.fit_linear(X, y, losses)
        assert tracemalloc.get_traced_memory()[1] < X.nbytes
    finally:
        tracemalloc.stop()
        mr.set_threads(None)


def test_blas_threads_are_restored():
    before = threadpool_info()
    mr.fit_linear([0, 1, 2], [1, 2, 4])
    assert threadpool_info() == before
