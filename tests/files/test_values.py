"""Numbers, dates, durations and keys, as people type them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from minrisk._errors import InputError


def column(*cells, separator=","):
    return f"id{separator}y\n" + "".join(f'r{separator}"{cell}"\n' for cell in cells)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["$1,200.50", "$80", "2,000"], [1200.5, 80, 2000]),
        (["$1,200", "-$3", "$-4", "($5)", "$ (6)"], [1200, -3, -4, -5, -6]),
        (["1.200,50 €", "1.234", "7€"], [1200.5, 1234, 7]),
        (["1 200,5", "1\u202f000", "2\xa0000"], [1200.5, 1000, 2000]),
        (["CHF 1'200.50", "1’000"], [1200.5, 1000]),
        (["12,34,567", "1,234"], [1234567, 1234]),
        (["0,125", "1,234"], [0.125, 1.234]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["2.5%", "10 %", "0"], [2.5, 10, 0]),
        (["−3", "4-", "+5", ".5", "6.", "１２", "'7"], [-3, -4, 5, 0.5, 6, 12, 7]),
        (["1,5E+03", "2e-1"], [1500, 0.2]),
        (["1", "", "NA", "n/a", "NaN", "#N/A", " "], [1] + [np.nan] * 6),
        (["TRUE", "false"], [1, 0]),
        (["0.1", "-inf"], [0.1, -np.inf]),
    ],
)
def test_numbers(read_text, cells, expected):
    np.testing.assert_array_equal(read_text(column(*cells), "-y", "y").y, expected)


@pytest.mark.parametrize(
    "cell", ["1_0", "+-1", "0x10", "1,23,4", "1 2", "--1", "5 kg", "-", "#DIV/0!", "2025-01-01"]
)
def test_a_cell_that_is_no_number_is_an_error(read_text, cell):
    with pytest.raises(InputError, match=r"column 'y', row 4 of data\.csv") as error:
        read_text(column("1.5", "2", cell), "-y", "y")
    assert repr(cell) in str(error.value)


@pytest.mark.parametrize(
    ("text", "message", "option", "expected"),
    [
        (column("1,234", "980"), "'1,234'.*--decimal . to read it as 1234", "--decimal=.", [1234, 980]),
        (column("1,234", "980"), "--decimal , to read it as 1.234", "--decimal=,", [1.234, 980]),
        (column("1.234", separator=";"), "--decimal", "--decimal=,", [1234]),
        (column("1.234 €"), "--decimal", "--decimal=comma", [1234]),
        (column("1", "-", "2"), "--missing='-'", "--missing=-", [1, np.nan, 2]),
        (column("01/02/2025"), "--date-order dmy or --date-order mdy", "--date-order=dmy", ["2025-02-01"]),
        (column("1:12"), "--durations h:mm or --durations m:ss", "--durations=m:ss", [72 * 10**9]),
    ],
)
def test_an_option_settles_what_is_ambiguous(read_text, text, message, option, expected):
    with pytest.raises(InputError, match=message):
        read_text(text, "-y", "y")
    y = read_text(text, "-y", "y", option).y
    np.testing.assert_array_equal(y, np.array(expected, y.dtype))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1.5", "2.5", "3,5"], "row 4 .* decimal mark is '.'"),
        (["$1", "€2"], r"row 3 .* other cells are in \$"),
        (["0.05", "5%"], "row 3 .* no %"),
        (["13/01/2025", "01/13/2025"], "row 3 .* earlier cells are dmy"),
        (["2025-01-01", "2025-01-02", "2025-02-30"], "row 4 .* not a date"),
        (["2025-01-01 10:00:00", "2025-01-01 10:00:00Z"], "row 3 .* time zone"),
        (["2025-01-01", "1:00:00"], "row 3 .* a duration"),
        (["1:00:00", "2:00:00", "72"], "row 4 .* not a date or a duration"),
    ],
)
def test_a_column_keeps_to_one_convention(read_text, cells, message):
    with pytest.raises(InputError, match=message):
        read_text(column(*cells), "-y", "y")


def test_other_columns_show_the_decimal_mark(read_text):
    assert read_text("a\tb\n1.234\t0,5\n", "-y", "a").y.tolist() == [1234]
    assert read_text("a;b\n1,234\t;0,5\n", "-y", "a").y.tolist() == [1.234]


def test_late_decimals_are_not_rounded(read_text):
    assert read_text("y\n" + "0\n" * 30_000 + "0.4\n" * 10_000).y.mean() == pytest.approx(0.1)


def test_a_declared_number_is_missing_however_it_is_spelled(read_text):
    y = read_text(
        column("1.5", "-999", "-999.0", "None", "gone"), "-y", "y", "--missing=-999", "--missing=GONE"
    ).y
    assert np.isnan(y).tolist() == [False, True, True, True, True]


def test_lost_digits_are_mentioned(read_text):
    assert "2^53" in read_text(column("9007199254740993"), "-y", "y").notes[0]


@pytest.mark.parametrize(
    ("cells", "expected", "dtype"),
    [
        (["2025-03-01", "", "1500-1-2"], ["2025-03-01", "NaT", "1500-01-02"], "M8[D]"),
        (
            ["1 Mar 2025", "March 1st, 2025", "01-Mar-25", "2025/03/01", "01.03.2025"],
            ["2025-03-01"] * 5,
            "M8[D]",
        ),
        (["3/1/2025", "3/13/2025"], ["2025-03-01", "2025-03-13"], "M8[D]"),
        (["2025-03-01T10:00:00.123456789", "NA"], ["2025-03-01T10:00:00.123456789", "NaT"], "M8[ns]"),
        (["2025-03-01 10:00:00"] * 2 + ["2025-03-01"], ["2025-03-01T10"] * 2 + ["2025-03-01"], "M8[ns]"),
        (
            ["3/13/2025 12:30 AM", "3/1/2025 1:00:05 pm"],
            ["2025-03-13T00:30", "2025-03-01T13:00:05"],
            "M8[ns]",
        ),
        (["2025-03-01T10:00+05:30", "2025-03-01T10:00Z"], ["2025-03-01T04:30", "2025-03-01T10:00"], "M8[ns]"),
        (["9999-12-31 23:59:59", "2025-03-01 00:00:00"], ["9999-12-31T23:59:59", "2025-03-01"], "M8[us]"),
        (["1:12:00", "-0:00:01.000000001", "100:00:00"], [4320 * 10**9, -(10**9) - 1, 36 * 10**13], "m8[ns]"),
        (
            ["1 day, 0:00:00", "-1 days +23:00:00", "PT1H", "1h 1m"],
            np.array([24 * 60, -60, 60, 61], "m8[m]"),
            "m8[ns]",
        ),
        (["1:12.5", "1:13"], [725 * 10**8, 73 * 10**9], "m8[ns]"),
    ],
)
def test_dates_and_durations(read_text, cells, expected, dtype):
    y = read_text(column(*cells), "-y", "y").y
    assert y.dtype == dtype
    np.testing.assert_array_equal(y, np.array(expected, dtype))


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (["NA", "EU", "", "null"], ["NA", "EU", None, "null"]),
        (["007", "7", "7.0"], ["007", "7", "7.0"]),
        (["10", "9", "", "-1"], [10, 9, None, -1]),
        (["é", "e\u0301", " é "], ["é"] * 3),
        (["", ""], [None, None]),
    ],
)
def test_keys_are_not_retyped(read_text, spelled, keys, expected):
    found = read_text("k,y\n" + "".join(f"{key},1\n" for key in keys), "-y", "y", by=["k"]).by["k"]
    assert spelled(found) == expected
    assert found.labels.tolist() == sorted(set(expected) - {None})


def test_keys_that_look_alike_are_mentioned(read_text):
    assert "'WEST' and 'West'" in read_text("k,y\nWest,1\nWEST,2\n", by=["k"]).notes[0]


def test_features_are_numbers_or_categories(read_text, spelled):
    text = "y,size,zip,kind,typo\n1,2.5,01,a,1\n2,NA,02,07,2\n3,4,01,b,3x\n"
    X = read_text(text, "-y", "y", x=["size", "zip", "kind"], categorical=["ZIP"]).X
    np.testing.assert_array_equal(X["size"], [2.5, np.nan, 4])
    assert spelled(X["zip"]) == ["01", "02", "01"]
    assert spelled(X["kind"]) == ["a", "07", "b"]
    with pytest.raises(InputError, match=r"'typo', row 4 .* '3x'.*--categorical"):
        read_text(text, "-y", "y", x=["typo"])
    with pytest.raises(InputError, match="Add -x 'zip'"):
        read_text(text, "-y", "y", x=["size"], categorical=["zip"])


def test_y_is_text_only_where_labels_are_allowed(read_text, spelled):
    assert spelled(read_text("pet\ncat\ndog\ncat\n", labels=True).y) == ["cat", "dog", "cat"]
    with pytest.raises(InputError, match="'cat', which is not a number"):
        read_text("pet\ncat\ndog\ncat\n")


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["72", "-3", "1e3"], [72, -3, 1000]),
        (["72,90,61"], [72, 90, 61]),
        (["72,90"], [72, 90]),
        (["100,200,300"], [100, 200, 300]),
        (["72,", "90,", "61"], [72, 90, 61]),
        (["72 100", "1.5 20"], [72, 100, 1.5, 20]),
        (["[72,", "90]"], [72, 90]),
        (["72,,NA,61"], [72, np.nan, np.nan, 61]),
        (["72,5", "90", "--decimal=,"], [72.5, 90]),
        (["1,000", "2,500", "--decimal=."], [1000, 2500]),
        (["$1,200.50", "$80"], [1200.5, 80]),
        (["1:12:00,0:30:00"], np.array([72, 30], "m8[m]")),
        (["2025-03-01 10:00", "2025-03-02"], np.array(["2025-03-01T10", "2025-03-02"], "M8[ns]")),
    ],
)
def test_typed_values(read, words, expected):
    np.testing.assert_array_equal(read(*words).y, expected)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["72", "9O"], "value 2 of the list is '9O'"),
        (["72,5", "90,1"], "'72,5' .* one number or several"),
        (["1,000"], "one number or several"),
        (["72", "90", "-y", "tip"], "no column 'tip'"),
        (["tips.csv"], "cannot read tips.csv: No such file"),
        (["2024,2025.csv"], "cannot read 2024,2025.csv"),
        (["72", "-"], "not both"),
        (["."], "cannot read .: Is a directory"),
    ],
)
def test_typed_mistakes(read, words, message):
    with pytest.raises(InputError, match=message):
        read(*words)


def test_a_column_of_words_is_not_taken_for_a_typo(read_text):
    with pytest.raises(InputError, match=r"row 2 .* 'Sun', .* nor is any other cell.* zero_one"):
        read_text("day,tip\nSun,1\nSat,2\n", "-y", "day")


@pytest.mark.parametrize(
    ("files", "keys"),
    [
        ([["2", "3"], ["2.0", "4.0"], ["3,0"]], [2, 3, 2, 4, 3]),
        ([["2.5", "NA"], ["2,5"]], ["2.5", "NA", "2.5"]),
        ([["True", "False"], ["TRUE", "false"]], ["True", "False", "True", "False"]),
        ([["2025-03-01", "1 Mar 2025", "01.03.2025"]], ["2025-03-01"] * 3),
        ([["2025-03-01"], ["01/03/2025", "13/03/2025"]], ["2025-03-01", "2025-03-01", "2025-03-13"]),
        ([["2025-03-01T10:00:00.500"], ["2025-03-01 10:00:00.5"]], ["2025-03-01 10:00:00.5"] * 2),
        ([["2025-03-01T10:00:00+01:00"], ["2025-03-01 09:00Z"]], ["2025-03-01 09:00:00Z"] * 2),
        # These may be different keys, or are already one each.
        ([["2", "2.0"], ["3"]], ["2", "2.0", "3"]),
        ([["007", "1.10", "1,234"], ["7", "1.1", "1.234"]], ["007", "1.10", "1,234", "7", "1.1", "1.234"]),
        ([["2", "west"], ["2.0"]], ["2", "west", "2.0"]),
        ([["2025-03-01 09:00"], ["2025-03-01 09:00Z"]], ["2025-03-01 09:00", "2025-03-01 09:00Z"]),
        ([["1 Mar 2025", "12 Mar 2025"]], ["1 Mar 2025", "12 Mar 2025"]),
    ],
)
def test_two_spellings_of_one_key_are_joined(read, read_streamed, spelled, files, keys):
    names = [f"{number}.csv" for number in range(len(files))]
    for name, cells in zip(names, files, strict=True):
        Path(name).write_text("y,k\n" + "".join(f'1,"{cell}"\n' for cell in cells))
    for reader in (read, read_streamed):
        assert list(map(str, spelled(reader(*names, "-y", "y", by=["k"]).by["k"]))) == list(map(str, keys))


def test_keys_that_may_be_one_date_ask_for_its_order(read):
    Path("a.csv").write_text("y,k\n1,2025-03-01\n2,01/03/2025\n")
    with pytest.raises(InputError, match=r"'01/03/2025' and '2025-03-01' are one date if .* --date-order"):
        read("a.csv", "-y", "y", by=["k"])
    for order, count in ("dmy", 1), ("mdy", 2):
        assert len(read("a.csv", "-y", "y", "--date-order", order, by=["k"]).by["k"].labels) == count


def test_keys_agree_across_the_formats_that_pandas_writes(read):
    days = pd.to_datetime(["2025-03-01", "2025-03-02", "2025-03-02"])
    frame = pd.DataFrame({"y": 1, "day": days, "store": [1, 2, None], "open": [True, False, True]})
    frame.to_csv("a.csv", index=False)
    frame.to_parquet("a.parquet")
    frame.to_excel("a.xlsx", index=False)
    frame.to_json("a.jsonl", orient="records", lines=True, date_format="iso")
    data = read("a.csv", "a.parquet", "a.xlsx", "a.jsonl", "-y", "y", by=["day", "store", "open"])
    assert [len(keys.labels) for keys in data.by.values()] == [2, 2, 2]
