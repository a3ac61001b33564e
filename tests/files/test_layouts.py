"""One small table, saved in many ways."""

import csv
import io
import random

import numpy as np
import pytest

from minrisk._errors import InputError

CLEAN = "day,minutes\nMon,72.5\nTue,90\nWed,61\n"
SAME = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": "day   minutes\nMon      72.5\nTue        90\nWed        61\n",
    "decimal comma": "day;minutes\nMon;72,5\nTue;90\nWed;61\n",
    "commas in every cell": "day;minutes;a, b, c\nMon;72,5;1,5\nTue;90,0;2,5\nWed;61,0;3,5\n",
    "titles with commas": "Log, March\nBy Ann, Bo\nday;minutes\nMon;72,5\nTue;90,0\nWed;61,0\n",
    "quoted decimal comma": 'day,minutes\nMon,"72,5"\nTue,90\nWed,61\n',
    "spaces": ' Day , MINUTES \n Mon , 72.5\nTue, "90"\nWed,61 \n',
    "space before quotes": 'minutes, day\n72.5, Mon\n90,  "Tue"\n61, "Wed"\n',
    "blank rows": "\nday,minutes\n\nMon,72.5\n,\nTue,90\n   \nWed,61\n,\n\n",
    "quoted blank row": 'day,minutes\nMon,72.5\n"",""\nTue,90\nWed,61\n',
    "titles": "Commute log\nExported in March\n\n" + CLEAN,
    "title of two lines": '"Commute\nlog",\n,\n' + CLEAN,
    "export details": "Report,Commutes\nRows,3\nDate,2025-03-01\n\n" + CLEAN,
    "title that is a column's name": "minutes\n" + CLEAN,
    "comments": "# Made by a script, in March\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "markdown": "| day | minutes |\n|---|--:|\n| Mon | 72.5 |\n| Tue | 90 |\n| Wed | 61 |\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "offset": ",,\n,day,minutes\n,Mon,72.5\n,Tue,90\n,Wed,61\n",
    "units in brackets": "day,minutes\n,(min)\nMon,72.5\nTue,90\nWed,61\n",
    "units": "day,minutes,cost\n,min,$\nMon,72.5,1\nTue,90,2\nWed,61,3\n",
    "groups of columns": ",Trip,\nday,minutes,cost\nMon,72.5,1\nTue,90,2\nWed,61,3\n",
    "name in the upper row": "day,Trip,\n,minutes,cost\nMon,72.5,1\nTue,90,2\nWed,61,3\n",
    "footnotes": CLEAN + "Source: a diary,\nAll rights reserved\n",
    "footnote set apart": CLEAN + "\nUnaudited,\n",
    "line break in a cell": 'day,minutes,why\nMon,72.5,"rain,\nsnow"\nTue,90,\nWed,61,\n',
    "quotes in cells": 'day,minutes,why\nMon,72.5,5" of snow\nTue,90,"Big" jam\nWed,61,""""\n',
    "short rows": "day,minutes,why\nMon,72.5,rain\nTue,90\nWed,61\n",
}


@pytest.mark.parametrize("form", SAME)
def test_gives_the_clean_result(read_text, spelled, form):
    data = read_text(SAME[form], "-y", "minutes", by=["day"])
    assert data.y.tolist() == [72.5, 90, 61]
    assert spelled(*data.by.values()) == ["Mon", "Tue", "Wed"]


def test_a_last_row_cut_short_does_not_make_one_column(read_text):
    assert read_text("v,k\n1,a\n2,b\n3\n", "-y", "v").y.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "72.5\n90\n61\n",
        "72,5\n90\n61\n",
        "minutes\n72,5\n90,0\n61,0\n",
        "time, in minutes\n72.5\n90\n61\n",
        "Commute log\n\nminutes\n72.5\n \n90\n61\nSource: a diary\n",
        "# minutes\n72.5\n90\n61\n",
        "Mon,72.5\nTue,90\nWed,61\n",
        "Log\n\n" + CLEAN,
        "72.5 90 61",
        "72.5,90,61\n",
        "72.5 90\n61\n",
        "[72.5, 90, 61]\n",
        "[\n  72.5,\n  90,\n  61\n]\n",
        "72.5,\n90,\n61\n",
    ],
)
def test_one_column_of_numbers_needs_no_name(read_text, text):
    assert read_text(text).y.tolist() == [72.5, 90, 61]


