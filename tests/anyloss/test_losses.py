"""What every loss promises, and how formulas and functions are read."""

import math
import pickle
import random

import numpy as np
import pytest

import minrisk as mr
from minrisk.losses import Formula, Function, as_loss
from minrisk.losses._base import CATALOGUE

FORMULAS = [
    "abs(y-h)^1.5 / y",
    "min(cosh(y-h), 1.02) + h^y",
    "exp(-h) if y < h else log(1 + exp(h))",
    "sqrt((y-h)^2)",
]
EVERY_LOSS = pytest.mark.parametrize("text", [kind.example or kind.name for kind in CATALOGUE] + FORMULAS)


@EVERY_LOSS
def test_a_loss_reads_back_from_its_text_and_its_pickle(text):
    loss = as_loss(text)
    assert as_loss(str(loss)) == loss == pickle.loads(pickle.dumps(loss))
    assert type(loss).__name__ in mr.losses.__all__


@EVERY_LOSS
def test_slopes_match_one_sided_differences(text):
    loss, y, h = as_loss(text), np.array([0.2, 0.5, 0.9]), np.array(0.5)
    for slopes, step in zip(loss.slopes(y, h), (-1e-9, 1e-9), strict=True):
        quotients = (loss(y, h + step) - loss(y, h)) / step
        jumps = np.abs(quotients) > 1e8
        assert slopes == pytest.approx(np.where(jumps, np.copysign(np.inf, quotients), quotients), abs=1e-4)


@EVERY_LOSS
def test_a_loss_of_the_error_ignores_the_origin(text):
    loss, y = as_loss(text), np.array([0.125, 0.5])
    assert loss.of_error == np.array_equal(loss(y, 0.25), loss(y + 0.25, 0.5))


def test_slopes_at_kinks_and_jumps():
    def slopes(loss, h):
        return [float(side) for side in as_loss(loss).slopes(np.array(0.0), np.array(float(h)))]

    assert slopes("capped:2", 2) == slopes("min((y-h)^2, 4)", 2) == [4, 0]
    assert slopes("capped:2", -2) == [0, -4]
    assert slopes("power:0.5", 0) == slopes("0 if y == h else 1", 0) == [-math.inf, math.inf]
    assert slopes("1 if h > y else 0", 0) == [0, math.inf]
    assert slopes(lambda y, h: np.maximum(y - h, 3 * (h - y)), 0) == pytest.approx([-1, 3])


def test_predictions_outside_the_domain():
    assert as_loss("poisson").prediction_domain.allows(np.array([-1.0, 0])).tolist() == [False, True]
    np.testing.assert_equal(as_loss("poisson")([1, 1, 0], [-1, 0, 0]), [np.nan, np.inf, 0])
    np.testing.assert_equal(as_loss("log_loss")([1, 1, 0], [2, 0, 0]), [np.nan, np.inf, 0])


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("abs(y - θ)", "absolute"),
        ("max(y, theta) - min(y, theta)", "power:1"),
        ("y^2 - 2*y*h + h**2", "power:2"),
        ("0.9*(y-h) if y >= h else 0.1*(h-y)", "pinball:0.9"),
        ("max(0, y-h-0.5, h-y-0.5)", "insensitive:0.5"),
        ("(y-h)^2/2 if (y-h)^2 <= 2.25 else 1.5*abs(y-h) - 1.125", "huber:1.5"),
    ],
)
def test_convex_piecewise_formulas_have_pieces(text, name):
    assert as_loss(text).pieces == as_loss(name).pieces


