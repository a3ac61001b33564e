from pathlib import Path

import pytest

import minrisk as mr
from minrisk._cli import main

COMMUTES = [str(Path(__file__).parents[2] / "examples" / "commutes.csv"), "-y", "minutes"]
LINE = [*COMMUTES, "-x", "departure_hour"]


def test_explain_prints_the_library_s_derivation(capsys):
    assert main(["explain", "72", "90", "-61", "-l", "absolute", "--at", "-5", "--symbol", "theta"]) == 0
    assert capsys.readouterr().out == f"{mr.explain([72, 90, -61], 'absolute', at=-5, symbol='theta')}\n"


def test_explain_a_line(capsys):
    assert main(["explain", *LINE, "--at", "120", "--at", "-5", "--format", "markdown"]) == 0
    assert "$H(x) = 120 - 5x$" in capsys.readouterr().out


def test_several_losses_make_one_handout(tmp_path):
    handout = tmp_path / "handout.tex"
    assert main(["explain", "1", "2", "-l", "squared", "-l", "absolute", "-o", str(handout)]) == 0
    latex = handout.read_text()
    assert (latex.count(r"\documentclass"), latex.count(r"\section*")) == (1, 2)


@pytest.mark.parametrize(
    "words",
    [
        ["72", "90", "61", "--at", "70", "--hide-answer"],
        *([*COMMUTES, "-l", "huber:5", "-k", kind] for kind in ("rows", "slope", "histogram", "outlier")),
        ["-k", "losses"],
        [*COMMUTES, "--by", "day"],
        LINE,
        *([*LINE, "-l", "absolute", "-k", kind] for kind in ("residuals", "surface", "contours")),
        [*LINE, "-k", "quantiles"],
    ],
    ids=lambda words: words[-1],
)
def test_each_kind_of_picture(words, tmp_path):
    assert main(["plot", *words, "-o", str(tmp_path / "picture.svg")]) == 0
    assert "<svg" in (tmp_path / "picture.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(("name", "start"), [("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF")])
def test_the_file_s_name_sets_its_format(name, start, tmp_path):
    assert main(["plot", "-k", "losses", "-o", str(tmp_path / name)]) == 0
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["1", "2", "-k", "lines"], "needs -x"),
        ([*LINE, "--by", "day"], "takes no --by"),
        (["1", "2", "-k", "outlier", "--hide-answer"], "takes no --hide-answer"),
        ([*LINE, "-x", "day"], "one predictor"),
        (["1", "-2", "-l", "poisson"], "y >= 0"),
        (["1", "2", "-o", "picture.gif"], ".png, .svg or .pdf"),
    ],
)
def test_a_refusal_is_one_message_and_keeps_the_old_file(words, message, tmp_path, capsys):
    old = tmp_path / "old.png"
    old.write_text("old")
    assert main(["plot", "-o", str(old), *words]) == 2
    assert message in capsys.readouterr().err
    assert old.read_text() == "old"


def test_plain_text_is_not_passed_off_as_a_pdf(tmp_path, capsys):
    assert main(["explain", "1", "2", "-o", str(tmp_path / "handout.pdf")]) == 2
    assert ".tex" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
