"""Encodings, compression, Parquet, JSON, Excel and several files at once."""

import bz2
import datetime
import decimal
import gzip
import io
import json
import lzma
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from minrisk._data.files import delimited, grid, local, measures, sql
from minrisk._errors import InputError

TEXT = "Stadt;Größe\nZürich;1,5 €\nKöln;2 €\n"


def zipped(*contents):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for number, content in enumerate(contents):
            archive.writestr(f"{number}.csv", content)
    return buffer.getvalue()


def save_workbook(path, merged=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(path)


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_encodings(read_text, spelled, encoding):
    data = read_text(TEXT.encode(encoding), by=["stadt"])
    assert (data.name, data.y.tolist(), spelled(data.by["Stadt"])) == ("Größe", [1.5, 2], ["Zürich", "Köln"])


@pytest.mark.parametrize("key", ["£", "°", "✅", "ÅÄÖ", "Nië Sôdä", "溅碴杆肠"])
def test_valid_utf8_is_never_taken_for_another_encoding(read_text, spelled, key):
    assert spelled(read_text(f"k,y\n{key},1\n", by=["k"]).by["k"]) == [key]


def test_other_encodings_can_be_named(read_text, spelled):
    with pytest.raises(InputError, match="--encoding"):
        read_text("Цена\n1\n".encode("cp1251"), "-y", "цена")
    data = read_text("k,y\nŁódź,1\n".encode("cp1250"), "--encoding=cp1250", by=["k"])
    assert spelled(data.by["k"]) == ["Łódź"]


def test_the_first_accent_may_come_late(read_text):
    for padding in range(3):
        text = "k,y\n" + ("a" * 1000 + ",1\n") * 300 + "a" * padding + "é,2\n"
        assert read_text(text.encode("cp1252"), by=["k"]).by["k"].labels[-1].endswith("é")


@pytest.mark.parametrize(
    "pack", [gzip.compress, bz2.compress, lzma.compress, zipped, lambda data: pa.compress(data, "zstd", True)]
)
def test_compressed(read_text, pack):
    packed = pack(TEXT.encode("cp1252"))
    assert read_text(packed).y.tolist() == [1.5, 2]
    with pytest.raises(InputError, match="damaged"):
        read_text(packed[:-12])


def test_archives_that_are_refused(read_text, monkeypatch):
    with pytest.raises(InputError, match="holds 2 files"):
        read_text(zipped(TEXT, TEXT))
    monkeypatch.setattr(local, "UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to over"):
        read_text(gzip.compress(b"0\n" * 10**6))


def test_standard_input(read, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(TEXT.encode()))))
    assert read().place("y", 1) == "column 'Größe', row 3 of standard input"


def test_a_list_or_a_workbook_can_be_piped(read, monkeypatch):
    save_workbook("book.xlsx", sheet=[["y"], [72], [90], [61]])
    for content in (b"72 90 61\n", Path("book.xlsx").read_bytes()):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        assert read().y.tolist() == [72, 90, 61]


@pytest.mark.parametrize("name", ["a[1]", "a*", "it's", "~", "y=9/a"])
def test_paths_and_names_are_literal(read, monkeypatch, name):
    monkeypatch.setattr(delimited, "LARGE_BYTES", 0)
    Path(name).parent.mkdir(exist_ok=True)
    odd = "a\"'); --/~"
    for stem, value in (name, 1.5), ("a1", 9.0):
        frame = pl.DataFrame({"y": [value], odd: [value]})
        frame.write_csv(f"./{stem}.csv")
        frame.write_ndjson(f"./{stem}.jsonl")
        pq.write_table(frame.to_arrow(), Path(f"{stem}.parquet").absolute())
    for suffix in "csv", "jsonl", "parquet":
        data = read(f"{name}.{suffix}", "-y", "y", "-w", odd)
        assert data.y.tolist() == data.weights.tolist() == [1.5]


def test_nothing_is_fetched(read):
    with pytest.raises(InputError, match="A path is a local file"):
        read("https://example.invalid/a.parquet")
    with sql.connection("") as database:
        settings = "FROM duckdb_settings() SELECT value WHERE name LIKE 'auto%_known_extensions'"
        assert database.sql(settings).fetchall() == [("false",), ("false",)]


