import datetime as dt
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from exact import LOSSES

import minrisk as mr
from minrisk._data import labels
from minrisk._solvers.piecewise import groups

OTHER_LOSSES = ["zero_one", "max_error", "poisson", "power:1.5", "capped:3", "(y-h)^2/y"]


@pytest.mark.parametrize("loss", [*LOSSES, *OTHER_LOSSES])
@pytest.mark.parametrize("weighted", [False, True])
def test_each_group_is_its_own_constant_fit(loss, weighted, random, monkeypatch):
    monkeypatch.setattr(groups, "_LARGE", 64)
    by = np.append(random.integers(1, 30, 200), np.zeros(100, dtype=int))
    y, weights = random.integers(1, 20, 300) / 2, random.integers(1, 4, 300) / 10 if weighted else None
    fit = mr.fit_groups(y, by, loss, weights=weights)
    assert list(fit) == sorted(set(by))
    for key, group in fit.items():
        alone = mr.fit_constant(y[by == key], loss, weights=weights[by == key] if weighted else None)
        np.testing.assert_allclose(group.minimizers, alone.minimizers, rtol=1e-12)
        assert (group.risk, group.n) == (pytest.approx(alone.risk, abs=1e-13), alone.n)
    assert fit.risk == pytest.approx(mr.mean_loss(y, fit.predict(by), loss, weights=weights))


@pytest.mark.parametrize("count", [3, 5000, 200_000])
def test_many_rows_against_pandas(count, random):
    frame = pd.DataFrame({"key": random.integers(-5, count, 400_000), "y": 1e9 + random.normal(size=400_000)})
    mean, median = (fit.to_frame() for fit in mr.fit_groups(frame.y, frame.key, ["squared", "absolute"]))
    expected = (frame.y - 1e9).groupby(frame.key)
    assert median.key.tolist() == sorted(set(frame.key))
    np.testing.assert_allclose(median.value - 1e9, expected.median(), atol=2e-7)
    np.testing.assert_allclose(mean.value - 1e9, expected.mean(), atol=2e-7)
    np.testing.assert_allclose(mean.risk, expected.var(ddof=0), rtol=1e-12, atol=1e-14)


@pytest.mark.parametrize("first", [0.0, 1e12, 1e200])
def test_group_means_whatever_the_first_row(first, random):
    y, by, weights = random.normal(size=100_000), random.integers(0, 3, 100_000), random.random(100_000)
    y[0], weights[0] = first, 1e-20
    for key, group in mr.fit_groups(y, by, weights=weights).items():
        alone = mr.fit_constant(y[by == key], weights=weights[by == key])
        assert (group.value, group.risk) == pytest.approx((alone.value, alone.risk), rel=1e-12)


TEXT = ["NA", "b", None, "NA", "b"]
DAYS = [dt.date(2024, 1, 1), dt.date(2025, 1, 1), None, dt.date(2024, 1, 1), dt.date(2025, 1, 1)]
BIG = [-(2**62), 2**62 + 1, None, -(2**62), 2**62 + 1]


@pytest.mark.parametrize(
    ("by", "keys"),
    [
        (TEXT, TEXT),
        (np.ma.masked_equal(["NA", "b", "?", "NA", "b"], "?"), TEXT),
        (pd.Series(TEXT), TEXT),
        (pd.Series(TEXT, dtype=object), TEXT),
        (pd.Series(TEXT, dtype="string[python]"), TEXT),
        (pd.Categorical(TEXT, categories=["unused", "NA", "b"]), TEXT),
        (pl.Series(TEXT), TEXT),
        (pl.Series(TEXT, dtype=pl.Categorical), TEXT),
        (pl.Series(TEXT, dtype=pl.Enum(["NA", "unused", "b"])), TEXT),
        (pa.array(TEXT), TEXT),
        (pa.chunked_array([TEXT[:2], TEXT[2:]]).dictionary_encode(), TEXT),
        (np.array([-0.0, 2.5, np.nan, 0.0, 2.5]), [0, 2.5]),
        ([False, True, None, False, True], [False, True]),
        (pl.Series([False, True, None, False, True]), [False, True]),
        (BIG, BIG),
        ([2**64 - 2, 2**64 - 1, np.nan, 2**64 - 2, 2**64 - 1], [2**64 - 2, 2**64 - 1]),
        (pl.Series(BIG), BIG),
        (pa.array(BIG), BIG),
        (pd.array(BIG, dtype="Int64"), BIG),
        (DAYS, DAYS),
        (pl.Series(DAYS), DAYS),
        (np.array(DAYS, dtype="M8[ns]"), DAYS),
        (pd.Series(pd.to_datetime(DAYS, utc=True)), list(pd.to_datetime(DAYS, utc=True))),
    ],
)
@pytest.mark.parametrize("hashed", [False, True])
def test_every_kind_of_key(by, keys, hashed, monkeypatch):
    monkeypatch.setattr(labels, "_FEW", 0 if hashed else 100)
    fit = mr.fit_groups([1, 10, 7, 3, 30], by)
    assert [fit[keys[0]].value, fit[keys[1]].value, fit[None].value] == [2, 20, 7]
    assert [fit[key].value for key in fit] == [2, 20, 7]
    assert fit.predict(by).tolist() == [2, 20, 7, 2, 20]
    assert len(fit.to_frame()) == 3
    assert "(missing)" in str(fit)


