"""Streamed files give the answers and errors of files read whole, in bounded memory."""

import errno
import io
import os
import tempfile
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scale.alike import assert_alike, assert_same_json

import minrisk as mr
from minrisk._data.files import room, streaming


@pytest.fixture(scope="module", params=["parquet", "csv"])
def path(request, sales, tmp_path_factory):
    path = tmp_path_factory.mktemp("scan") / f"sales.{request.param}"
    if request.param == "csv":
        sales.to_csv(path, index=False)
    else:
        sales.to_parquet(path, row_group_size=7000)
    return path


def save(path, y, rows=10_000):
    pd.DataFrame({"y": y}).to_parquet(path, row_group_size=rows, use_dictionary=False)
    return path


@pytest.mark.parametrize("large", [False, True])
def test_fits(path, sales, large, request):
    if large:
        request.getfixturevalue("streamed")
    file = mr.scan(path)
    for fit in (
        lambda d: mr.fit_constant(d["y"], ["squared", "pinball:0.99", "max_error"]),
        lambda d: mr.fit_constant(d["gappy"], "absolute", weights=d["w"], nan_policy="omit"),
        lambda d: mr.fit_constant(d["y"], "huber:1", weights=sales.w),
        lambda d: mr.fit_constant(d["shop"], "zero_one"),
        lambda d: mr.fit_linear(d["x"], d["y"], "absolute"),
        lambda d: mr.fit_linear(d[["x", "shop", "till"]], d["y"], categorical=["till"]),
    ):
        assert_alike(fit(file), fit(sales))
    assert mr.fit_constant(file["when"], "absolute").minimizers == (
        tuple(np.sort(sales.when.to_numpy())[59_999:60_001]),
    )
    assert mr.risk(file["y"], at=0) == pytest.approx((sales.y**2).mean())
    assert mr.mean_loss(file["y"], file["x"], "absolute") == pytest.approx((sales.y - sales.x).abs().mean())


def test_a_small_file_serves_every_call_and_is_read_once(path, sales, passes):
    file = mr.scan(path)
    assert_alike(mr.fit_groups(file["y"], file["shop"]), mr.fit_groups(sales.y, sales.shop))
    assert mr.confidence_interval(file["y"]).low == pytest.approx(mr.confidence_interval(sales.y).low)
    assert mr.fit_constant(file["till"], "capped:2").risk == mr.fit_constant(sales.till, "capped:2").risk
    assert not passes


def test_what_needs_memory_says_so(path, streamed, passes):
    file = mr.scan(path)
    for call in mr.explain, mr.compare, mr.confidence_interval, np.asarray:
        with pytest.raises(mr.InputError, match="needs it in memory"):
            call(file["y"])
    with pytest.raises(mr.InputError, match="needs every row in memory"):
        mr.fit_constant(file["y"], ["absolute", "welsch:1"])
    with pytest.raises(mr.InputError, match="groups need their rows in memory"):
        mr.fit_groups(file["y"], file["shop"])
    assert not passes


@pytest.mark.parametrize(
    "words",
    [
        ["fit", "-y", "gappy", "-w", "w"],
        ["fit", "-y", "y", "-x", "x", "-x", "shop", "-l", "squared"],
        ["fit", "-y", "when", "-l", "absolute"],
        ["fit", "-y", "y", "--by", "shop"],
        ["risk", "-y", "shop", "-l", "zero_one", "--at", "east"],
    ],
)
def test_the_command_line_streams_by_itself(path, command, request, passes, words):
    run = partial(command, *words, path, path)
    whole = run()
    request.getfixturevalue("streamed")
    assert_same_json(run(), whole)
    assert bool(passes) != ("--by" in words)


def test_the_command_line_refuses_what_cannot_fit(path, command, streamed, monkeypatch):
    monkeypatch.setattr(room, "_memory", lambda: 1000)
    for words in ["--interval"], ["--by", "shop"], ["-l", "tukey:1"]:
        status, message = command("fit", path, "-y", "y", *words)
        assert (status, "needs all the data in memory" in message) == (2, True)


def test_a_bad_row_is_placed_as_in_a_whole_file(path, command, request):
    run = partial(command, "fit", path, "-y", "y", "-w", "x")
    whole = run()
    request.getfixturevalue("streamed")
    assert run() == whole
    assert "cannot be negative" in whole[1]


@pytest.mark.parametrize(("order", "expected"), [("shuffled", 1), ("sorted", 2)])
def test_a_median_takes_little_memory_and_one_pass_unless_sorted(tmp_path, streamed, passes, order, expected):
    y = np.random.default_rng(2).lognormal(size=4_000_001)
    file = mr.scan(save(tmp_path / "y.parquet", np.sort(y) if order == "sorted" else y, 20_000))
    mr.fit_constant(y[:500_000], "absolute")  # Loads the kernels.
    tracemalloc.start()
    fit = mr.fit_constant(file["y"], "absolute")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (fit.value, len(passes)) == (np.median(y), expected)
    assert peak < y.nbytes / 2


def test_a_huge_row_group_is_not_decoded_whole(tmp_path, streamed, monkeypatch):
    monkeypatch.setattr(streaming, "MOST_GROUP_ROWS", 1000)
    monkeypatch.delattr(streaming.parquet.RowGroup, "load")
    file = mr.scan(save(tmp_path / "y.parquet", np.arange(50_001)))
    assert mr.fit_constant(file["y"], "absolute").value == 25_000


def test_a_file_that_changes_between_passes_is_an_error(tmp_path, streamed, monkeypatch):
    path = save(tmp_path / "y.parquet", np.arange(50_000.0))
    fold = mr._data.parts.Parts.fold_numbered

    def fold_and_rewrite(*args):
        result = fold(*args)
        save(path, np.arange(50_000.0)[::-1])
        return result

    monkeypatch.setattr(mr._data.parts.Parts, "fold_numbered", fold_and_rewrite)
    with pytest.raises(mr.InputError, match="changed while it was being read"):
        mr.fit_constant(mr.scan(path)["y"], "absolute")


def test_standard_input(streamed, command, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"k,y\na,1\nb,\nc,5\nd,9\n")))
    (fit,) = command("fit", "-", "-y", "y", "-l", "absolute")["fits"]
    assert (fit["value"], fit["n_missing"]) == (5, 1)


def test_a_full_disk(tmp_path, streamed, monkeypatch):
    class Full(io.BytesIO):
        def write(self, data):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (tmp_path / "y.csv").write_text("k,y\na,1\n")
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda prefix: Full())
    with pytest.raises(mr.InputError, match=r"No space left on device.*TMPDIR"):
        mr.fit_constant(mr.scan(tmp_path / "y.csv")["y"])


def test_options_and_notes(tmp_path):
    (path := tmp_path / "y.csv").write_text("Report\n\nk;y\na;1,500\nb;-\nc;2,500\n")
    file = mr.scan(path, decimal=",", missing="-")
    assert mr.fit_constant(file["Y"], nan_policy="omit").value == 2
    assert (list(file), "Left out row 1" in file.notes[0]) == (["k", "y"], True)
    for options, message in (
        ({"decimals": ","}, "Did you mean 'decimal'"),
        ({"decimal": 1}, "decimal must be"),
    ):
        with pytest.raises(mr.InputError, match=message):
            mr.scan(path, **options)
