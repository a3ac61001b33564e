"""A real cluster of worker processes, on loopback."""

import logging
import os
from functools import partial

import dask.array as da
import dask.dataframe as dd
import distributed
import numpy as np
import pytest
from scale.alike import assert_alike, assert_same_json

import minrisk as mr

pytestmark = pytest.mark.xdist_group("cluster")


@pytest.fixture(scope="module")
def address():
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,
    ) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def client(address):
    with distributed.Client(address) as client:
        yield client


def test_fits(client, sales):
    frame = dd.from_pandas(sales, npartitions=5).persist()
    for fit in (
        lambda d: mr.fit_constant(d.y, ["pinball:0.99", "(y-h)^2 / y"], weights=d.w),
        lambda d: mr.fit_groups(d.y, d.shop, "absolute"),
        lambda d: mr.fit_linear(d[["x", "shop"]], d.y, "absolute"),
    ):
        assert_alike(fit(frame), fit(sales))


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_the_command_line(address, sales, command, tmp_path, suffix):
    getattr(sales.iloc[::3].drop(columns="when"), f"to_{suffix}")(path := tmp_path / f"sales.{suffix}")
    for name, *words in (
        ["fit"],
        ["fit", "--by", "shop"],
        ["fit", "-x", "x", "-x", "shop"],
        ["risk", "--at", 3],
    ):
        run = partial(command, name, path, "-y", "gappy", *words)
        assert_same_json(run("--scheduler", address), run())
    status, message = command("fit", path, "-y", "y", "--interval", "--scheduler", address)
    assert (status, "--interval needs all the data" in message) == (2, True)


def test_a_worker_that_dies_in_the_second_pass_leaves_the_answer_right(client, tmp_path):
    def dying(block, block_id):
        if block_id == (5,):
            with (tmp_path / "visits").open("a") as visits:
                visits.write("x")
            if (tmp_path / "visits").read_text() == "xx":
                os._exit(1)
        return block

    y, before = np.random.default_rng(1).lognormal(size=400_001), set(client.nthreads())
    fit = mr.fit_constant(da.from_array(y, chunks=40_000).map_blocks(dying, meta=y[:0]), "absolute")
    assert (fit.value, fit.n) == (np.median(y), len(y))
    assert before - set(client.nthreads())
