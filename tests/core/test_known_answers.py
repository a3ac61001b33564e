import json
import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import minrisk as mr

COMMUTES = [72, 90, 61, 85, 92]
HUGE = 1.7e308


@pytest.mark.parametrize(
    ("y", "loss", "weights", "low", "high", "risk"),
    [
        (COMMUTES, "squared", None, 80, 80, 138.8),
        (COMMUTES, "absolute", None, 85, 85, 9.8),
        ([*COMMUTES, 75], "absolute", None, 75, 85, 59 / 6),
        ([2, 4, 6, 30, 40, 50], "absolute", [0.7] * 6, 6, 30, 18),
        ([10, 20, 30, 40], "absolute", [0.1, 0.7, 0.2, 0.6], 20, 30, 9.375),
        ([2, 5, 11], "absolute", [1, 0, 1], 2, 11, 4.5),
        ([0, 10, 20, 100], "pinball:0.9", None, 100, 100, 6.75),
        (range(1, 11), "pinball:0.1", None, 1, 2, 0.45),
        ([0, 2, 4, 20], "cost:under=2,over=1", None, 4, 4, 9.5),
        ([0, 10], "huber:1", None, 1, 9, 4.5),
        ([1, 2, 4, 8], "percentage", None, 1, 1, 0.53125),
        ([1, 2, 3], "insensitive:2", None, 1, 3, 0),
        (np.int8([-100, 90]), "absolute", None, -100, 90, 95),
        (np.float32([16777216, 1, 1, 1, 1]), "squared", None, 3355444, 3355444, 4 * 3355443**2),
        ([1.2e308, 1.6e308], "absolute", None, 1.2e308, 1.6e308, 2e307),
        ([-HUGE, HUGE], "absolute", None, -HUGE, HUGE, HUGE),
        ([-HUGE, 1e-200, HUGE], "absolute", None, 1e-200, 1e-200, HUGE / 3 * 2),
        ([HUGE, HUGE, HUGE], "squared", None, HUGE, HUGE, 0),
        ([HUGE / 2, HUGE], "squared", None, HUGE * 0.75, HUGE * 0.75, math.inf),
        ([-HUGE, HUGE], "expectile:0.75", None, HUGE / 2, HUGE / 2, math.inf),
        ([0, 0, 1, 1e300], "huber:1", None, 2 / 3, 2 / 3, 2.5e299),
        ([1, 2, 6], "huber:1e300", None, 3, 3, 7 / 3),
        ([1, 2, 6], "huber:1e-300", None, 2, 2, 5e-300 / 3),
        ([1, 3], "squared", [1.5e308, 0.5e308], 1.5, 1.5, 0.75),
        ([1, 3], "squared", [1.5e-323, 0.5e-323], 1.5, 1.5, 0.75),
        ([1e-200, 3e-200], "expectile:0.5", [1e-200, 1e-200], 2e-200, 2e-200, 0),
        ([1e-300, 2e-300, 4e-300], "percentage", [1e300] * 3, 1e-300, 1e-300, 1.25 / 3),
        ([1, 2, 3], "cost:under=1e308,over=1e308", None, 2, 2, 1e308 / 3 * 2),
    ],
)
def test_worked_examples_and_extremes(path, y, loss, weights, low, high, risk):
    fit = mr.fit_constant(y, loss, weights=weights)
    assert fit.minimizers == (pytest.approx((low, high), rel=1e-15, abs=0),)
    assert fit.value == pytest.approx(low / 2 + high / 2, rel=1e-15, abs=0)
    assert fit.risk == pytest.approx(risk, rel=1e-14, abs=0)
    assert (fit.guarantee, fit.gap) == ("exact", 0)


def test_a_mean_survives_cancellation():
    assert mr.fit_constant([1e16, 1, -1e16]).value == 1 / 3


@pytest.mark.parametrize("n", [1000, 300_000])
@pytest.mark.parametrize("loss", ["squared", "absolute", "huber:0.1", "expectile:0.9", "insensitive:0.3"])
def test_risk_keeps_twelve_digits_on_a_large_offset(n, loss):
    y = 1e9 + np.random.default_rng(n).normal(size=n)
    fit = mr.fit_constant(y, loss)
    assert fit.risk == pytest.approx(math.fsum(fit.loss(y - 1e9, fit.value - 1e9)) / n, rel=1e-13)


@pytest.mark.parametrize("weights", [None, [0.1], [0.7, 0.7, 1e-9, 1e-9]])
def test_ties_hold_however_many_rows(weights):
    n = 1_000_000
    y = np.arange(n, dtype=float)
    weights = None if weights is None else np.resize(weights, n)
    assert mr.fit_constant(y, "pinball:0.1", weights=weights).minimizers == ((99_999, 100_000),)
    assert mr.fit_constant(y, "pinball:0.9999", weights=weights).minimizers == ((999_899, 999_900),)


def test_outside_cases(shared, path):
    for case in json.loads((shared / "cases/constant.json").read_text()):
        y = np.array(case["y"], dtype=case["dtype"]) if "dtype" in case else case["y"]
        options = {name: case[name] for name in ("weights", "nan_policy") if name in case}
        if "error" in case:
            with pytest.raises(getattr(mr, case["error"])):
                mr.fit_constant(y, case["loss"], **options)
            continue
        fit = mr.fit_constant(y, case["loss"], **options)
        np.testing.assert_allclose(fit.minimizers, case["minimizers"], rtol=1e-15, err_msg=case["name"])
        for field in {"risk", "value"} & set(case):
            assert getattr(fit, field) == pytest.approx(case[field], rel=1e-14), case["name"]


@pytest.mark.parametrize("copies", [1, 400])
def test_nist_certified_means(shared, copies):
    for case in json.loads((shared / "data/nist/certified.json").read_text())["univariate"].values():
        y = np.loadtxt(shared / "data/nist" / case["file"], skiprows=case["first_data_line"] - 1)
        assert mr.fit_constant(np.tile(y, copies)).value == pytest.approx(
            float(Fraction(case["mean"])), rel=1e-14
        )


def test_public_data(shared):
    mean, median = mr.fit_constant(pd.read_csv(shared / "data/tips.csv").tip, ["squared", "absolute"])
    assert (mean.value, median.value) == (pytest.approx(2.99827868852459, rel=1e-14), 2.9)
    fit = mr.fit_constant(
        pd.read_csv(shared / "data/penguins.csv").body_mass_g, "absolute", nan_policy="omit"
    )
    assert (fit.value, fit.n, fit.n_missing) == (4050, 342, 2)
    late = pd.read_csv(shared / "data/seattle_bus_times_NC.csv").minutes_late
    assert mr.fit_constant(late, "huber:1", nan_policy="omit").value == pytest.approx(
        0.7255474452554744, rel=1e-13
    )
