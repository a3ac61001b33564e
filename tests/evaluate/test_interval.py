import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import stats

import minrisk as mr


def is_unbounded(interval):
    return (np.isneginf(interval.low) & np.isposinf(interval.high)).tolist()


@pytest.mark.parametrize("n", [1, 5, 6, 35, 36, 500])
@pytest.mark.parametrize("q", [0.01, 0.5, 0.9])
def test_quantile_ends_are_the_binomial_order_statistics(random, n, q):
    y = random.lognormal(size=n)
    ordered = np.concatenate([[-np.inf], np.sort(y), [np.inf]])
    low, high = stats.binom.ppf([0.025, 0.975], n, q).astype(int)
    for weights in (None, np.full(n, 7.0)):
        interval = mr.confidence_interval(y, f"pinball:{q}", weights=weights)
        assert (interval.low, interval.high) == (ordered[low], ordered[high + 1])
        assert interval.method == "order statistics"


def test_the_mean_of_light_tailed_data_gets_students_interval(random):
    y = random.random(40)
    interval = mr.confidence_interval(y, level=0.9)
    assert interval.standard_error == pytest.approx(stats.sem(y))
    assert (interval.low, interval.high) == pytest.approx(stats.t.interval(0.9, 39, y.mean(), stats.sem(y)))


def test_least_squares_errors_are_hc2(random):
    X, weights = random.normal(size=(80, 2)) + np.array([100, 0]), random.uniform(1, 3, 80)
    y = X[:, 0] + X[:, 1] * random.exponential(size=80)
    design = np.column_stack([np.ones(80), X])
    pulls = np.linalg.solve(design.T @ (design * weights[:, None]), design.T * weights)
    hat = design @ pulls
    expected = np.sqrt(pulls**2 @ ((y - hat @ y) ** 2 / (1 - hat.diagonal())))
    interval = mr.confidence_interval(y, X=X, weights=weights)
    assert interval.names == ("intercept", "x0", "x1")
    assert interval.standard_error == pytest.approx(expected)


def test_median_regression_matches_r_on_engel(shared):
    engel = pd.read_csv(shared / "data" / "engel.csv")
    interval = mr.confidence_interval(engel.foodexp, "absolute", X=engel[["income"]])
    assert interval.standard_error == pytest.approx([19.2507, 0.028277], rel=1e-5)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("loss", ["squared", "absolute", "pinball:0.9", "expectile:0.9", "huber:1"])