@pytest.mark.parametrize("quoting", ["never", "always"])
def test_a_clean_large_file_is_parsed_once(read, monkeypatch, quoting):
    y = np.random.default_rng(0).normal(size=60_000)
    y[5] = np.nan
    pl.DataFrame({"id": np.arange(len(y)), "y": y}).write_csv("large.csv", quote_style=quoting)
    monkeypatch.delattr(sql, "fetch")
    monkeypatch.delattr(grid.GridTable, "_data")
    np.testing.assert_array_equal(read("large.csv", "-y", "y").y, y)


def test_no_frame_library_is_loaded(read):
    frame = pl.DataFrame({"k": ["a", None], "y": [1.5, None], "d": [datetime.date.min] * 2})
    frame.write_parquet("a.parquet")
    frame.write_ndjson("a.jsonl")
    frame.write_csv("a.csv")
    script = """
import argparse, sys
from minrisk._cli.inputs import add_data_arguments, load
from minrisk._data.files import delimited, write_table
add_data_arguments(parser := argparse.ArgumentParser())
load(parser.parse_args(["1", "2"]))
load(parser.parse_args(["a.csv", "-y", "y"]))
assert "duckdb" not in sys.modules
delimited.LARGE_BYTES = 0
data = load(parser.parse_args(["a.csv", "a.parquet", "a.jsonl", "-y", "y"]), by=["k", "d"])
assert not {"pandas", "polars"} & set(sys.modules)
sys.modules.update(pandas=None, polars=None, pyarrow=None)
write_table("b.parquet", {"y": data.y, **data.by})
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert pq.read_table("b.parquet")["k"].to_pylist() == ["a", None] * 3


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        (pa.array([1, None], pa.int8()), np.array([1, np.nan])),
        (pa.array([0.1, None], pa.float32()), np.array([np.float32(0.1), np.nan], float)),
        (pa.array([decimal.Decimal("1.234"), None]), np.array([1.234, np.nan])),
        (pa.array([True, None]), np.array([1, np.nan])),
        (pa.array(["$1,200.50", None]), np.array([1200.5, np.nan])),
        (pa.array([None, None]), np.array([np.nan, np.nan])),
        (pa.array([1, None], pa.date32()), np.array([1, "NaT"], "M8[D]")),
        (pa.array([2**60 + 1, None], pa.timestamp("ns")), np.array([2**60 + 1, "NaT"], "M8[ns]")),
        (
            pa.array([2**60 + 1, None], pa.timestamp("ns", "Asia/Tokyo")),
            np.array([2**60 + 1, "NaT"], "M8[ns]"),
        ),
        (pa.array([5, None], pa.timestamp("us", "Asia/Tokyo")), np.array([5, "NaT"], "M8[us]")),
        *[(pa.array([5, None], pa.duration(u)), np.array([5, "NaT"], f"m8[{u}]")) for u in ("s", "ms", "ns")],
    ],
    ids=lambda value: str(getattr(value, "type", "")),
)
def test_parquet_types(read, stored, expected):
    pq.write_table(pa.table({"nested": [{"a": 1, "b": [2]}] * 2, "y": stored}), "a.parquet")
    y = read("a.parquet", "-y", "y").y
    assert y.dtype == expected.dtype
    np.testing.assert_array_equal(y, expected)


def test_parquet_keys_and_damage(read, spelled):
    pl.DataFrame({"k": [2**62 + 1, None], "y": [datetime.timedelta(1)] * 2}).write_parquet("a.parquet")
    data = read("a.parquet", by=["k"])
    assert (spelled(data.by["k"]), data.y[0]) == ([2**62 + 1, None], np.timedelta64(1, "D"))
    Path("a.parquet").write_bytes(Path("a.parquet").read_bytes()[:-20])
    with pytest.raises(InputError, match="cannot be read as Parquet"):
        read("a.parquet")


@pytest.mark.parametrize("dump", [json.dumps, lambda records: "\n".join(map(json.dumps, records))])
def test_json(read, spelled, dump):
    Path("a.json").write_text(dump([{"y": 1}] * 3000 + [{"y": 1.234, "k": "07"}, {"y": "2,5"}, {"y": None}]))
    data = read("a.json", "-y", "y", by=["k"])
    np.testing.assert_array_equal(data.y[-4:], [1, 1.234, 2.5, np.nan])
    assert spelled(data.by["k"])[-3:] == ["07", None, None]
    Path("a.json").write_text(dump([{"y": 1}, {"y": [2]}]))
    with pytest.raises(InputError, match=r"record 2 of a\.json is '\[2\]'"):
        read("a.json")


def test_excel(read, spelled):
    day, lap = datetime.date(2025, 3, 1), datetime.timedelta(hours=30)
    rows = [["Log"], [], ["k", "y", "day", "lap"], ["a", 1.234, day, lap], [None, "2,5", day, lap]]
    save_workbook("a.xlsx", merged=["A4:A5"], About=[["Read me"]], Data=rows)
    data = read("a.xlsx", "-y", "y", by=["k"], numbers=["day", "lap"])
    assert (data.y.tolist(), spelled(data.by["k"])) == ([1.234, 2.5], ["a", "a"])
    assert (data.numbers["day"][0], data.numbers["lap"][0]) == (np.datetime64(day), np.timedelta64(lap))
    assert data.place("y", 1) == "column 'y', row 5 of a.xlsx (sheet 'Data')"


def test_excel_refusals(read):
    save_workbook("a.xlsx", May=[["y"], [1]], June=[["y"], [2], ["#DIV/0!"]])
    with pytest.raises(InputError, match=r"--sheet.*'May', 'June'"):
        read("a.xlsx", "-y", "y")
    assert read("a.xlsx", "--sheet=may").y.tolist() == [1]
    with pytest.raises(InputError, match=r"row 3 .* is '#DIV/0!'"):
        read("a.xlsx", "--sheet=June")
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save("a.xlsx")
    with pytest.raises(InputError, match="reaches XFD1048576"):
        read("a.xlsx")


def test_several_files(read, spelled):
    Path("a.csv").write_text("k,y\n1,1.5\n")
    Path("b.csv").write_text("Y;K\n2,5;01\n3;1\n")
    pq.write_table(pa.table({"k": [1], "y": [4]}), "c.parquet")
    data = read("a.csv", "b.csv", "c.parquet", "-y", "y", by=["k"])
    assert (data.y.tolist(), spelled(data.by["k"])) == ([1.5, 2.5, 3, 4], ["1", "01", "1", "1"])
    assert data.place("y", 2) == "column 'Y', row 3 of b.csv"
    Path("b.csv").write_text("y\n2025-01-01\n")
    with pytest.raises(InputError, match=r"numbers in a\.csv but dates in b\.csv"):
        read("a.csv", "b.csv", "-y", "y")


def test_published_files(read, shared):
    folder = shared / "data" / "messy"
    for case in json.loads((folder / "expected.json").read_text())["cases"]:
        missing = [f"--missing={word}" for word in (".", "-", "...", "none")]
        states = "50 states" in case.get("rows", "")
        data = read(
            str(folder / case["file"]), "-y", case["column"], *missing, by=["Geographic Area"] * states
        )
        y = data.y
        for area in data.by.values():
            y = y[[label.startswith(".") for label in area.labels[area.codes]]]
        y = y[~np.isnan(y)]
        assert (len(y), y.mean(), np.median(y)) == pytest.approx(
            (case["count"], case["mean"], case["median"])
        )


@pytest.mark.parametrize("seed", range(24))
def test_odd_cells_are_read_alike_on_every_road(read, read_streamed, spelled, tmp_path, monkeypatch, seed):
    def outcome(reader):
        try:
            data = reader("odd.csv", "-y", "y", by=["k"])
        except InputError as error:
            return str(error)
        return data.y.astype(str).tolist(), spelled(data.by["k"])

    rng = np.random.default_rng(seed)
    keys = ['"a,b"', '"two\nlines"', '"x""y"', ' "a"', 'a"b', '"a"b', "", '""', " ", "é", '"1,2\n3,4"']
    numbers = ["", '""', "NA", " 7", "1_0", "+-1", "0x10", "1e3", '"1,200"', "$5", "5%", "2.5", "2025-03-01"]
    rows = [["a", f"{row}.5" if seed % 2 else str(row)] for row in range(400)]
    for _ in range(2):
        rows[rng.integers(310, 390)] = [rng.choice(keys), rng.choice(numbers)]
    (tmp_path / "odd.csv").write_bytes("\n".join(map(",".join, [["k", "y"], *rows])).encode())
    expected = outcome(read)
    monkeypatch.setattr(delimited, "LARGE_BYTES", 0)
    monkeypatch.setattr(delimited, "_TAIL_BYTES", 40)
    assert outcome(read) == expected
    assert outcome(read_streamed) == expected


@pytest.mark.parametrize("seed", range(40))
def test_short_rows_and_footers_on_every_road(read, read_streamed, spelled, monkeypatch, seed):
    def outcome(reader):
        try:
            data = reader("odd.csv", "-y", "y", *options, by=["k"])
        except InputError as error:
            return str(error)
        return data.y.astype(str).tolist(), spelled(data.by["k"]), data.notes

    rng = np.random.default_rng(seed)
    odd = ["b", "b,7", '"b,\nc"', '"b\r",7', "", "", " ", ",,", '""', "# note", "b,7,z,", "b,7,z,9", "b\rc"]
    feet = ["", "", "Source: the till roll", '"Note: a, b"', "# end", "Total,9,", "b", "b,7", 'See "x"']
    lines = [f"a,{'$' * (seed % 5 == 0)}{row},z" for row in range(700)]
    for _ in range(rng.integers(3)):
        lines[rng.integers(310, 700)] = rng.choice(odd)
    lines = ["Sales", "", "k,y,z", *lines, *rng.choice(feet, rng.integers(4))]
    Path("odd.csv").write_bytes(rng.choice(["\n", "\r\n"]).join(lines).encode())
    options = ["--last-row", str(rng.integers(690, 710))] if rng.random() < 0.2 else []
    expected = outcome(read)
    monkeypatch.setattr(delimited, "LARGE_BYTES", 0)
    monkeypatch.setattr(delimited, "_TAIL_BYTES", 200)
    assert outcome(read) == expected
    assert outcome(read_streamed) == expected


@pytest.mark.parametrize("unit", ["", "$"])
def test_a_short_row_and_a_footer_keep_a_large_file_on_the_quick_road(read, monkeypatch, unit):
    Path("big.csv").write_text("k,y\n" + f"a,{unit}1\n" * 300_000 + f"b\nc,{unit}2\n\nSource: the till\n")
    monkeypatch.delattr(grid.GridTable, "_data")
    data = read("big.csv", "-y", "y")
    assert (len(data.y), np.nansum(data.y)) == (300_002, 300_002)
    assert "row 300005" in data.notes[0]
    assert "row 300002" in data.notes[1]


@pytest.mark.parametrize("blank", ["\t", "\xa0", "\x1a", "\t,\0"])
def test_a_row_of_padding_is_blank_on_every_road(read_text, blank):
    rows = f"$1,a\n{blank}{',' * (',' not in blank)}\n$2,b\n"
    assert read_text(f"y,k\n{rows}", "-y", "y").y.tolist() == [1, 2]


@pytest.mark.parametrize(("zone", "hour"), [("", 10), ("Z", 10), ("+02:00", 8), ("-0100", 11)])
def test_iso_times_are_not_parsed_one_by_one(read, monkeypatch, zone, hour):
    rows = f"a,2025-03-01T10:00:00.5{zone}\n" * 50_000
    Path("big.csv").write_text(f"k,y\n{rows}b,NA\n\nSource: the till\n")
    monkeypatch.delattr(measures.MeasureReader, "_parse")
    data = read("big.csv", "-y", "y")
    assert np.unique(data.y).astype(str).tolist() == [f"2025-03-01T{hour:02}:00:00.500000000", "NaT"]
    assert any("UTC" in note for note in data.notes) == bool(zone)


@pytest.mark.parametrize("source", ["rows.parquet", "rows.jsonl", "list.txt", "1,2,3"])
def test_a_range_of_rows_is_never_ignored(read, source):
    pq.write_table(pa.table({"y": [1, 2, 3]}), "rows.parquet")
    Path("rows.jsonl").write_text('{"y": 1}\n' * 3)
    Path("list.txt").write_text("1 2\n3\n4 5 6\n")
    with pytest.raises(InputError, match="--last-row apply to"):
        read(source, "--last-row", "2")


def test_parquet_says_that_its_zoned_times_are_in_utc(read):
    pq.write_table(pa.table({"y": [1], "t": pa.array([0], pa.timestamp("s", "Asia/Tokyo"))}), "t.parquet")
    assert read("t.parquet", "-y", "y").notes == ()
    assert read("t.parquet", "-y", "y", by=["t"]).notes == (
        "Times in column 't' of t.parquet are given in UTC.",
    )
