"""Formulas that are proved to be smooth bowls, against roots found in 60 digits."""

import mpmath
import numpy as np
import pytest

import minrisk as mr

BOWLS = {
    "sqrt(1 + (y-h)^2)": lambda y, h: mpmath.sqrt(1 + (y - h) ** 2),
    "4*(sqrt(((y-h)/2)^2 + 1) - 1) + h/2": lambda y, h: 4 * (mpmath.sqrt((y - h) ** 2 / 4 + 1) - 1) + h / 2,
    "log(cosh(y-h))": lambda y, h: mpmath.log(mpmath.cosh(y - h)),
    "exp(y-h) - (y-h) - 1": lambda y, h: mpmath.exp(y - h) - (y - h) - 1,
    "(3*y - 4*h + 100)^4": lambda y, h: (3 * y - 4 * h + 100) ** 4,
    "abs(y-h)^1.5 + h^2/10": lambda y, h: abs(y - h) ** 1.5 + h**2 / 10,
    "log(1 + exp(y-h)) + 0.1*h": lambda y, h: mpmath.log(1 + mpmath.exp(y - h)) + h / 10,
}


@pytest.mark.parametrize("text", BOWLS)
def test_bowls(text, trials):
    rng = np.random.default_rng(0)
    for _ in range(trials(8)):
        size = rng.integers(1, 8)
        y, weights = rng.normal(size=size) * 10 ** rng.uniform(-3, 0.5), rng.integers(1, 5, size)
        fit = mr.fit_constant(y, text, weights=weights)

        def risk(h, y=y, weights=weights):
            losses = [BOWLS[text](mpmath.mpf(each), mpmath.mpf(h)) for each in y]
            return mpmath.fdot(weights.tolist(), losses) / int(weights.sum())

        with mpmath.workdps(60):
            step = 1e-11 * max(abs(fit.value), abs(y).max())
            assert risk(fit.value - step) > risk(fit.value) < risk(fit.value + step)
            assert abs(risk(fit.value) - fit.risk) <= fit.gap + 1e-50
        assert fit.guarantee == "global"


@pytest.mark.parametrize(
    "text",
    [
        *(
            "(y-h)^3",
            "(y-h)^4 - h^2",
            "-(y-h)^4",
            "(y-h)^4 / y",
            "((y-h)^2 - 1)^2",
            "abs(y-h)^0.5",
            "(y*h)^4",
        ),
        *("exp(y-h)", "sqrt(1 + (y-h)^2) - (y-h)", "sqrt((y-h)^2 - 1)", "sqrt(y + (y-h)^2)", "(y-h)^-2"),
        *("exp(y-h) + 0.1*h + 0.2*h - 0.3*h", "(y + h - h)^4", "0*(y-h)^4", "log(1 + (y-h)^2)", "2^h"),
    ],
)
def test_what_is_no_bowl(text):
    assert not mr.losses.Formula(text).is_bowl


@pytest.mark.parametrize("outlier", [9000, 1e12])
def test_slopes_that_round_to_one_leave_the_answer_in_the_middle(outlier):
    assert mr.fit_constant([0, 300, 1000, outlier], "log(cosh(y-h))").value == pytest.approx(650, abs=0.5)