@pytest.mark.parametrize(
    ("text", "words", "message"),
    [
        ("day,minutes\nMon,72\n\nTue,9O\n", [], "column 'minutes', row 4 of data.csv is '9O'"),
        ("day,minutes\nMon,7O\nTue,90\n", [], "row 2 of data.csv is '7O'"),
        ("day,minutes\nMon,72\n\nTue,absent\nWed,61\n", [], "row 4 .* --missing='absent'"),
        ("day,a,b\nMon,ill,ill\nTue,1,2\nWed,3,4\n", ["-y", "a"], "row 2 of data.csv is 'ill'"),
        ("minutes,day\n72,Mon\n90,Tue\n6l,\n", [], "row 4 of data.csv is '6l'"),
        ("minutes\n72\n90\nabout an hour\n", [], "row 4 of data.csv is 'about an hour'"),
        ("minutes\nabsent\n72\n90\n", [], "row 2 of data.csv is 'absent'"),
        ("7O\n90\n61\n", [], "'7O', which could be a column name or a value"),
        ("72 9O 61\n", [], "value 2 of data.csv is '9O'"),
        ("a,b\nkg,cm\n1,2\n3,4\n", ["-y", "a"], "header has several rows, add --first-row 3"),
        (CLEAN + "Total,223.5\n", [], "row 5 of data.csv looks like a total.* --last-row 4"),
        ("day,minutes\nMon,72\nTue,1,200\nWed,61\n", ["-y", "minutes"], "row 3 of data.csv has 3 cells"),
        ("day,minutes\nMon,72,5\nTue,90,1\n", ["-y", "minutes"], "row 2 of data.csv has 3 cells"),
        ('day,minutes\n"Mon,72\nTue,90\n"Wed",61\n', ["-y", "minutes"], "row 2 of data.csv opens a quote"),
        (CLEAN + "Total for March,223.5\nSource: a diary\n", [], "row 5 of data.csv looks like a total"),
        ("a,y,\nMon,1,\nTue,2,\nb,y,z\nWed,3,4\n", ["-y", "y"], "row 4 of data.csv is 'y'"),
        ("1.2 million\n300 thousand\n", [], "'1.2 million'"),
        ("mass\n72 kg\n190 lb\n", [], "row 2 of data.csv is '72 kg'"),
        ("72,5\n90,1\n", [], "-y.*--decimal"),
        ("a,b\n1,2\n", [], "-y. Choose from 'a', 'b'"),
        ("a,b\n1,2\n2,3\n", ["-y", "2"], "no column '2'"),
        (CLEAN, ["-y", "minuts"], "Did you mean 'minutes'"),
        ("a,a\n1,2\n", ["-y", "a"], "2 columns named 'a'.* column1 or column2"),
        ("day,minutes\n", ["-y", "minutes"], "no rows of data"),
        ("", [], "data.csv is empty"),
        (CLEAN, ["--header-row", "9"], "--header-row 9"),
        ("<!DOCTYPE html>\n<p>Sign in</p>\n", [], "not CSV"),
    ],
)
def test_refuses_with_the_cause(read_text, text, words, message):
    with pytest.raises(InputError, match=message):
        read_text(text, *words)


