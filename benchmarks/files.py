"""`minrisk fit FILE -y y` beside scripts that find the mean, variance and median: whole, then in parts."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
from harness import Job

import minrisk
from minrisk._cli.inputs import add_data_arguments, load

ROWS = 10**7
TIPS = Path(__file__).parents[1] / "examples" / "tips.csv"

MINRISK = "from minrisk.__main__ import run; run()"
PANDAS = """
import sys, pandas
path, name = sys.argv[1:]
is_csv = path.endswith("csv")
y = (pandas.read_csv(path, usecols=[name]) if is_csv else pandas.read_parquet(path, columns=[name]))[name]
print([float(y.mean()), float(y.var(ddof=0)), float(y.median())])
"""
PANDAS_GROUPS = """
import sys, pandas
rows = pandas.read_csv(sys.argv[1], usecols=["y", "key"])
rows.groupby("key").y.median().to_frame("value").to_parquet(sys.argv[2])
"""
DUCKDB = """
import sys, duckdb
path, y = sys.argv[1:]
duckdb.execute("SET enable_progress_bar = false")
print(list(duckdb.sql(f"SELECT avg({y}), var_pop({y}), median({y}) FROM '{path}'").fetchall()[0]))
"""


def process(script, *words, **environment):
    command = [sys.executable, "-c", script, *map(str, words)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, check=True)
    return json.loads(done.stdout)


def peer(script, path, name="y"):
    return lambda: process(script, path, name)


def fit(path, name="y", **environment):
    squared, absolute = process(MINRISK, "fit", path, "-y", name, "--json", **environment)["fits"]
    return [squared["value"], squared["risk"], absolute["value"]]


def fit_with_an_empty_cache(path, name):
    with tempfile.TemporaryDirectory() as cache:
        return fit(path, name, NUMBA_CACHE_DIR=cache)


def read(path):
    parser = argparse.ArgumentParser()
    add_data_arguments(parser)
    return load(parser.parse_args([str(path), "-y", "y"])).y


def write_sales(path, rows):
    rng = np.random.default_rng(0)
    columns = {"store": rng.integers(100, size=rows), "y": rng.lognormal(3, 1, rows), "w": rng.random(rows)}
    with duckdb.connect() as database:
        database.register("sales", columns)
        chosen = "'store ' || store AS store, round(y, 2) AS y, round(w, 3) AS w"
        database.execute(f"COPY (SELECT {chosen} FROM sales) TO '{path}'")


def jobs():
    yield Job(
        "tips.csv, whole process, empty compile cache",
        partial(fit_with_an_empty_cache, TIPS, "tip"),
        {"pandas": peer(PANDAS, TIPS, "tip")},
        target=1,
    )
    with tempfile.TemporaryDirectory() as folder:
        for kind, read_frame in ("CSV", pd.read_csv), ("Parquet", pd.read_parquet):
            yield from file_jobs(kind, Path(folder, f"sales.{kind.lower()}"), read_frame)
        yield from irregular_jobs(Path(folder, "regular.csv"))
        yield many_keys_job(Path(folder, "keys.csv"))
        y = read(Path(folder, "sales.parquet"))
        yield Job(
            "10^7 rows, solving",
            lambda: [
                fit.value for fit in minrisk.fit_constant(y, ["squared", "absolute"], nan_policy="omit")
            ],
            {"pandas": lambda: [pd.Series(y, copy=False).mean(), pd.Series(y, copy=False).median()]},
            data=[y],
        )
        # Few rows, but enough to load DuckDB and the compiled kernels.
        write_sales(small := Path(folder, "small.parquet"), 10**5)
        peers = {"pandas": peer(PANDAS, small), "DuckDB": peer(DUCKDB, small)}
        yield Job("start-up (whole process on 10^5 Parquet rows)", partial(fit, small), peers)


def irregular_jobs(regular):
    write_sales(regular, ROWS // 10)
    for kind, row in ("a quoted cell", '"store 1",,1'), ("a ragged row", "store 1"):
        header, first, rest = regular.read_text().split("\n", 2)
        (path := regular.with_stem("irregular")).write_text("\n".join([header, first, row, rest]))
        yield Job(
            f"CSV of 10^6 rows with {kind}, reading",
            lambda path=path: np.delete(read(path), 1),
            {"without it": partial(read, regular)},
        )


def many_keys_job(path):
    rng, table = np.random.default_rng(0), path.with_suffix(".parquet")
    pd.DataFrame({"y": rng.random(2 * 10**6), "key": rng.integers(10**6, size=2 * 10**6)}).to_csv(path)

    def medians(script, *words):
        subprocess.run([sys.executable, "-c", script, *words, table], capture_output=True, check=True)
        return pd.read_parquet(table, columns=["value"]).value.sum()

    return Job(
        "CSV of 2 x 10^6 rows, medians of 860,000 groups to Parquet, whole process",
        partial(medians, MINRISK, "fit", path, "-y", "y", "--by", "key", "-l", "absolute", "-o"),
        {"pandas": partial(medians, PANDAS_GROUPS, path)},
    )


def file_jobs(kind, path, read_frame):
    write_sales(path, ROWS)
    name, is_csv = f"{kind} of 10^7 rows", kind == "CSV"
    for library, script, target in ("pandas", PANDAS, 1), ("DuckDB", DUCKDB, 0.5):
        peers = {library: peer(script, path)}
        yield Job(f"{name}, whole process", partial(fit, path), peers, target=target if is_csv else None)
    yield Job(
        f"{name}, reading",
        partial(read, path),
        {
            "pandas": lambda: read_frame(path, **{"usecols" if is_csv else "columns": ["y"]})["y"].to_numpy(),
            "DuckDB": lambda: duckdb.sql(f"SELECT y FROM '{path}'").fetchnumpy()["y"],
        },
    )