@pytest.mark.parametrize(
    "text",
    [
        "min(abs(y-h), 1)",
        "-(y-h)^2",
        "abs(2*y-h)",
        "abs(y-h)^3",
        "1 if y == h else abs(y-h)",
        "max((y-h)^2, 2)",
    ],
)
def test_other_formulas_have_none(text):
    assert as_loss(text).pieces is None


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("|y-h|", r"abs\(y-h\)"),
        ("3y - h", r"3\*y"),
        ("2(y-h)", r"2\*\("),
        ("(y-h)²", r"\^2"),
        ("0 if y = h else 1", "=="),
        ("y < h", "inside an if"),
        ("max(y-h)", "two or more"),
        ("welsh:3", "welsch"),
        ("max-eror", "max_error"),
        ("huber(2)", "huber:d"),
        ("power:0", "p > 0"),
        ("__import__('os').getcwd()", "not allowed"),
        ("y.real", "not allowed"),
        ("9^9^9^9", "too large|limit"),
        ("((y-h)^100)^100", "limit is 1,000"),
        ("h / 1e999", "too large"),
        ("-" * 900 + "y", "nests"),
        ("(" * 300 + "y" + ")" * 300, "nested"),
        ("y+" * 100_000 + "h", "characters"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_text_gets_advice(text, advice):
    with pytest.raises(mr.InputError, match=advice):
        as_loss(text)


def random_formula(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(["y", "h", "(y-h)", "(y-h)", "0", "1", "2", "0.5", "1e300", "1e-300"])
    a, b, c = (random_formula(rng, depth - 1) for _ in range(3))
    unary, binary = rng.choice(["abs", "abs", "sqrt", "exp", "log", "cosh", "-"]), rng.choice("++--*/^")
    comparison = rng.choice(["<", "<=", ">", ">=", "==", "!="])
    forms = [f"{unary}({a})", f"({a}{binary}{b})", f"({a})^2", f"max({a},{b})", f"min({a},{b})"]
    return rng.choice([*forms, f"({a} if {b} {comparison} {c} else {b})"])


def test_random_text_is_a_loss_or_an_input_error(trials):
    rng, read, count = random.Random(0), 0, trials(1500)
    for _ in range(count):
        text = random_formula(rng, 3)
        if rng.random() < 0.5:
            place = rng.randrange(len(text))
            text = (
                text[:place]
                + rng.choice([*"()*,.:=-e \n\0\\'\ud800٣", "", "if", "abs", "**"])
                + text[place + 1 :]
            )
        try:
            loss = as_loss(text)
        except mr.InputError:
            continue
        read += 1
        assert as_loss(str(loss)) == loss
        if loss.pieces is not None and "e300" not in text and "e-300" not in text:
            r = np.array([-3.25, -0.75, 0, 0.5, 1, 7])
            assert loss.pieces.value(r) == pytest.approx(loss(r + 2, 2), rel=1e-9, abs=1e-9), text
    assert read > count / 4


def test_no_grid_point_beats_the_fit_of_a_random_formula(trials):
    rng, grid = random.Random(0), np.linspace(-20, 20, 801)
    for _ in range(trials(60)):
        text, y = random_formula(rng, 3), [rng.randint(-4, 9) for _ in range(rng.randint(1, 5))]
        try:
            fit = mr.fit_constant(y, text)
        except (mr.InputError, mr.NoMinimumError):
            continue
        with np.errstate(all="ignore"):
            risks = (fit.loss(y, grid[:, None]) / len(y)).sum(axis=1)
        assert not np.any(risks < fit.risk - 1e-9 * (1 + abs(fit.risk))), (text, y)


def test_functions_are_named_checked_and_cannot_change_the_data():
    def scribbling(y, h):
        y -= h
        return y * y

    y = np.array([1.0, 2, 6])
    fit = mr.fit_constant(y, scribbling)
    assert (str(fit.loss), fit.loss, fit.value, y.tolist()) == (
        "scribbling",
        Function(scribbling),
        3,
        [1, 2, 6],
    )
    assert "searched" in str(fit)
    with pytest.raises(mr.InputError, match="do not average"):
        mr.fit_constant(y, lambda y, h: np.mean((y - h) ** 2))
    with pytest.raises(mr.InputError, match=r"np\.where"):
        mr.fit_constant(y, lambda y, h: 0 if y == h else 1)
    with pytest.raises(mr.InputError, match="is text"):
        Formula(3)
