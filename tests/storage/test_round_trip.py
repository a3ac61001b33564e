import datetime as dt
import enum
import json
import pickle
import uuid
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import minrisk as mr
from minrisk.losses._base import CATALOGUE

PICKS = [0, 1, 1, 2, 0, 2, 2, 1, 1]
Y = [0.1, 0.25, 0.7, 0.3, 0.35, 0.9, 1 / 3, 0.45, 0.6]
BY = list("aaabbbbcd")
PARIS = ZoneInfo("Europe/Paris")
STAMPS = pd.Series(pd.to_datetime(["2025-03-30 00:30", "2025-10-26 00:30", "2025-10-26 01:30"]))
Colour = enum.StrEnum("Colour", "red green blue")

TIMES = {
    "dates": [dt.date(2025, 3, day) for day in (1, 2, 9)],
    "datetimes": [dt.datetime(year, 3, 1, 8, 0, 0, 5) for year in (1901, 2025, 2400)],
    "zoned": [dt.datetime(2025, month, 1, 8, tzinfo=PARIS) for month in (1, 6, 7)],
    "offset": [dt.datetime(2025, 1, d, tzinfo=dt.timezone(-dt.timedelta(hours=3.5))) for d in (1, 2, 5)],
    "timedeltas": [dt.timedelta(seconds=seconds) for seconds in (-1.5, 0, 90_000)],
    "nanoseconds": np.array([1, 1_700_000_000_000_000_001, 1_700_000_000_000_000_008], "M8[ns]"),
    "minutes": np.array([61, 72, 90], "m8[m]"),
    "months": np.array(["2025-01", "2025-02", "2026-01"], "M8[M]"),
    "pandas": STAMPS,
    "pandas zoned": STAMPS.dt.tz_localize("UTC").dt.tz_convert("Europe/Paris").dt.as_unit("ns"),
    "pandas utc": STAMPS.dt.tz_localize("UTC"),
    "pandas durations": STAMPS - STAMPS[0],
    "polars zoned": pl.Series([dt.datetime(2025, month, 1, tzinfo=PARIS) for month in (1, 6, 7)]),
    "arrow dates": pa.array([dt.date(2025, 3, day) for day in (1, 2, 9)]),
}
LABELS = {
    "text": ["", 'a"[{\\', "é\udc80\n"],
    "lookalikes": ["inf", "1", "2025-01-01"],
    "integers": [-1, 2**53 + 1, 2**53],
    "huge": np.array([0, 2**64 - 1, 2**64 - 2], np.uint64),
    "floats": np.array([0.1, 1e-30, 2.5], np.float32),
    "booleans": [True, False, True],
    "mixed": [1, "1", 2.5],
    "decimals": [Decimal("1.10"), Decimal("-2"), Decimal("1E+30")],
    "bytes": [b"\xff", b"a", b""],
    "uuids": [uuid.UUID(int=number) for number in range(3)],
    "clock times": [dt.time(8), dt.time(9, 30), dt.time(0, 0, 0, 1)],
    "categorical": pd.Categorical(["z", "m", "a"], ["z", "m", "a"]),
    "polars text": pl.Series(["x", "y", "z"]),
}


def picked(values):
    if isinstance(values, list):
        return [values[pick] for pick in PICKS]
    return values.gather(PICKS) if isinstance(values, pl.Series) else values.take(PICKS)


def assert_identical(ours, theirs):
    assert list(map(repr, ours.tolist())) == list(map(repr, theirs.tolist())) or (
        ours.dtype == object and [(type(v), v) for v in ours] == [(type(v), v) for v in theirs]
    )
    assert ours.dtype == theirs.dtype or "O" in (ours.dtype.kind, theirs.dtype.kind) or ours.dtype.kind == "i"


def assert_same_groups(loaded, fit, by):
    assert list(loaded.items()) == list(fit.items())
    assert (loaded.overall, loaded.risk, loaded.gap) == (fit.overall, fit.risk, fit.gap)
    assert repr(loaded) == repr(fit)
    assert_identical(loaded.predict(by), fit.predict(by))


@pytest.mark.parametrize(
    "loss", [*(kind.example or kind.name for kind in CATALOGUE), "pinball:2/3", "(y-h)^2/y"]
)
def test_every_loss(again, loss):
    assert again(fit := mr.fit_constant(Y, loss)) == fit
    assert_same_groups(again(fit := mr.fit_groups(Y, BY, loss, min_rows=2)), fit, BY)


