"""The best constant for each group of 10^7 rows. Each side's answer is the sum of its groups' values."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
from harness import Job

import minrisk as mr

ROWS = 10**7
random = np.random.default_rng(2027)


def ours(frame, loss, weighted=False):
    weights = frame["w"] if weighted else None
    return lambda: mr.fit_groups(frame["y"], frame["key"], loss, weights=weights).table.values.sum()


def peers(frame, *statistics):
    """The three libraries, each on the rows in its own format."""
    in_pandas, database = pd.DataFrame(frame.to_pandas()), duckdb.connect()
    database.execute("create table rows as select * from frame")
    columns = [getattr(pl.col("y"), name)().alias(name) for name in statistics]
    query = ", ".join(f"{name.replace('var', 'var_pop')}(y) as {name}" for name in statistics)
    first = statistics[0]
    return {
        "Polars": lambda: frame.group_by("key").agg(columns)[first].sum(),
        "pandas": lambda: in_pandas.groupby("key", sort=False).y.agg(list(statistics))[first].sum(),
        "DuckDB": lambda: (
            database.sql(f"select key, {query} from rows group by key")
            .to_arrow_table()[first]
            .to_numpy()
            .sum()
        ),
    }


def weighted_medians(frame):
    y, w = pl.col("y"), pl.col("w")
    reached = w.cum_sum() >= w.sum() / 2
    inside = y.sort().filter(w.sort_by(y).cum_sum() >= w.sum() / 2).first()
    return {
        "Polars, sorting first": lambda: (
            frame.sort("y").group_by("key").agg(y.filter(reached).first())["y"].sum()
        ),
        "Polars, sorting groups": lambda: frame.group_by("key").agg(inside)["y"].sum(),
    }


def jobs():
    frame = pl.DataFrame({"y": random.normal(10, 2, ROWS), "w": random.uniform(0.5, 2, ROWS)})
    for count in (100, 10**4, 10**6):
        frame = frame.with_columns(key=random.integers(0, count, ROWS))
        name, data = f"{count:,} groups", [frame["y"].to_numpy(), frame["key"].to_numpy()]
        yield Job(f"median, {name}", ours(frame, "absolute"), peers(frame, "median"), 2, data=data)
        yield Job(f"mean and risk, {name}", ours(frame, "squared"), peers(frame, "mean", "var"), 1, data=data)
        yield Job(f"weighted median, {name}", ours(frame, "absolute", True), weighted_medians(frame), 5)
        text = frame.with_columns(key=pl.format("store {}", "key"))
        yield Job(f"median, {name}, text keys", ours(text, "absolute"), peers(text, "median"), 1)
    lopsided = frame.with_columns(key=random.integers(0, 10**4, ROWS) * random.integers(0, 2, ROWS))
    yield Job(
        "median, one group holds half the rows", ours(lopsided, "absolute"), peers(lopsided, "median"), 1
    )
