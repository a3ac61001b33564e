import pickle
import re
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

import minrisk as mr
from minrisk.losses._base import CATALOGUE

COMMUTES = [72, 90, 61, 85, 92]
SIX = [20, 21, 22, 29, 33, 35]


def text_of(*args, **options):
    """The derivation, with its wrapping and padding taken out."""
    return " ".join(str(mr.explain(*args, **options)).split())


def conclusion(text):
    """The best constant and the least risk, as the derivation states them."""
    ending = text.partition("The least risk ---")[2]
    best = re.search(r"(?:With h\* [=≈]|When h\* is) ([^\s,]+)", ending)[1]
    least = re.search(r"R\(h\*\) (?:= \(1/.*?\] )?[=≈] (\S+)", ending)[1]
    return Fraction(best), Fraction(least)


def test_squared_loss_follows_the_lecture():
    text = text_of(COMMUTES, at=85)
    for step in [
        "R(h) = (1/n) Σ (y_i - h)² = (1/5) [(72 - h)² + (90 - h)² + (61 - h)² + (85 - h)² + (92 - h)²]",
        "3 61 -24 576",
        "R(85) = (1/5) [169 + 25 + 576 + 0 + 49] = 163.8",
        "= 2h - 160",
        "400 / 5 = 80",
        "R''(h) = 2",
        "is the variance",
        "= 138.8 + (80 - h)²",
    ]:
        assert step in text
    assert text.index("R(85)") < text.index("Minimise")


def test_absolute_loss_follows_the_lecture():
    text = text_of(SIX, "absolute", symbol="theta")
    for step in [
        "R'(θ) = (rows below - rows above) / n",
        "bends are at 20, 21, 22, 29, 33, 35",
        "21 < θ < 22 (78 - 2θ) / 6 2 4 -1/3 falls",
        "22 < θ < 29 34 / 6 3 3 0 is flat",
        "every θ from 22 to 29",
        "(22 + 29) / 2 = 25.5",
        "= 17/3 ≈ 5.66667",
        "mean absolute deviation from the median",
    ]:
        assert step in text
    assert not re.search(r"\bh\b", text)
    assert "jumps from -1/5 to 1/5 at h* = 22" in text_of(SIX[:5], "absolute")


def test_decimals_are_taken_as_typed():
    assert conclusion(text_of([0.1, 0.2, 0.4])) == (Fraction(7, 30), Fraction(7, 450))
    assert "every h from 2 to 3" in text_of([1, 2, 3, 4], "absolute", weights=[0.1, 0.7, 0.2, 0.6])


def test_a_tie_within_rounding_is_the_fit_s_tie():
    weights = [0.1 + 0.2, 0.3]
    assert mr.fit_constant([1, 2], "absolute", weights=weights).minimizers == ((1, 2),)
    assert "every h from 1 to 2" in text_of([1, 2], "absolute", weights=weights)


def test_an_open_ended_tie():
    assert "every h of 3 or more" in text_of([1, 2, 3], "max(y-h,0)")
    assert "every h of 1 or less" in text_of([1, 2, 3], "max(h-y,0)")


@pytest.mark.parametrize(
    "loss", [*(kind.example or kind.name for kind in CATALOGUE), "(y-h)^2/y", "log(cosh(y-h))", "abs(y-3-h)"]
)
def test_every_derivation_agrees_with_the_fit(loss):
    rng = np.random.default_rng(3)
    for size in (1, 2, 5, 6, 10, 30, 600):
        y = rng.integers(1, 20, size) / (20 if loss == "log_loss" else 2)
        weights = rng.integers(1, 9, size) / 10 if size % 3 == 0 else None
        fit, text = mr.fit_constant(y, loss, weights=weights), text_of(y, loss, weights=weights)
        assert tuple(map(float, conclusion(text))) == pytest.approx(
            (fit.value, fit.risk), rel=1e-5, abs=1e-12
        )
        assert ("There is a tie" in text or "there is a tie" in text) == (
            fit.minimizers != ((fit.value,) * 2,)
        )


@pytest.mark.parametrize("loss", ["pinball:0.3", "huber:2", "expectile:0.8", "insensitive:1.5", "percentage"])
def test_the_table_of_pieces_holds_the_risk_s_slopes(loss):
    y, weights = [3, 4.5, 8, 13], [1, 2, 1, 0.5]
    page = str(mr.explain(y, loss, weights=weights))
    pieces = re.findall(r"(\S+) < h < (\S+)  +(?:\(?([\d./]*)\)?(h))? ?([-+]? ?[\d./]*)  +[fri]", page)
    assert len(pieces) >= 3
    for low, high, factor, has_h, constant in pieces:
        h = (Fraction(low) + Fraction(high)) / 2
        stated = bool(has_h) * Fraction(factor or 1) * h + Fraction(constant.replace(" ", "") or 0)
        assert float(stated) == pytest.approx(mr.risk_slope(y, loss, at=float(h), weights=weights).left, 1e-5)


@pytest.mark.parametrize(
    ("y", "loss", "solution"),
    [
        ([3, 6, 6, 13], "(y-h)^2/y", "h* = 1/mean(1/y) = 156/29"),
        ([1, 1, 4, 9, 25], "(y-sqrt(h))^2", "h* = mean(y)² = 64"),
        ([2, 8], "(log(y)-log(h))^2", "h* = exp(mean(log(y)))"),
        ([1, 3], "(y - h + max(2, 1))^2 / y", "= 3.5"),
        ([0, 2, 7], "poisson", "h* = mean(y) = 3"),
        ([1, 3], "(y^2-h^2)^2", "h* = -sqrt(5)"),
        ([3, 6, 6, 13], "max_error", "(13 + 3) / 2 = 8"),
    ],
)
def test_closed_forms(y, loss, solution):
    assert solution in text_of(y, loss)


