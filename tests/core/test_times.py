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
        (np.array([1], dtype="m8[M]"), "absolute", "no fixed length"),
    ],
)
def test_bad_times_are_explained(y, loss, words):
    with pytest.raises(mr.InputError, match=words):
        mr.fit_constant(y, loss)
