"""Formulas and functions: known answers, and agreement with the solvers that prove theirs."""

import json
import math

import numpy as np
import pytest

import minrisk as mr

Y = [1, 2, 4, 9]


def as_function(text):
    """The same loss with its tree hidden."""
    formula = mr.losses.Formula(text)
    return lambda y, h: formula(y, h)


BOTH_FORMS = pytest.mark.parametrize("form", [str, as_function])


def test_shared_cases(shared):
    for case in json.loads((shared / "cases" / "any-loss.json").read_text()):
        if "error" in case:
            with pytest.raises(getattr(mr, case["error"])):
                mr.fit_constant(case["y"], case["loss"])
            continue
        fit = mr.fit_constant(case["y"], case["loss"], weights=case.get("weights"))
        expected = [(low, math.inf if high is None else high) for low, high in case["minimizers"]]
        np.testing.assert_allclose(fit.minimizers, expected, rtol=1e-14)
        assert fit.risk == pytest.approx(case.get("risk", fit.risk))


@BOTH_FORMS
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(3*y - 4*h)^2", [(3, 3)]),
        ("(y - sqrt(h))^2", [(16, 16)]),
        ("(y - log(h))^2", [(math.exp(4),) * 2]),
        ("(1e12*y - h)^2", [(4e12, 4e12)]),
        ("(y - 1e12*h)^2", [(4e-12, 4e-12)]),
        ("(y - (h-1)^2)^2", [(-1, -1), (3, 3)]),
        ("h - y*log(h)", [(4, 4)]),
        ("h*log(h)", [(1 / math.e,) * 2]),
        ("exp(y-h) - (y-h)", [(math.log(np.exp(Y).mean()),) * 2]),
        ("y + sqrt(h)", [(0, 0)]),
        ("(y-h)^2 + sqrt(h - 20)", [(20, 20)]),
        ("(y-h)^2 if h >= 5 else 1000", [(5, 5)]),
        ("abs(2*y - h)", [(4, 8)]),
        ("abs(log(y) - log(h))", [(2, 4)]),
        ("max(abs(2*y - h) - 10, 0)^2", [(8, 12)]),
        ("min(abs(y-h), 1)", [(1, 2), (4, 4), (9, 9)]),
        ("0 if abs(y-h) < 1 else 1", [(1, 2)]),
        ("max(y-h, 0)^3", [(9, math.inf)]),
        ("1 + max(h - 2*y, 0)^2", [(-math.inf, 2)]),
        ("1 if h < y else 0", [(9, math.inf)]),
    ],
)
def test_known_minimisers(text, expected, form):
    fit = mr.fit_constant(Y, form(text))
    np.testing.assert_allclose(fit.minimizers, expected, rtol=1e-14 if form is str else 1e-8)
    is_proved = form is str and fit.loss.is_bowl
    assert (fit.guarantee, fit.gap is None) == (("global", False) if is_proved else ("searched", True))
    assert fit.risk == pytest.approx(fit.loss(Y, fit.value).mean(), rel=1e-14)


@BOTH_FORMS
@pytest.mark.parametrize(
    "text",
    [
        *("(y-h)^3", "y - h", "-(y-h)^2", "log(abs(y-h))", "1 / (y-h)", "(y-h)^2 / h", "(y-h)^2 / (y-3)"),
        *("exp(-h)", "1 + exp(y-h)", "log(1 + exp(y-h))", "1 / (1 + h^2)", "sqrt(1 + (y-h)^2) - (y-h)"),
        *("h if h > 0 else 1", "h + 0*log(h)", "h^2 + 0*log(h)", "y", "0*h", "(y-4) * h"),
    ],
)
def test_no_minimum(text, form):
    with pytest.raises(mr.NoMinimumError):
        mr.fit_constant(Y, form(text))


@pytest.mark.parametrize(
    "loss",
    [
        *(lambda y, h: (y - h) ** 2 - h**2, lambda y, h: (y + h) ** 2 - h**2),
        lambda y, h: (y - h) ** 4 - h**4,
    ],
)
@pytest.mark.parametrize("y", [Y, [0.3], [72.5, 90.1, 61.7], [1e-9, 3e-9], [1e9, 3e9]])
def test_a_function_whose_terms_cancel_far_out_has_no_minimum(loss, y):
    with pytest.raises(mr.NoMinimumError):
        mr.fit_constant(y, loss)


@pytest.mark.parametrize("text", ["y + h - h", "(y-h)^2 - h^2", "(y-h)^2 if h > 5 else 1000"])
def test_no_minimum_where_rounding_suggests_one(text):
    with pytest.raises(mr.NoMinimumError):
        mr.fit_constant(Y, text)


def test_a_fade_that_ends_in_overflow_is_no_minimum():
    for y, loss in ([1, 2], "(y-h)^4 * exp(-h)"), ([1, 1], lambda y, h: np.log(1 + np.exp(h)) - y * h):
        with pytest.raises(mr.NoMinimumError):
            mr.fit_constant(y, loss)


def test_flat_stretches_that_a_single_point_divides():
    steps = mr.fit_constant([1, 2, 3], lambda y, h: np.floor(abs(y - h)))
    np.testing.assert_allclose(steps.minimizers, [(1, 2), (2, 3)])
    holes = mr.fit_constant([1, 2], "0 if h != y else 1")
    np.testing.assert_allclose(holes.minimizers, [(-math.inf, 1), (1, 2), (2, math.inf)])