@pytest.mark.parametrize("loss", ["welsch:10", "power:4", "(y-h)^100", lambda y, h: abs(y - h) ** 1.5])
def test_it_says_when_there_is_no_closed_form(loss):
    assert "No closed form" in text_of(COMMUTES, loss)


def test_a_formula_that_would_swamp_sympy_is_worked_in_numbers():
    assert "in numbers only" in text_of(COMMUTES, "(y-h)^2 * 1.000000001^(y - y + 1e9)")


def test_a_search_claims_no_proof():
    assert "no proof" in text_of(COMMUTES, lambda y, h: abs(y - h) ** 1.5)


def test_large_data_gets_a_summary_that_tells_its_bends_apart():
    y = 1e9 + np.random.default_rng(0).normal(size=20_001)
    page = str(mr.explain(y, "absolute"))
    assert len(page.splitlines()) < 80
    pieces = re.findall(r"(\S+) < h < (\S+)", page)
    assert pieces
    assert all(float(low) < float(high) for low, high in pieces)


def test_missing_rows_dates_and_labels():
    assert "not counting 1 row with a missing value" in text_of([1, None, 3], nan_policy="omit")
    days = np.array(["2025-03-01", "2025-03-04", "2025-03-10"], "M8[D]")
    text = text_of(days, at=np.datetime64("2025-03-02"))
    assert "R(86400)" in text
    assert "that is 2025-03-05" in text
    text = text_of(["bus", "car", "bus"], "zero_one", at="tram")
    assert "the mode: bus" in text
    assert "R(h) = (1/3) [1 + 1 + 1] = 1" in text


def test_the_least_squares_line():
    x, y, weights = [1, 2, 4, -1], [2, 3, 7, 8], [1, 2, 1, 3]
    text = text_of(y, X=x, at=(1, 2), weights=weights)
    slope, intercept = (
        float(Fraction(re.search(rf"{name}\* = .*? = (-?[\d.]+) ", text)[1])) for name in "ba"
    )
    assert [slope, intercept] == pytest.approx(np.polyfit(x, y, 1, w=np.sqrt(weights)))
    assert "(1/7) [1·1 + 2·4 + 1·4 + 3·81] = 256/7" in text
    assert "θ_0 + θ_1 x" in text_of(y, X=x, symbol="theta")
    assert "all the lines through that point tie" in text_of([1, 2], X=[3, 3])


def test_markdown_and_latex():
    explanation = mr.explain(SIX, "absolute", symbol="theta")
    markdown, latex = explanation.to_markdown(), explanation.to_latex()
    assert explanation._repr_markdown_() == markdown
    assert all(r"\frac{17}{3} \approx" in form and r"\theta" in form for form in (markdown, latex))
    for table in re.findall(r"(?m)(?:^\|.*\n)+", markdown):
        assert len({line.count("|") for line in table.splitlines()}) == 1
    assert latex.isascii()
    assert latex.count("{") == latex.count("}")
    assert latex in explanation.to_latex(document=True)
    assert str(pickle.loads(pickle.dumps(explanation))) == str(explanation)


def test_labels_stay_text():
    label = r"$a_b$ \input{x} <b>|" + "\x1b"
    for explanation in (mr.explain([label], "zero_one"), mr.explain([1, 2], X={label: [1, 2]})):
        assert r"\$a\_b\$ \\input{x} \<b\>\|" in explanation.to_markdown()
        assert r"\$a\_b\$ \textbackslash{}input\{x\}" in explanation.to_latex()
        assert "\x1b" not in str(explanation)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"symbol": "y"}, "symbol must be"),
        ({"at": float("nan")}, "finite"),
        ({"loss": "poisson", "at": -1}, "predictions >= 0"),
        ({"loss": "(y-sqrt(h))^2", "at": -1}, "undefined at -1"),
        ({"loss": ["squared", "absolute"]}, "one loss at a time"),
        ({"X": [1, 2, 3], "loss": "absolute"}, "only under squared loss"),
        ({"X": [[1, 2], [2, 1], [3, 3]]}, "one predictor"),
        ({"X": ["a", "b", "c"]}, "holds labels"),
        ({"X": [1, 2, 3], "at": 5}, "two numbers"),
        ({"weights": [1, -1, 1]}, "position 1"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(mr.InputError, match=message):
        mr.explain([1, 2, 4], **options)


def test_the_piecewise_family_needs_no_sympy_and_no_matplotlib():
    code = (
        "import sys, minrisk, minrisk.plot; minrisk.explain([1, 2, 9], 'huber:1');"
        "assert not {'sympy', 'matplotlib'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("loss", ["squared", "huber:1", "pinball:0.3", "poisson", "capped:2", "zero_one"])
def test_another_symbol_leaves_no_h_behind(loss):
    explanation = mr.explain([1, 2, 4, 9.5], loss, at=3, symbol="theta")
    for form in (str(explanation), explanation.to_latex()):
        assert not re.findall(r".*\bd?h\b.*", form)


@pytest.mark.parametrize("loss", ["poisson", "log_loss"])
def test_a_derivative_that_is_never_zero(loss):
    assert "This has no solution" in str(mr.explain([0, 0], loss))


def test_the_check_stays_where_a_formula_is_defined():
    assert "nan" not in str(mr.explain([-3, 1], "(y - sqrt(h))^2"))
