"""Exact quantiles of a Parquet file larger than the memory they use, and of rows held by a Dask cluster."""

import tempfile
from functools import partial
from itertools import count
from pathlib import Path

import dask.dataframe as dd
import distributed
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from files import MINRISK, process
from harness import Job

import minrisk

FILE_ROWS, CLUSTER_ROWS, PARTITIONS = 15 * 10**7, 10**8, 16
MOST_MEGABYTES = 600

DUCKDB = """
import sys, duckdb
duckdb.execute("SET enable_progress_bar = false")
print(duckdb.sql(f"SELECT median(y) FROM '{sys.argv[1]}'").fetchall()[0][0])
"""
POLARS = """
import sys, polars
print(polars.scan_parquet(sys.argv[1]).select(polars.col("y").median()).collect().item())
"""
# Linux's own count for this process. getrusage would also count the one that started it.
PEAK = """
import contextlib, io, re
from minrisk._cli import main
with contextlib.redirect_stdout(io.StringIO()):
    assert not main()
print(int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024 // 10**6)
"""


def write(path, rows):
    rng = np.random.default_rng(0)
    with pq.ParquetWriter(path, pa.schema({"y": pa.float64()})) as writer:
        for _ in range(15):
            writer.write_table(pa.table({"y": rng.lognormal(3, 1, rows // 15)}))
    return path


def median(path):
    return process(MINRISK, "fit", path, "-l", "absolute", "--json")["fits"][0]["value"]


def file_jobs():
    with tempfile.TemporaryDirectory() as folder:
        large, tenth = (write(Path(folder, f"{rows}.parquet"), rows) for rows in (FILE_ROWS, FILE_ROWS // 10))
        median(large)  # Compiles.
        peak = process(PEAK, "fit", large, "-l", "absolute")
        memory = f"peak {peak} MB of {MOST_MEGABYTES}{'' if peak < MOST_MEGABYTES else ' (missed)'}"
        peers = {"DuckDB": partial(process, DUCKDB, large), "Polars": partial(process, POLARS, large)}
        name = f"median of 1.5 x 10^8 Parquet rows, whole process, {memory}"
        yield Job(name, partial(median, large), peers, target=1.5)
        peers = {"a tenth of the rows": partial(median, tenth)}
        yield Job("the same, against itself", partial(median, large), peers, target=1 / 12, tolerance=None)


def partition(number):
    return pd.DataFrame({"y": np.random.default_rng(number).lognormal(3, 1, CLUSTER_ROWS // PARTITIONS)})


def cluster_jobs():
    loopback = {"host": "127.0.0.1", "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        distributed.LocalCluster(n_workers=2, dashboard_address=None, **loopback) as cluster,
        distributed.Client(cluster),
    ):
        distributed.wait(y := dd.from_map(partition, range(PARTITIONS)).y.persist())
        exact = minrisk.fit_constant(y, "pinball:0.99").minimizers[0][0]
        assert (y <= exact).sum().compute() == CLUSTER_ROWS * 99 // 100
        # Dask reuses the result of a repeated call, so each call asks for a new quantile.
        levels = (0.99 + step * 1e-7 for step in count(1))
        yield Job(
            "0.99 quantile of 10^8 rows on two workers",
            lambda: minrisk.fit_constant(y, f"pinball:{next(levels)}").value,
            {"Dask (approximate)": lambda: y.quantile(next(levels)).compute()},
            target=1,
            tolerance=None,
        )


def jobs():
    yield from file_jobs()
    yield from cluster_jobs()
