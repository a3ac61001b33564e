import csv
import datetime

import numpy as np
import pyarrow.parquet as pq
import pytest

from minrisk._data.categories import Categories
from minrisk._data.files import replacing, write_table
from minrisk._errors import InputError

COLUMNS = {
    "key": Categories(np.array([1, -1, 0]), np.array(['a,"b"', "007"], object)),
    "value": np.array([0.1 + 0.2, np.nan, -1e-300]),
    "n": np.ma.array([2**62 + 1, 0, -3], mask=[False, True, False]),
    "day": np.array(["2025-03-01", "NaT", "1500-01-01"], "M8[D]"),
    "moment": np.array([2**60 + 1, "NaT", 0], "M8[ns]"),
    "lap": np.array([1, "NaT", -(10**15)], "m8[ns]"),
    "flag": np.array([True, False, True]),
}


@pytest.mark.parametrize("suffix", ["csv", "TSV", "parquet"])
def test_columns_come_back_exactly(read, spelled, suffix):
    write_table(f"it's.{suffix}", COLUMNS)
    data = read(f"it's.{suffix}", "-y", "value", by=["key", "n"], numbers=["day", "moment", "lap"])
    for name, column in {"value": data.y, **data.numbers}.items():
        np.testing.assert_array_equal(column, COLUMNS[name], strict=True)
    assert spelled(data.by["key"]) == ["007", None, 'a,"b"']
    assert spelled(data.by["n"]) == [2**62 + 1, None, -3]


def test_parquet_has_types_and_nulls(tmp_path):
    nothing = Categories(np.array([-1] * 3), np.array([], object))
    write_table(tmp_path / "a.parquet", COLUMNS | {'"': nothing, "text": np.array(["=a", "", "b"])})
    table = pq.read_table(tmp_path / "a.parquet")
    assert [column.null_count for column in table.columns] == [1, 1, 1, 1, 1, 1, 0, 3, 0]
    assert table["day"][0].as_py() == datetime.date(2025, 3, 1)
    assert table["text"].to_pylist() == ["=a", "", "b"]


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    texts = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "-3", "a=b"]
    write_table(tmp_path / "a.csv", {"=k": Categories(np.arange(8), np.array(texts)), "y": np.full(8, -1.5)})
    with (tmp_path / "a.csv").open(newline="") as file:
        keys, values = zip(*csv.reader(file), strict=True)
    assert keys == ("'=k", *("'" + text for text in texts[:6]), "-3", "a=b")
    assert set(values[1:]) == {"-1.5"}


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    def interrupted():
        with replacing(path) as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    path = tmp_path / "a.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_replacing_keeps_links_and_permissions(tmp_path):
    path, link = tmp_path / "a.txt", tmp_path / "link.txt"
    path.touch(0o600)
    link.symlink_to(path)
    with replacing(link) as draft:
        draft.write_text("new")
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (True, "new", 0o600)


@pytest.mark.parametrize(("name", "message"), [("a.xlsx", "End it in .csv"), ("no/a.csv", "No such file")])
def test_refusals(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        write_table(tmp_path / name, COLUMNS)