@pytest.mark.parametrize("loss", ["squared", "absolute", "zero_one", "max(y - h, 0)"])
@pytest.mark.parametrize("kind", TIMES)
def test_times_keep_their_type(again, kind, loss):
    y = picked(TIMES[kind])
    loaded = again(fit := mr.fit_constant(y, loss))
    assert loaded == fit
    assert type(loaded.value) is type(fit.value)
    assert_identical(loaded.predict(2), fit.predict(2))
    assert_same_groups(again(fit := mr.fit_groups(y, BY, loss, min_rows=2)), fit, BY)


@pytest.mark.parametrize("kind", LABELS)
def test_labels(again, kind):
    y = picked(LABELS[kind])
    loaded = again(fit := mr.fit_constant(y, "zero_one"))
    assert (loaded, type(loaded.value)) == (fit, type(fit.value))
    assert_same_groups(again(fit := mr.fit_groups(y, BY, "zero_one", min_rows=2)), fit, BY)


@pytest.mark.parametrize("kind", TIMES | LABELS)
def test_keys_and_levels(again, kind):
    keys = picked((TIMES | LABELS)[kind])
    assert_same_groups(again(fit := mr.fit_groups(Y, keys, "absolute")), fit, keys)
    by = {"key": keys, "other": [None, 1, 1, 2, None, 1, 2, 2, 1]}
    assert_same_groups(again(fit := mr.fit_groups(Y, by)), fit, by)
    if kind != "mixed":  # Its 1 and "1" would give two coefficients one name.
        line = mr.fit_linear({"key": keys}, Y, categorical="key")
        assert again(line) == line


@pytest.mark.parametrize("keys", [[None] * 9, [np.inf, -np.inf, np.nan] * 3, list(Colour) * 3])
def test_odd_keys(again, keys):
    assert_same_groups(again(fit := mr.fit_groups(Y, keys)), fit, keys)


def test_infinite_ends_and_risks_are_strict_json(again, tmp_path):
    for y, loss in ([1, 5], "max(y - h, 0)"), ([1, 5], "max(h - y, 0)"), ([-1e200, 1e200], "squared"):
        assert again(fit := mr.fit_constant(y, loss)) == fit
        assert "inf'" in str(json.loads((tmp_path / "first.json").read_text(), parse_constant=pytest.fail))


def test_groups_with_no_rows(again):
    fit = mr.fit_groups([1, 2, None, 4], list("aabc"), weights=[1, 1, 1, 0], nan_policy="omit")
    assert_same_groups(loaded := again(fit), fit, list("cba"))
    assert loaded.to_frame().equals(fit.to_frame())
    assert again(fit["b"]) == fit["b"]
    assert_same_groups(again(fit := mr.fit_groups(Y, BY, min_rows=99)), fit, BY)
    assert_same_groups(pickle.loads(pickle.dumps(again(fit))), fit, BY)


@pytest.mark.parametrize("intercept", [True, False])
def test_linear_predictions_bit_for_bit(again, random, intercept):
    X = pl.DataFrame({"far": 1e9 + random.normal(size=60), "day": random.choice(list("abc"), 60)})
    fits = mr.fit_linear(
        X, random.uniform(size=60), ["squared", "pinball:0.3", "log_loss"], intercept=intercept
    )
    for loaded, fit in zip(again(fits), fits, strict=True):
        assert loaded == fit
        assert loaded.predict(X.select("day", "far")).tobytes() == fit.predict(X).tobytes()
        assert loaded.to_frame().equals(fit.to_frame())


def test_a_list_of_one_stays_a_list(again):
    assert again([fit := mr.fit_constant(Y)]) == [fit]


def test_a_function_is_saved_by_name_only(again):
    def cubic(y, h):
        return abs(y - h) ** 3

    loaded = again(fit := mr.fit_constant(Y, cubic))
    assert (str(loaded.loss), loaded.value, repr(loaded)) == ("cubic", fit.value, repr(fit))
    with pytest.raises(mr.InputError, match="saved by name only"):
        mr.fit_constant(Y, loaded.loss)


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (lambda: mr.fit_groups(Y, pd.cut(pd.Series(Y), 2)), r"type Interval.*astype\(str\)"),
        (lambda: mr.fit_groups([1, 2], ["a", dt.date(2025, 1, 1)]), "type date and str"),
        (list, "from 1 to"),
        (lambda: "model.json", "takes a fit"),
    ],
)
def test_a_refusal_leaves_the_old_file(tmp_path, fit, message):
    (path := tmp_path / "model.json").write_text("old")
    with pytest.raises(mr.InputError, match=message):
        mr.save(fit(), path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_many_groups_are_compact(again, random, tmp_path):
    keys = np.arange(20_000).repeat(2)
    fit = mr.fit_groups(random.normal(size=len(keys)), keys)
    assert again(fit).predict(keys).tobytes() == fit.predict(keys).tobytes()
    assert (tmp_path / "first.json").stat().st_size < 55 * len(fit)