def test_far_points_do_not_win_by_rounding():
    fit = mr.fit_constant([1, 2, 3], lambda y, h: 1 - np.cos(y - h))
    assert fit.risk == pytest.approx(2 / 3 * (1 - math.cos(1)), rel=1e-11)
    assert np.cos(np.subtract(fit.minimizers, 2)) == pytest.approx(1)
    assert mr.fit_constant([1.1, 2.2, 4.4], lambda y, h: abs(y - h) - abs(h) / 2).value == 4.4


def test_points_of_equality_are_candidates():
    assert mr.fit_constant([-3, 2, 2, -2, -6], "0 if h == 2*y else 1").minimizers == ((4, 4),)
    assert mr.fit_constant(Y, "1 if y - h != 1 else 0").minimizers == ((0, 0), (1, 1), (3, 3), (8, 8))
    y = np.append(np.random.default_rng(0).normal(size=20_000), [0.123, 0.123])
    assert mr.fit_constant(y, "0 if h == 2*y else 1").minimizers == ((0.246, 0.246),)


def test_an_undefined_formula_is_refused():
    with pytest.raises(mr.InputError, match="position 1 is 0"):
        mr.fit_constant([1, 0], "(y-h)^2 / y")
    with pytest.raises(mr.InputError, match="every h tried"):
        mr.fit_constant(Y, "sqrt(-1 - h^2)")


def test_a_factor_in_y_is_exact_only_while_it_is_positive():
    positive, mixed = (mr.fit_constant(y, "(y-h)^2 / y") for y in ([10, 1, 2], [-10, 1, 2]))
    assert (positive.value, positive.guarantee) == (pytest.approx(3 / 1.6), "exact")
    assert (mixed.value, mixed.guarantee) == (pytest.approx(3 / 1.4), "searched")


def test_log_cosh_does_not_overflow_on_large_errors():
    assert mr.fit_constant([30_000, 52_000, 990_000], "log(cosh(y-h))").value == pytest.approx(52_000)


TWINS = {
    "absolute": "abs(y-h) + 0*exp(0*h)",
    "squared": "(y-h)^2 + 0*exp(0*h)",
    "pinball:0.25": "max((y-h)/4, 3*(h-y)/4) + 0*exp(0*h)",
    "huber:{c}": "((y-h)^2/2 if abs(y-h) <= {c} else {c}*(abs(y-h) - {c}/2)) + 0*exp(0*h)",
    "insensitive:{c}": "max(abs(y-h) - {c}, 0) + 0*exp(0*h)",
    "power:0.5": "sqrt(abs(y-h))",
    "power:3": "abs(y-h)^3 + 0*exp(0*h)",
    "capped:{c}": "min((y-h)^2, {c}^2)",
    "tukey:{c}": "{c}^2/6 * (1 - max(1 - ((y-h)/{c})^2, 0)^3)",
    "zero_one": "0 if y == h else 1",
}


@BOTH_FORMS
@pytest.mark.parametrize("name", TWINS)
def test_search_agrees_with_proof(name, form, trials):
    rng = np.random.default_rng(0)
    for trial in range(trials(6)):
        unit, shift = [(1, 0), (2.0**-27, 0), (1, 1e9)][trial % 3]
        size = rng.integers(1, 9)
        y, weights = rng.integers(-12, 13, size) * unit + shift, rng.integers(1, 4, size)
        c = int(rng.integers(1, 7)) * unit
        proved = mr.fit_constant(y, name.format(c=c), weights=weights)
        found = mr.fit_constant(y, form(TWINS[name].format(c=c)), weights=weights)
        assert found.guarantee == "searched"
        tolerance = (1e-11 if form is str else 1e-5) * unit + 1e-15 * shift
        np.testing.assert_allclose(
            found.minimizers, proved.minimizers, 0, tolerance, err_msg=f"{y.tolist()} {weights} {c}"
        )
        assert found.risk == pytest.approx(proved.risk, rel=1e-9, abs=1e-15 * c * c)


@pytest.mark.skipif(np.finfo(np.longdouble).maxexp <= 1024, reason="this platform has no wider float")
@pytest.mark.parametrize("unit", [1e300, 1e-300])
def test_a_formula_whose_risk_leaves_float64(unit):
    expected = mr.fit_constant(Y, "power:4").value * unit
    assert mr.fit_constant(np.multiply(Y, unit), "(y-h)^4").value == pytest.approx(expected, rel=1e-13, abs=0)


@pytest.mark.parametrize(
    "name", ["absolute", "insensitive:0.5", "huber:1", "power:4", "welsch:1", "power:0.5"]
)
@pytest.mark.parametrize("weighted", [False, True])
def test_many_rows(name, weighted):
    rng, loss = np.random.default_rng(1), mr.losses.as_loss(name)
    y = np.where(rng.random(30_000) < 0.2, 0, rng.lognormal(size=30_000))
    weights = rng.lognormal(size=len(y)) if weighted else None
    found, proved = mr.fit_constant(y, [lambda y, h: loss(y, h), loss], weights=weights)
    np.testing.assert_allclose(found.minimizers, proved.minimizers, rtol=1e-6)
    assert found.risk == pytest.approx(proved.risk, rel=1e-12)


def test_many_rows_are_read_only_a_few_times():
    y, sizes = np.random.default_rng(2).gamma(2, 12, 500_000), []

    def cauchy(y, h):
        sizes.append(len(y))
        return np.log1p((y - h) ** 2)

    mr.fit_constant(y, cauchy)
    assert sum(sizes) < 50 * len(y)