@pytest.mark.parametrize(
    ("text", "words", "expected"),
    [
        ("a,b\nkg,cm\n1,2\n3,4\n", ["-y", "a", "--first-row", "3"], [1, 3]),
        ("a,b\nkg,cm\n1,2\n3,4\n", ["-y", "cm", "--header-row", "2"], [2, 4]),
        (CLEAN + "Total,223.5\n", ["--last-row", "4"], [72.5, 90, 61]),
        (CLEAN + "Total,223.5\n", ["--last-row", "5"], [72.5, 90, 61, 223.5]),
        ("72,5\n90,1\n", ["--decimal", ","], [72.5, 90.1]),
        ("72,5\n90,1\n", ["-y", "column2"], [5, 1]),
        ("2019\n1\n2\n", ["--header-row", "1"], [1, 2]),
        ("a:b\n1:2\n", ["--separator", ":", "-y", "b"], [2]),
        ("a,A\n1,2\n", ["-y", "A"], [2]),
        ("Total Bill,b\n1,2\n", ["-y", "total_bill"], [1]),
        ("place,2018,2019\nA,5,6\nB,7,8\n", ["-y", "2019"], [6, 8]),
        ("place,size,2019\nA,5,6\nB,7,8\n", ["-y", "2019"], [6, 8]),
        (",y\n0,1.5\n1,2.5\n", ["-y", "y"], [1.5, 2.5]),
        (",0\n0,1.5\n1,2.5\n", ["-y", "0"], [1.5, 2.5]),
        ("5,,\n6,2,x\n7,3,y\n", ["-y", "column1"], [5, 6, 7]),
        ("day,y\n2025-03-01,1\n", [], [1]),
        ("72,90,61\n85,92\n", [], [72, 90, 61, 85, 92]),
        ("place,2019\nA,6\nB,8\n", ["-y", "2019"], [6, 8]),
        ("day,minutes\nMon,72\nTue,\n", [], [72, np.nan]),
        ('minutes\n72\n""\n90\n', [], [72, np.nan, 90]),
        ("NA\n72\n90\n", [], [np.nan, 72, 90]),
        ("a,b\n,\n,1\n2,\n", ["-y", "a"], [np.nan, 2]),
        ("a,b,c\n1,1,\n,,1\n2,2,\n", ["-y", "a"], [1, np.nan, 2]),
    ],
)
def test_reads_what_was_asked(read_text, text, words, expected):
    np.testing.assert_array_equal(read_text(text, *words).y, expected)


def test_says_which_rows_were_left_out(read_text):
    data = read_text("Log\nMarch\n\n" + CLEAN + "Source: a diary\n")
    assert data.notes == (
        "Left out rows 1 to 2 of data.csv, above the header: 'Log'.",
        "Left out row 8 of data.csv, below the data: 'Source: a diary'.",
    )
    assert read_text(CLEAN).notes == ()


def test_places_count_rows_as_a_spreadsheet_does(read_text):
    data = read_text(
        'Log\n\nday,Minutes,n\n"Mon\nday",72,1\n\nTue,90,2\n', "-y", "minutes", "-w", "n", by=["day"]
    )
    assert data.name == "Minutes"
    assert data.place("y", 0) == "column 'Minutes', row 4 of data.csv"
    assert data.place("weights", 1) == "column 'n', row 6 of data.csv"
    assert data.place("day", 1) == "column 'day', row 6 of data.csv"


def test_random_tables_come_back_whole(read_text, spelled):
    rng = random.Random(0)
    words = ["a", "b, c", "d;e", 'f "g"', "h\ni", "j|k", "NA", "007", "é", "l m n o", "#1", "Note: p", "q\tr"]
    for _ in range(25):
        rows = [
            (rng.choice(words), rng.uniform(-1e4, 1e4), rng.choice(words)) for _ in range(rng.randint(1, 12))
        ]
        separator, text = rng.choice(",;\t|"), io.StringIO()
        mark = rng.choice(".,")
        writer = csv.writer(text, delimiter=separator, quoting=rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]))
        writer.writerows([["A title"], []][: rng.randint(0, 2)])
        writer.writerow(["key", "y", "other"])
        writer.writerows((key, repr(y).replace(".", mark), other) for key, y, other in rows)
        data = read_text(text.getvalue(), "-y", "y", by=["key"])
        assert list(zip(spelled(data.by["key"]), data.y, strict=True)) == [row[:2] for row in rows]
