import csv
import datetime as dt
import io
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import minrisk as mr
from minrisk._cli import main

DAYS = mr.fit_groups([1, 2, 6], {"day": ["Mon", "Tue", "Wed"]})
LINE = mr.fit_linear({"x": [0, 1, 2]}, [1, 3, 5], "absolute")


@pytest.fixture
def predict(capsys, tmp_path, monkeypatch):
    """Runs the command on a fit and a file's text, and gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(fit, text, *options, name="new.csv"):
        mr.save(fit, "model.json")
        if text is not None:
            Path(name).write_bytes(text.encode())
        return main(["predict", "model.json", name, *options]), *capsys.readouterr()

    return run


def last_cells(result):
    assert result[0] == 0, result[2]
    return [row[-1] for row in csv.reader(io.StringIO(result[1]))][1:]


def test_lines_are_kept_as_typed(predict):
    lines = [",id,id, day ,note", '0,007, 1.50,Mon,"a ""b""\r\nc"', '1,=1+1,1e3,"Tue",NA', "2,é,  ,Wed ,-x"]
    _, output, notes = predict(DAYS, "\r\n".join(lines))
    assert output == "".join(f"{a},{b}\n" for a, b in zip(lines, ["prediction", 1.0, 2.0, 6.0], strict=True))
    assert not notes


@pytest.mark.parametrize(
    ("text", "expected", "blank"),
    [
        ("id,x\na,1\nb,\n,\nc,NA\nd\ne,2\n,\n", ["3.0", "", "", "", "", "5.0", ""], 5),
        ('x\n1\n\n""\n2\n\n', ["3.0", "", "", "5.0"], 2),
        ("id,x\na,\n", [""], 1),
        ("id,x\na,1\nb,2\nThe Very Last Company,\n", ["3.0", "5.0", ""], 1),
    ],
)
def test_blank_inputs_keep_their_rows(predict, text, expected, blank):
    result = predict(LINE, text)
    assert last_cells(result) == expected
    assert f"blank in {blank} row" in result[2]
    assert len({line.count(",") for line in result[1].splitlines()}) == 1


@pytest.mark.parametrize("fit", [DAYS, LINE, DAYS.overall])
def test_a_header_alone(predict, fit):
    assert predict(fit, "day,x\n")[:2] == (0, "day,x,prediction\n")


@pytest.mark.parametrize("model", ["groups", "linear"])
@pytest.mark.parametrize(
    ("keys", "cells", "options"),
    [
        ([7, 8], ["007", "8.0"], []),
        ([2**53, 2**53 + 1], ["9007199254740992.0", "09007199254740993"], []),
        ([1.0, 2.5], ["1", "2.50"], []),
        (np.float32([0.1, 0.2]), ["0.1", ".2"], []),
        ([False, True], ["FALSE", "1"], []),
        ([0, 1], ["false", "True"], []),
        (["007", "7"], ["007", "7"], []),
        (["2.0", "2.5"], ["2", "2.5"], []),
        (["False", "True"], ["FALSE", "true"], []),
        (["NA", "é "], ["NA", "e\u0301"], []),
        (["a", "a "], ["a", "a "], []),
        ([dt.date(2025, 2, 1), dt.date(2025, 2, 13)], ["01/02/2025", "13/02/2025"], []),
        ([dt.date(2025, 1, 2), dt.date(2025, 2, 1)], ["1/2/2025", "2/1/2025"], ["--date-order", "mdy"]),
        (pd.to_datetime(["2025-02-01 00:00", "2025-02-01 08:30"]), ["2025-02-01", "2025-02-01T08:30:00"], []),
        (
            [dt.datetime(2025, month, 1, 9, tzinfo=ZoneInfo("Europe/Paris")) for month in (1, 7)],
            ["2025-01-01T08:00:00Z", "2025-07-01 09:00:00+02:00"],
            [],
        ),
        ([dt.timedelta(minutes=5), dt.timedelta(hours=25)], ["00:05:00", "1 days 01:00:00"], []),
    ],
)
def test_keys_match_by_meaning(predict, model, keys, cells, options):
    columns = {"key": keys}
    fit = (
        mr.fit_groups([1, 2], columns)
        if model == "groups"
        else mr.fit_linear(columns, [1, 2], categorical="key")
    )
    result = predict(fit, f"key,id\n{cells[1]},a\n{cells[0]},b\n,c\n", *options)
    assert [cell and round(float(cell), 9) for cell in last_cells(result)] == [2, 1, ""]


def test_text_keys_are_not_numbers_and_doubtful_dates_are_not_guessed(predict):
    assert predict(mr.fit_groups([1], {"zip": ["007"]}), "zip,id\n7,a\n")[0] == 2
    assert last_cells(predict(mr.fit_groups([1], {"k": [Decimal("0.10")]}), "k,id\n0.1,a\n")) == ["1.0"]
    dated = mr.fit_groups([1], {"day": [dt.date(2025, 1, 2)]})
    assert "--date-order" in predict(dated, "day,id\n01/02/2025,a\n", "--unseen", "overall")[2]


def test_an_unseen_key_names_its_row(predict):
    text = "id,day\n1,Mon\n\n,\n2,Sun\n"
    status, output, error = predict(DAYS, text, "-o", "out.csv")
    assert (status, output, Path("out.csv").exists()) == (2, "", False)
    assert "column 'day', row 5 of new.csv is 'Sun'" in error
    assert "--unseen overall" in error
    result = predict(DAYS, text, "--unseen", "overall")
    assert last_cells(result) == ["1.0", "", "3.0"]
    assert "overall constant to 1 row" in result[2]
    assert "row 5 of new.csv is 'Sun'" in predict(mr.fit_linear({"day": ["Mon", "Tue"]}, [1, 2]), text)[2]


def test_an_odd_last_row_is_predicted(predict):
    assert last_cells(predict(mr.fit_groups([1, 2], {"k": ["a", "Type: A"]}), "k\na\nType: A\n")) == [
        "1.0",
        "2.0",
    ]
    assert last_cells(predict(DAYS, 'day,note\nMon,a\nTue,"open\n')) == ["1.0", "2.0"]


def test_several_keys_and_a_group_for_the_missing_one(predict):
    fit = mr.fit_groups([1, 2, 3], {"a": ["x", "x", "y"], "b": [1, None, 1]})
    assert last_cells(predict(fit, "b,a\n1.0,y\n,x\nNA,x\n,y\n")) == ["3.0", "2.0", "2.0", ""]
    assert "'y' and '2'" in predict(fit, "b,a\n2,y\n")[2]


def test_columns_of_other_names(predict):
    unnamed = mr.fit_groups([1, 2], ["a", "b"])
    assert last_cells(predict(unnamed, "letter\nb\na\n")) == ["2.0", "1.0"]
    assert "--by" in predict(unnamed, "id,letter\n1,b\n")[2]
    assert last_cells(predict(unnamed, "id,letter\n1,b\n", "--by", "letter")) == ["2.0"]
    assert predict(LINE, "z\n1\n")[0] == 2


def test_a_column_for_each_fit_under_a_free_name(predict):
    fits = mr.fit_constant([1, 2, 6], ["squared", "absolute"])
    header, row = predict(fits, "prediction_squared\n0\n")[1].splitlines()
    assert (header, row) == ("prediction_squared,prediction_squared_2,prediction_absolute", "0,3.0,2.0")


@pytest.mark.parametrize(
    ("y", "loss", "cell"),
    [
        ([dt.date(2025, 3, 1)], "absolute", "2025-03-01"),
        ([dt.timedelta(hours=26)], "absolute", "26:00:00"),
        ([dt.datetime(2025, 1, 1, tzinfo=ZoneInfo("Asia/Tokyo"))], "absolute", "2025-01-01 00:00:00+09:00"),
        (["=cmd(), x"], "zero_one", "'=cmd(), x"),
        ([-1 / 3], "squared", "-0.3333333333333333"),
    ],
)
def test_predictions_of_each_type(predict, y, loss, cell):
    for fit in mr.fit_constant(y, loss), mr.fit_groups(y, {"k": ["a"]}, loss):
        assert last_cells(predict(fit, "k,id\na,1\n")) == [cell]


def test_every_digit_comes_through(predict, random):
    X = pd.DataFrame({"x": random.normal(size=50), "day": random.choice(list("abc"), 50)})
    fit = mr.fit_linear(X, random.normal(size=50), "pinball:0.7")
    assert list(map(float, last_cells(predict(fit, X.to_csv())))) == fit.predict(X).tolist()


def test_a_file_keeps_its_conventions(predict):
    predict(LINE, "id;x\na;0,25\n", "-o", "new.csv")
    assert Path("new.csv").read_text() == "id;x;prediction\na;0,25;1,5\n"
    predict(LINE, 'id,x\n"a,b",1\n', "-o", "out.tsv")
    assert Path("out.tsv").read_text() == "id\tx\tprediction\na,b\t1\t3.0\n"
    predict(LINE, "id,x\n007,1\n", "-o", "out.parquet")
    assert pq.read_table("out.parquet").to_pylist() == [{"id": "007", "x": "1", "prediction": 3.0}]


def test_parquet_keeps_its_types(predict):
    when = [dt.datetime(2025, 1, 1, tzinfo=dt.UTC), None]
    columns = {
        "x": [1, None],
        "list": [[1], []],
        "price": [Decimal("1.10"), None],
        "when": when,
        'a"': ["=1+a", ""],
    }
    pq.write_table(table := pa.table(columns), "new.parquet")
    assert predict(LINE, None, "-o", "out.parquet", name="new.parquet")[0] == 0
    assert pq.read_table("out.parquet").to_pydict() == table.to_pydict() | {"prediction": [3.0, None]}
    assert predict(LINE, None, name="new.parquet")[1].splitlines()[1].endswith(",'=1+a,3.0")


def test_parquet_durations_and_keys(predict):
    pq.write_table(
        pa.table({"day": ["Tue", None], "wait": [dt.timedelta(microseconds=5), None]}), "new.parquet"
    )
    assert predict(DAYS, None, "-o", "new.parquet", name="new.parquet")[0] == 0
    expected = {"day": ["Tue", None], "wait": ["0:00:00.000005", None], "prediction": [2.0, None]}
    assert pq.read_table("new.parquet").to_pydict() == expected


def test_workbooks_and_json_lines(predict):
    book = openpyxl.Workbook()
    for row in ["id", "x"], ["007", 1], [], ["b", 0.5]:
        book.active.append(row)
    book.save("new.xlsx")
    assert predict(LINE, None, name="new.xlsx")[1] == "id,x,prediction\n007,1,3.0\n,,\nb,0.5,2.0\n"
    assert last_cells(predict(LINE, '{"x": 1}\n{"id": 2}\n', name="new.jsonl")) == ["3.0", ""]