@pytest.mark.parametrize(
    "make", [lambda k: k * 10**12, lambda k: k / 7, lambda k: k.astype(str), np.int8, np.uint64]
)
def test_hashed_keys(make, random, monkeypatch):
    monkeypatch.setattr(labels, "_FEW", 0)
    by = make(random.integers(0, 5000, 150_000))
    keys, counts = np.unique(by, return_counts=True)
    frame = mr.fit_groups(np.ones(len(by)), by).to_frame()
    assert (frame.group.tolist(), frame.n.tolist()) == (keys.tolist(), counts.tolist())


@pytest.mark.parametrize("make", [pl.Series, pd.Series, lambda k: pa.chunked_array([k[:9], k[9:]])])
def test_hashed_text_of_every_length(make, random, monkeypatch):
    monkeypatch.setattr(labels, "_FEW", 0)
    words = [None, *("".join(random.choice(list("ab\0é"), size)) for size in random.integers(0, 20, 9000))]
    by = [words[pick] for pick in random.integers(0, len(words), 150_000)]
    coded = labels.factorize(make(by), "by")
    assert coded.labels.tolist() == sorted(set(by) - {None})
    assert coded.decoded().tolist() == by


COLUMNS = {"store": ["a", "a", "b", None, "a"], "n": [2, 1, 2, 2, 2]}


@pytest.mark.parametrize(
    "by",
    [
        COLUMNS,
        pd.DataFrame(COLUMNS),
        pl.DataFrame(COLUMNS),
        pa.table(COLUMNS),
        list(COLUMNS.values()),
        list(zip(*COLUMNS.values(), strict=True)),
        [list(row) for row in zip(*COLUMNS.values(), strict=True)],
    ],
)
def test_several_keys(by):
    fit = mr.fit_groups([1, 2, 3, 4, 5], by)
    assert {key: group.value for key, group in fit.items()} == {
        ("a", 1): 2,
        ("a", 2): 3,
        ("b", 2): 3,
        (None, 2): 4,
    }
    assert fit.predict(by).tolist() == [3, 2, 3, 4, 3]
    expected = type(by) if isinstance(by, pl.DataFrame | pa.Table) else pd.DataFrame
    assert isinstance(fit.to_frame(), expected)


def test_predict_matches_key_columns_by_name():
    fit = mr.fit_groups([1, 2, 3, 4, 5], COLUMNS)
    assert fit.predict(pd.DataFrame({"other": [0], "n": [1], "store": ["a"]})).tolist() == [2]
    assert list(fit.to_frame()) == [
        "store",
        "n_key",
        "value",
        "low",
        "high",
        "risk",
        "n",
        "n_missing",
        "pooled",
    ]
    with pytest.raises(mr.InputError, match=r"position 1 is \('z', 1\)"):
        fit.predict([("a", 1), ("z", 1)])
    assert fit.predict([("a", 1), ("z", 1)], unseen="overall").tolist() == [2, 3]


def test_small_and_empty_groups_take_the_overall_constant():
    y, by = [1, 2, 3, 10, None, 50], list("aaabcd")
    fit = mr.fit_groups(y, by, weights=[1, 1, 1, 1, 1, 0], min_rows=2, nan_policy="omit")
    frame = fit.to_frame()
    assert frame.value.tolist() == [2, 4, 4, 4]
    assert frame.pooled.tolist() == [False, True, True, True]
    assert (frame.n.tolist(), frame.n_missing.tolist()) == ([3, 1, 0, 0], [0, 0, 1, 0])
    assert (fit["b"].risk, fit["b"].guarantee, fit["b"].gap) == (36, "global", 36)
    assert (fit.risk, fit.gap, fit.n, fit.n_missing) == (9.5, 9, 4, 1)
    assert pickle.loads(pickle.dumps(fit)) == fit


def test_extreme_groups_do_not_sink_the_others():
    fit = mr.fit_groups(
        [1e308, 1.6e308, 1, 3, 5, 9], list("aabbcc"), weights=[1, 1, 1e-320, 1e-320, 1e308, 1e308]
    )
    assert [group.value for group in fit.values()] == pytest.approx([1.3e308, 2, 7])
    assert [group.risk for group in fit.values()] == [np.inf, 1, 4]


def test_labels_by_group():
    fit = mr.fit_groups(["x", "y", "y", "z", "x", None], [1, 1, 1, 2, 2, 3], "zero_one", nan_policy="omit")
    assert fit[2].minimizers == (("x", "x"), ("z", "z"))
    assert fit.predict([1, 2, 3]).tolist() == ["y", "x", "x"]


@pytest.mark.parametrize(
    ("by", "options", "words"),
    [
        ([1, 2], {}, "by has 2 rows but y has 3"),
        ({"a": [1, 2, 3], "b": [1]}, {}, "equally many"),
        ({}, {}, "no columns"),
        ("day", {}, "list or a column"),
        ([{}, {}, {}], {}, "must"),
        ([1, 2, 3], {"min_rows": 0}, "min_rows"),
    ],
)
def test_bad_keys_are_explained(by, options, words):
    with pytest.raises(mr.InputError, match=words):
        mr.fit_groups([1, 2, 3], by, **options)


@pytest.mark.parametrize(
    "keys",
    [
        pd.Series(["2024-02", None, "2024-01", "2024-02"], dtype="period[M]"),
        pd.Series(pd.to_datetime(["2024-02-01", None, "2024-01-01", "2024-02-01"])).astype("date32[pyarrow]"),
    ],
)
def test_keys_that_pandas_codes_itself(keys):
    fit = mr.fit_groups([1, 2, 4, 8], keys)
    assert [(key, group.value) for key, group in fit.items()] == [(keys[2], 4), (keys[0], 4.5), (None, 2)]


def test_by_is_not_the_name_of_a_column():
    with pytest.raises(mr.InputError, match=r"by must be .* such as frame.*'day'"):
        mr.fit_groups([1, 2], "day")
