"""The forms in which users hold a column."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

# Each makes a column from a float array, with its own spelling of "missing" for NaN.
KINDS = {
    "list": lambda y: [None if np.isnan(v) else v for v in y],
    "numpy": np.array,
    "float32": np.float32,
    "big-endian": lambda y: y.astype(">f8"),
    "strided": lambda y: np.repeat(y, 2)[::2],
    "one-column matrix": lambda y: y[:, None],
    "objects": lambda y: np.array([pd.NA if np.isnan(v) else Decimal(v) for v in y]),
    "masked": lambda y: np.ma.masked_array(np.nan_to_num(y, nan=99).astype(int), np.isnan(y)),
    "pandas": lambda y: pd.Series(y, index=np.arange(len(y))[::-1]),
    "pandas frame": lambda y: pd.DataFrame({"y": y}),
    "pandas nullable": lambda y: pd.Series(y).astype("Int64"),
    "pandas arrow": lambda y: pd.Series(y).astype("float64[pyarrow]"),
    "polars": lambda y: pl.Series(y, nan_to_null=True),
    "polars chunks": lambda y: pl.concat(
        [pl.Series(part, nan_to_null=True).cast(pl.Int16) for part in np.array_split(y, 3)]
    ),
    "polars decimals": lambda y: pl.Series(y, nan_to_null=True).cast(pl.Decimal(9, 2)),
    "pandas decimals": lambda y: pd.Series(y).astype(pd.ArrowDtype(pa.decimal128(9, 2))),
    "arrow": lambda y: pa.array(y, from_pandas=True),
    "arrow chunks": lambda y: pa.chunked_array(
        [pa.array(part, from_pandas=True) for part in np.array_split(y, 3)]
    ),
    "polars frame": lambda y: pl.Series("y", y, nan_to_null=True).to_frame(),
    "arrow table": lambda y: pa.table({"y": pa.array(y, from_pandas=True)}),
}

# Each makes a column from an array of dates or durations in microseconds.
TIME_KINDS = {
    "list": np.ndarray.tolist,
    "pandas": lambda y: pd.Series(y, index=np.arange(len(y))[::-1]),
    "pandas index": pd.Index,
    "pandas arrow": lambda y: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(y))),
    "pandas frame": lambda y: pd.DataFrame({"y": y}),
    "polars": pl.Series,
    "arrow": pa.array,
    "arrow table": lambda y: pa.table({"y": y}),
}

# Each makes a column from a list of words.
TEXT_KINDS = {
    "numpy": np.array,
    "pandas": lambda words: pd.Series(words, index=np.arange(len(words))[::-1]),
    "pandas categorical": pd.Categorical,
    "pandas arrow": lambda words: pd.Series(words, dtype=pd.ArrowDtype(pa.string())),
    "pandas frame": lambda words: pd.DataFrame({"y": words}),
    "polars": pl.Series,
    "polars categorical": lambda words: pl.Series(words, dtype=pl.Categorical),
    "polars enum": lambda words: pl.Series(words, dtype=pl.Enum(sorted(set(words)))),
    "arrow": pa.array,
    "arrow dictionary": lambda words: pa.chunked_array([words[:9], words[9:]]).dictionary_encode(),
    "arrow table": lambda words: pa.table({"y": words}),
}
