import datetime as dt
import zoneinfo
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import minrisk as mr

MOMENTS = [dt.datetime(2024, 3, 1, 8), None, dt.datetime(2024, 3, 1, 9), dt.datetime(2024, 3, 1, 13)]
ZONED = [moment and moment.replace(tzinfo=zoneinfo.ZoneInfo("Europe/Berlin")) for moment in MOMENTS]
SPANS = [moment and moment - dt.datetime(2024, 3, 1) for moment in MOMENTS]
KINDS = [
    list,
    pd.Series,
    pl.Series,
    pa.array,
    lambda y: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(y))),
]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("y", [MOMENTS, ZONED, SPANS])
def test_times_keep_their_type(kind, y):
    mean, median, huber = mr.fit_constant(kind(y), ["squared", "absolute", "huber:1800"], nan_policy="omit")
    assert mean.value == y[2] + dt.timedelta(hours=1)
    assert median.minimizers == ((y[2], y[2]),)
    assert huber.value == y[2]
    assert isinstance(median.value, type(y[0]))
    assert getattr(median.value, "hour", 9) == 9
    assert (median.risk, median.n, median.n_missing) == (6000, 3, 1)
    assert "9:00" in str(median)
    assert mr.risk(kind(y), "absolute", at=median.value, nan_policy="omit") == 6000
    assert mr.mean_loss(kind(y), [y[2]] * 4, "absolute", nan_policy="omit") == 6000
    groups = mr.fit_groups(kind(y), list("abbc"), "absolute", nan_policy="omit")
    assert groups["c"].value == y[3]
    assert pd.Series(groups.predict(["a", "new"], unseen="overall")).tolist() == [y[0], y[2]]
    assert len(groups.to_frame()) == 3


@pytest.mark.parametrize("dtype", ["M8[ns]", "m8[ns]", "M8[us]"])
@pytest.mark.parametrize("reach", [10, 10**15, 10**17, 2**63 - 2])
def test_every_tick_counts(dtype, reach, random):
    def ticks(moment):
        return int(moment.view(np.int64))

    for _ in range(10):
        y = np.sort(random.integers(-reach, reach, 6))
        y[1] = y[2] - 1
        y.sort()
        median, mean, midrange = mr.fit_constant(y.view(dtype), ["absolute", "squared", "max_error"])
        assert tuple(map(ticks, median.minimizers[0])) == (y[2], y[3])
        assert abs(2 * ticks(median.value) - int(y[2]) - int(y[3])) <= 1
        assert abs(2 * ticks(midrange.value) - int(y[0]) - int(y[5])) <= 1
        if reach < 2**53 or np.finfo(np.longdouble).nmant > 60:
            assert abs(ticks(mean.value) - Fraction(sum(y.tolist()), 6)) <= 0.5 + reach / 2**63
        groups = mr.fit_groups(y.view(dtype), [0, 0, 0, 1, 1, 2], "absolute")
        assert [tuple(map(ticks, group.minimizers[0])) for group in groups.values()] == [
            (y[1], y[1]),
            (y[3], y[4]),
            (y[5], y[5]),
        ]


def test_dates_round_to_the_nearest_day():
    days = [dt.date(2024, 1, 1), dt.date(2024, 1, 1), dt.date(2024, 1, 3)]
    assert mr.fit_constant(days).value == dt.date(2024, 1, 2)
    assert mr.fit_constant(days, "zero_one").value == dt.date(2024, 1, 1)
    assert mr.fit_constant(days, "max(y-h,0)").minimizers == ((dt.date(2024, 1, 3), None),)


@pytest.mark.parametrize(
    ("y", "loss", "words"),
    [
        (MOMENTS, "absolute", "position 1 .* missing"),
        (MOMENTS[2:], "poisson", "y - h alone"),
        ([MOMENTS[0], ZONED[0]], "absolute", "one kind of time"),
        ([MOMENTS[0], 5], "absolute", "one kind of time"),
        ([dt.timedelta(0), dt.timedelta.max], "absolute", "position 1 .* 292,000 years"),
        ([dt.datetime(2500, 1, 1), pd.Timestamp(1)], "absolute", "position 0 .* nanoseconds"),
        (np.array([1], dtype="m8[M]"), "absolute", "no fixed length"),
    ],
)
def test_bad_times_are_explained(y, loss, words):
    with pytest.raises(mr.InputError, match=words):
        mr.fit_constant(y, loss)


@pytest.mark.parametrize("dtype", ["M8[ns]", "m8[ns]", "m8[s]"])
def test_the_first_and_last_ticks_do_not_wrap_round(dtype):
    y = np.array([1 - 2**63, 2**63 - 1]).view(dtype)
    for loss in ("absolute", "insensitive:1e20"):
        fit = mr.fit_constant(y, loss)
        assert fit.minimizers == ((y[0], y[1]),)
        assert fit.value.view(np.int64) == 0
    assert mr.fit_groups(y, ["a", "b"], "absolute")["a"].value == y[0]


def test_an_end_beyond_pythons_years_is_still_a_date():
    fit = mr.fit_constant([dt.date.max], "insensitive:86400")
    assert fit.minimizers == ((dt.date(9999, 12, 30), np.datetime64("10000-01-01")),)


@pytest.mark.parametrize("kind", KINDS)
def test_keys_and_modes_keep_their_zone(kind):
    # The clocks go back between the first two, which both read 02:30.
    berlin = zoneinfo.ZoneInfo("Europe/Berlin")
    utc = [dt.datetime(2024, 10, 27, hour, 30, tzinfo=dt.UTC) for hour in (0, 1, 1)]
    by = kind([pd.Timestamp(moment).tz_convert(berlin) for moment in utc])
    fit = mr.fit_groups([1, 2, 4], by)
    assert [key.isoformat()[11:] for key in fit] == ["02:30:00+02:00", "02:30:00+01:00"]
    assert fit.predict(by).tolist() == fit.predict(utc).tolist() == [1, 3, 3]
    assert "Berlin" in str(pa.table(fit.to_frame())["group"].type)
    assert mr.fit_constant(by, "zero_one").value.isoformat() == "2024-10-27T02:30:00+01:00"


def test_modes_of_groups_are_a_column_of_times():
    y = pl.Series(np.array([5, 5, 6, 7], "M8[ns]"))
    assert mr.fit_groups(y, list("aaab"), "zero_one").to_frame()["value"].to_physical().to_list() == [5, 7]