def test_groups_cover_with_skewed_and_unequal_noise(random, loss, weighted):
    groups, n = 1000, 500
    wide = random.random(groups * n) < (0.75 if weighted else 0.5)  # The weights undo the oversampling.
    y = np.where(wide, 2, 1) * random.exponential(size=groups * n)
    population = stats.expon.ppf((np.arange(10**5) + 0.5) / 10**5)
    truth = mr.fit_constant(np.append(population, 2 * population), loss).value
    weights = np.where(wide, 1, 3) if weighted else None
    interval = mr.confidence_interval(y, loss, by=np.arange(len(y)) // n, weights=weights)
    assert 0.925 <= np.mean((interval.low <= truth) & (truth <= interval.high)) <= 0.98


@pytest.mark.parametrize(("loss", "centre"), [("squared", 1), ("absolute", np.log(2))])
def test_coefficients_cover_with_skewed_and_unequal_noise(random, trials, loss, centre):
    covered = []
    for _ in range(trials(150)):
        x = random.uniform(0, 2, 500)
        interval = mr.confidence_interval((0.5 + x) * (random.exponential(size=500) - centre), loss, X=x)
        covered.append((interval.low <= 0) & (interval.high >= 0))
    assert 0.91 <= np.mean(covered) <= 0.99


@pytest.mark.parametrize("loss", ["squared", "pinball:0.3", "huber:1", "insensitive:0.2", "percentage"])
def test_each_group_gets_the_interval_of_its_own_rows(random, loss):
    y, by, weights = random.lognormal(size=200), random.integers(3, size=200), random.integers(0, 4, 200)
    y[:5] = np.nan
    together = mr.confidence_interval(y, loss, by=by, weights=weights * 1e200, nan_policy="omit")
    for key, low, high in zip(together.names, together.low, together.high, strict=True):
        alone = mr.confidence_interval(y[by == key], loss, weights=weights[by == key], nan_policy="omit")
        assert (low, high) == pytest.approx((alone.low, alone.high))


@pytest.mark.parametrize("loss", ["squared", "absolute", "expectile:0.8"])
@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_intervals_follow_the_units(random, loss, scale):
    x, y = random.normal(size=(2, 100))
    for X in (None, x):
        plain, scaled = (mr.confidence_interval(each, loss, X=X) for each in (y, y * scale))
        assert scaled.high / scale == pytest.approx(plain.high, rel=1e-3)


@pytest.mark.parametrize("loss", ["squared", "absolute", "huber:1", "poisson", "tukey:3"])
def test_groups_of_one_row_or_none_are_unbounded(loss):
    y, by = [1, np.nan, *np.linspace(1, 3, 20)], ["one", "none", *["many"] * 20]
    interval = mr.confidence_interval(y, loss, by=by, nan_policy="omit")
    assert dict(zip(interval.names, is_unbounded(interval), strict=True)) == {
        "many": False,
        "none": True,
        "one": True,
    }


@pytest.mark.parametrize("loss", ["squared", "huber:1", "expectile:0.9", "poisson"])
def test_data_without_spread_give_no_confidence(loss):
    assert mr.confidence_interval([0.1] * 50, loss).note == "no spread to measure"
    assert all(is_unbounded(mr.confidence_interval([0.1] * 50, loss, X=range(50))))


@pytest.mark.parametrize("loss", ["poisson", "gamma"])
@pytest.mark.parametrize("scale", [1, 1e9])
def test_a_perfect_fit_through_a_link_gives_no_confidence(loss, scale):
    X = {"x": [0, 1, 2, 3], "z": [1, 0, 0, 1]}
    assert set(mr.confidence_interval(scale * 2.0 ** np.arange(4), loss, X=X).note) == {
        "no spread to measure"
    }


def test_a_line_through_two_rows_has_too_few():
    assert set(mr.confidence_interval([1, 3], X=[0, 1]).note) == {"too few rows"}


def test_tied_order_statistics_have_no_standard_error():
    interval = mr.confidence_interval([3] * 50 + [4], "absolute")
    assert (interval.low, interval.high, interval.note) == (3, 3, "too many tied values")
    assert np.isnan(interval.standard_error)


@pytest.mark.parametrize("loss", ["squared", "absolute", "huber:1"])
def test_only_the_coefficients_that_the_data_cannot_bound_are_unbounded(random, loss):
    a, b, y = random.normal(size=(3, 200))
    X = {"a": a, "twice": 2 * a, "b": b, "kind": ["common"] * 199 + ["rare"]}
    interval = mr.confidence_interval(y, loss, X=X)
    assert list(interval.note) == ["", "dependent columns", "dependent columns", "", "too few rows"]
    assert all(is_unbounded(mr.confidence_interval([1, 5], loss, X=[0, 1])))
    assert all(is_unbounded(mr.confidence_interval([1], loss, X=[[0, 1]])))


def test_an_extreme_quantile_line_is_unbounded(random):
    x, y = random.normal(size=(2, 100))
    assert all(is_unbounded(mr.confidence_interval(y, "pinball:0.999", X=x)))


def test_a_category_needs_more_rows_for_a_high_quantile_than_for_its_median(random):
    median, high = mr.confidence_interval(
        random.random(500), ["absolute", "pinball:0.9"], X=np.arange(500) < 12
    )
    assert (is_unbounded(median), is_unbounded(high)) == ([False, False], [False, True])


def test_a_quantile_line_through_many_ties_does_not_assume_a_density(random):
    interval = mr.confidence_interval(random.poisson(2.7, 100), "absolute", X=random.integers(2, size=100))
    assert interval.method == "bootstrap"
    assert (interval.high - interval.low >= 1).all()


def test_the_bootstrap_does_not_rescue_a_tied_line_that_lacks_rows(random):
    x = random.integers(2, size=100)
    assert all(is_unbounded(mr.confidence_interval(random.integers(3, size=100), "pinball:0.999", X=x)))
    assert set(mr.confidence_interval(3 * x, "absolute", X=x).note) == {"no spread to measure"}


def test_the_bootstrap_is_seeded_and_sees_a_rival_minimum(random):
    y = np.append(random.normal(size=21), random.normal(20, size=20))
    first, again, other = (mr.confidence_interval(y, "capped:4", seed=seed) for seed in (0, 0, 1))
    assert first.low == again.low != other.low
    assert first.method == "bootstrap"
    assert first.low < 1 < 19 < first.high


@pytest.mark.parametrize("loss", ["zero_one", "max_error", "power:0.5", "sqrt(abs(y-h))"])
def test_irregular_losses_are_refused(loss):
    with pytest.raises(mr.InputError, match="no confidence interval"):
        mr.confidence_interval([1, 2, 4, 8, 9], loss)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"level": 95}, "between 0 and 1"),
        ({"seed": -1}, "seed"),
        ({"X": [1, 2, 3], "by": [1, 1, 2]}, "different models"),
        ({"intercept": False}, "linear model"),
        ({"weights": [1, np.nan, 1]}, "position 1"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(mr.InputError, match=message):
        mr.confidence_interval([1, 2, 3], **arguments)


def test_times_keep_their_type_and_round_outward():
    days = [datetime.date(2025, 1, 1) + datetime.timedelta(day) for day in [0] * 70 + [1] * 30]
    mean, top = mr.confidence_interval(days, ["squared", "pinball:0.999"])
    assert (mean.low, mean.high) == (days[0], days[-1])
    assert (top.low, top.high) == (days[-1], None)
    stamps = pd.Series(pd.date_range("2025-01-01", periods=18, freq="h", tz="Asia/Tokyo"))
    frame = mr.confidence_interval(stamps, "absolute", by=[0, 1] * 9).to_frame()
    assert list(frame.low) == list(stamps[2:4])


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_results_come_in_the_callers_frame_and_pickle(random, make):
    data = make({"y": random.random(40), "w": random.random(40), "low": ["a", "b"] * 20})
    interval = mr.confidence_interval(data["y"], by=data["low"], weights=data["w"])
    copy = pickle.loads(pickle.dumps(interval))
    assert type(copy.to_frame()) is type(data)
    assert np.array_equal(copy.to_frame()["low"], interval.low)
    assert not copy.low.flags.writeable
    assert "sandwich" in repr(copy)


def test_a_slopes_interval_reaches_further_towards_a_long_tail(random):
    x = np.arange(500) < 50
    y = np.where(x, stats.lognorm.ppf((np.arange(500) % 50 + 0.5) / 50, 1), random.normal(size=500) / 10)
    up, down = (mr.confidence_interval(each, X=x) for each in (y, -y))
    assert up.high[1] - up.estimate[1] > up.estimate[1] - up.low[1]
    assert (down.low, down.high) == (pytest.approx(-up.high), pytest.approx(-up.low))


def test_the_ends_for_a_rate_or_a_chance_are_possible_values():
    rare = np.arange(500) == 0
    assert mr.confidence_interval(rare, "poisson").low == mr.confidence_interval(rare, "log_loss").low == 0
    assert mr.confidence_interval(~rare, "log_loss").high == 1
    assert mr.confidence_interval(rare * 5, "poisson").high == mr.confidence_interval(rare * 5).high


def test_a_line_that_costs_nothing_over_a_wide_range_gives_no_confidence(random):
    x, y = random.normal(size=(2, 50))
    assert set(mr.confidence_interval(y, "insensitive:100", X=x).note) == {"no spread to measure"}
