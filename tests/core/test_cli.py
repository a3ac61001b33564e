import json

import pandas as pd
import pytest

import minrisk as mr
from minrisk._cli import COMMANDS, main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command beside a small file, and gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "trips.csv").write_text("day,km,minutes\nMon,1,10\nMon,2,30\nTue,3,\nTue,4,0\n,5,50\n")

    def run(command):
        status = main(command.split())
        return status, *capsys.readouterr()

    return run


def fits(result):
    status, output, _ = result
    assert status == 0
    return json.loads(output, parse_constant=pytest.fail)["fits"]


def test_side_by_side_in_plain_words(run):
    _, output, _ = run("fit 72 90 61 85 92 75")
    assert ["squared", "mean", "79.1667", "119.139", "exact"] in map(str.split, output.splitlines())
    assert "every value from 75 to 85 ties" in output
    assert "too low costs 4x too high" in run("fit 1 2 -l pinball:0.8")[1]
    assert "4 rows (1 missing, left out)" in run("fit trips.csv -y minutes")[1]


@pytest.mark.parametrize("typed", ["-3 -1e1 22", "-3,-10,22", "-l l2 -3 -10 -l l1 22", "-3. -.1e2 +22"])
def test_typed_numbers(run, typed):
    assert [fit["value"] for fit in fits(run(f"fit {typed} --json"))] == [3, -3]


def test_json_has_the_results_fields(run):
    assert fits(run("fit 1 2 3 -l max(y-h,0) --json")) == [
        {
            "loss": "max(y-h,0)",
            "value": 3,
            "minimizers": [[3, None]],
            "risk": 0,
            "guarantee": "exact",
            "gap": 0,
            "n": 3,
            "n_missing": 0,
        }
    ]
    groups = fits(run("fit trips.csv -y minutes -w km --by day -l absolute --json"))
    assert [(fit["group"]["day"], fit["value"]) for fit in groups] == [("Mon", 30), ("Tue", 0), (None, 50)]
    (line,) = fits(run("fit trips.csv -y minutes -x km -l squared --json"))
    assert (line["intercept"], line["coef"]) == (pytest.approx(7.5), {"km": pytest.approx(5)})


def test_times(run):
    assert fits(run("fit 1:12:00 0:48:01 -l squared --json"))[0]["value"] == "1:00:00.5"
    assert fits(run("fit 2024-02-27 2024-03-02 -l absolute --json"))[0]["value"] == "2024-02-29"


@pytest.mark.parametrize(("name", "read"), [("out.csv", pd.read_csv), ("out.parquet", pd.read_parquet)])
def test_the_table_is_written(run, name, read):
    assert run(f"fit trips.csv -y minutes --by day -o {name}")[0] == 0
    table = read(name)
    assert table.loss.tolist() == ["squared"] * 3 + ["absolute"] * 3
    assert table.low.tolist() == [20, 0, 50, 10, 0, 50]


def test_intervals(run):
    numbers = [72, 90, 61, 85, 92, 75, 68, 79, 88]
    (fit,) = fits(run(f"fit {' '.join(map(str, numbers))} -l absolute --interval --json"))
    assert (fit["interval"]["low"], fit["interval"]["high"], fit["interval"]["level"]) == (68, 90, 0.95)
    groups = fits(run("fit trips.csv -y minutes --by day -l absolute --interval -o out.csv --json"))
    assert [group["interval"]["high"] for group in groups] == [None] * 3
    assert "interval_low" in pd.read_csv("out.csv")
    (line,) = fits(run("fit trips.csv -y minutes -x km -l squared --interval --json"))
    assert line["interval"]["low"]["km"] < line["coef"]["km"] < line["interval"]["high"]["km"]
    assert "90% confidence interval for the mean" in run("fit 1 2 4 --interval --level 0.9")[1]


def test_the_model_is_saved(run):
    assert run("fit trips.csv -y minutes --by day -l squared --save model.json")[0] == 0
    assert mr.load("model.json").predict(["Mon"]).tolist() == [20]


def test_risk(run):
    _, output, _ = run("risk 72 90 61 85 92 -l absolute --at 80 --at 85 --json")
    rows = [(row["at"], row["risk"], row["left"], row["right"]) for row in json.loads(output)["risks"]]
    assert rows == [(80, 10.8, -0.2, -0.2), (85, 9.8, -0.2, 0.2)]
    assert "a higher h is better" in run("risk 1 2 --at -5")[1]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("fit trips.csv -y minuts", "'minutes'"),
        ("fit 1 2 -l pinbal:0.9", "'pinball'"),
        ("fit trips.csv -y minutes -l mape", "row 5"),
        ("fit trips.csv -y minutes -x km --by day", "--categorical day"),
        ("fit 1 2 --min-rows 2", "--by"),
        ("fit trips.csv -y km -o ./trips.csv", "holds the data"),
        ("fit 1 2 -l y-h", "no minimum"),
        ("fit nowhere.csv", "nowhere.csv"),
        ("fit 1 2 --colour", "--help"),
        ("risk 1 2", "--at"),
        ("risk 1 2 --at x", "'x'"),
        ("fti 1 2", "'fit'"),
    ],
)
def test_bad_input_gets_one_message(run, command, words):
    status, output, errors = run(command)
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert words in errors


def test_help_version_and_losses(run, capsys):
    assert run("--version")[1] == f"minrisk {mr.__version__}\n"
    assert "cost:under=a,over=b" in run("losses")[1]
    for command in COMMANDS:
        assert command in run("")[1]
        with pytest.raises(SystemExit):
            main([command, "--help"])
        assert f"minrisk {command}" in capsys.readouterr().out


@pytest.mark.parametrize("flag", ["-l", "--loss"])
@pytest.mark.parametrize(
    ("formula", "best"), [("-y*log(h)-(1-y)*log(1-h)", 0.75), ("-log(h)+h*y", 4 / 3), ("-h*y+h^2", 0.375)]
)
def test_a_formula_may_start_like_an_option(run, flag, formula, best):
    assert fits(run(f"fit 0 1 1 1 {flag} {formula} --json"))[0]["value"] == pytest.approx(best)


@pytest.mark.parametrize("option", ["--missing=--", "--missing --"])
def test_two_dashes_may_mean_missing(run, tmp_path, option):
    (tmp_path / "gaps.csv").write_text("k,y\na,1\nb,--\nc,3\n")
    fit = fits(run(f"fit gaps.csv {option} -y y --json"))[0]
    assert (fit["value"], fit["n_missing"]) == (2, 1)


@pytest.mark.parametrize(
    ("command", "at"),
    [
        ("1,5 2,5 --decimal , --at 1,5", 1.5),
        ("01/02/2024 03/02/2024 --date-order dmy --at 02/01/2024", "2024-01-02"),
        ("1:00 2:00 --durations h:mm --at 1:30", "1:30:00"),
    ],
)
def test_a_guess_is_spelled_as_the_data_are(run, command, at):
    assert [line["at"] for line in json.loads(run(f"risk {command} -l mae --json")[1])["risks"]] == [at]


@pytest.mark.parametrize(("at", "words"), [("--at=", "--at is empty"), ("--at 1,1,-1", "--at is -1, but")])
def test_a_bad_guess_is_not_blamed_on_the_data(run, at, words):
    status, _, errors = run(f"risk 1 2 -l poisson {at}")
    assert status == 2
    assert words in errors
