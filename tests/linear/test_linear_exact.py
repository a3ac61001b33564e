"""Exact fits against known answers, fractions and a linear program."""

import json

import numpy as np
import pandas as pd
import pytest
from linear.oracles import best_vertices, hard_problem, imbalance, linear_program, with_ones

import minrisk as mr
from minrisk._solvers.linear import newton, piecewise, problem

STRAIGHT = ["absolute", "pinball:0.1", "pinball:2/3", "pinball:0.999", "cost:under=3,over=2", "insensitive:1"]
CURVED = ["squared", "huber:1", "huber:1e-7", "expectile:0.9", "abs(y-h) + (y-h)^2", "max(abs(y-h) - 1, 0)^2"]
EVERY_KIND = ["squared", "absolute", "pinball:0.9", "expectile:0.2", "max_error", "power:1.5"]

STEPS = np.arange(7.0)
Y = np.array([1, 4, 4, 8, 9, 30, 12.0])


@pytest.fixture(params=["at once", "in passes"])
def either_path(request, monkeypatch):
    if request.param == "in passes":
        monkeypatch.setattr(problem, "FEW_ROWS", 5)
        monkeypatch.setattr(problem, "FEW_ROWS_A_COLUMN", 0)
        monkeypatch.setattr(problem, "MOST_SAMPLED", 30)
        monkeypatch.setattr(piecewise, "FIRST_CAP", 10)


@pytest.mark.parametrize(
    ("x", "y", "loss", "expected", "unique"),
    [
        (STEPS, Y, "absolute", (1, 2, 23 / 7), True),
        (STEPS, Y * 1e-8, "absolute", (1e-8, 2e-8, 23e-8 / 7), True),
        (1.7e9 + 60 * STEPS, Y, "absolute", (1 - 1.7e9 / 30, 1 / 30, 23 / 7), True),
        (1.7e9 + 60 * STEPS, 5 + 3 * STEPS, "huber:1", (-84999995, 0.05, 0), True),
        ([0, 1, 2], [0, 2, 0], "max_error", (1, 0, 1), True),
    ],
)
def test_known_lines(x, y, loss, expected, unique):
    fit = mr.fit_linear(x, y, loss)
    assert (fit.intercept, *fit.coef, fit.risk) == pytest.approx(expected, rel=1e-14, abs=1e-25)
    assert (fit.unique, fit.guarantee, fit.gap) == (unique, "exact", 0)


@pytest.mark.parametrize("loss", ["absolute", "huber:0.5", "max_error"])
def test_a_face_of_solutions_is_reported(loss):
    fit = mr.fit_linear([0, 0, 1, 1], [0, 2, 1, 5], loss)
    assert fit.unique is False
    assert "a whole face" in repr(fit)


@pytest.mark.parametrize("loss", STRAIGHT)
def test_the_fit_is_a_best_vertex_in_fractions(loss, trials):
    rng = np.random.default_rng(1)
    for _ in range(trials(25)):
        X, y, weights = hard_problem(rng, rng.integers(4, 8), rng.integers(1, 3))
        if np.linalg.matrix_rank(with_ones(X)) <= X.shape[1]:
            continue
        least, vertices = best_vertices(with_ones(X), y, weights, loss)
        fit = mr.fit_linear(X, y, loss, weights=weights / 10)
        assert fit.risk == pytest.approx(float(least), abs=1e-13)
        assert fit.unique == (len(vertices) == 1)
        assert np.abs(np.array(vertices, dtype=float) - [fit.intercept, *fit.coef]).max(axis=1).min() < 1e-12


@pytest.mark.usefixtures("either_path")
@pytest.mark.parametrize("loss", [*STRAIGHT, "max_error", "percentage"])
def test_risk_and_uniqueness_match_a_linear_program(loss, trials):
    rng = np.random.default_rng(2)
    for _ in range(trials(12)):
        X, y, weights = hard_problem(rng, rng.integers(2, 120), rng.integers(1, 6))
        y, intercept = y + 0.5, bool(rng.random() < 0.8)
        Z = with_ones(X, intercept)
        least, is_unique = linear_program(Z, y, weights, loss)
        units = 10.0 ** rng.integers(-7, 8, X.shape[1])
        fit = mr.fit_linear(X * units, y, loss, weights=weights, intercept=intercept)
        assert fit.risk == pytest.approx(least, abs=1e-9)
        assert fit.rank == np.linalg.matrix_rank(Z)
        assert fit.unique in (None, fit.rank == Z.shape[1] and is_unique())


@pytest.mark.usefixtures("either_path")
@pytest.mark.parametrize("loss", CURVED)
def test_slopes_balance_under_curved_losses(loss, trials):
    rng = np.random.default_rng(3)
    for _ in range(trials(15)):
        X, y, weights = hard_problem(rng, rng.integers(2, 120), rng.integers(1, 6))
        fit = mr.fit_linear(X + 1.7e9, y, loss, weights=weights)
        predictions = fit.predict(X + 1.7e9)
        assert fit.guarantee == "exact"
        assert imbalance(with_ones(X), y, weights, loss, predictions) < 1e-9
        assert fit.risk == pytest.approx(np.average(fit.loss(y, predictions), weights=weights), abs=1e-11)


@pytest.mark.usefixtures("either_path")
@pytest.mark.parametrize("loss", EVERY_KIND)
@pytest.mark.parametrize(
    ("x_unit", "y_unit"), [(1e-200, 1), (1e200, 1), (1, 1e-200), (1e200, 1e200), (1e-200, 1e-200)]
)
def test_units_never_matter(loss, x_unit, y_unit):
    plain, scaled = mr.fit_linear(STEPS, Y, loss), mr.fit_linear(STEPS * x_unit, Y * y_unit, loss)
    tolerance = 1e-12 if plain.guarantee == "exact" else 1e-7
    assert scaled.predict(STEPS * x_unit) / y_unit == pytest.approx(plain.predict(STEPS), rel=tolerance)


@pytest.mark.parametrize("loss", EVERY_KIND)
@pytest.mark.parametrize("size", [1, 5])
def test_more_columns_than_rows_interpolate_with_the_least_norm(loss, size):
    rng = np.random.default_rng(4)
    X, y, copies = (
        rng.normal(size=(size, 9)) * np.logspace(-4, 4, 9),
        rng.normal(size=size),
        np.arange(size) + 1,
    )
    fit = mr.fit_linear(X, y, loss, weights=copies)
    assert fit.predict(X) == pytest.approx(y)
    assert fit.unique is False
    assert "dependent" in repr(fit)
    X, y = X.repeat(copies, axis=0), y.repeat(copies)
    spreads = X.std(axis=0) if size > 1 else 1
    least = np.linalg.lstsq((X - X.mean(axis=0)) / spreads, y - y.mean(), rcond=1e-10)[0] / spreads
    assert fit.coef == pytest.approx(least)
    assert mr.fit_linear(X[::-1], y[::-1], loss).coef == pytest.approx(least)


def test_a_column_in_two_units_is_dependent_despite_rounding():
    seconds = 1.7e9 + 61 * STEPS
    fit = mr.fit_linear({"seconds": seconds, "hours": seconds / 3600, "constant": 0 * Y + 0.1}, Y, "absolute")
    assert (fit.rank, fit.unique) == (2, False)
    assert fit.coef == pytest.approx([1 / 61, 3600 / 61, 0])


def test_a_list_of_losses_gives_the_same_fits():
    losses = ["pinball:0.2", "percentage", "squared", "poisson"]
    assert mr.fit_linear(STEPS, Y, losses) == [mr.fit_linear(STEPS, Y, loss) for loss in losses]


def test_a_loss_with_no_least_value_is_refused():
    with pytest.raises(mr.NoMinimumError):
        mr.fit_linear(STEPS, Y, "y - h")


@pytest.mark.parametrize(
    ("name", "digits"),
    [("Norris", 9), ("NoInt1", 9), ("Longley", 9), ("Wampler1", 8), ("Wampler4", 7), ("Filip", 6)],
)
def test_nist(shared, name, digits):
    case = json.loads((shared / "data/nist/certified.json").read_text())["linear"][name]
    table = np.loadtxt(shared / "data/nist" / case["file"], skiprows=case["first_data_line"] - 1)
    X = table[:, 1:] ** (np.arange(case["polynomial_degree"]) + 1 if table.shape[1] == 2 else 1)
    fit = mr.fit_linear(X, table[:, 0], intercept=case["intercept"])
    certified = [float(value) for value in case["coefficients"].values()]
    assert [fit.intercept, *fit.coef][-len(certified) :] == pytest.approx(certified, rel=10**-digits, abs=0)


def test_published_answers(shared):
    diamonds, engel = (pd.read_csv(shared / f"data/{name}.csv") for name in ("diamonds", "engel"))
    X = diamonds[["carat", "cut", "color", "clarity"]]
    risks = [fit.risk for fit in mr.fit_linear(X, diamonds["price"], ["pinball:0.5", "pinball:0.95"])]
    assert risks == pytest.approx([369.985807018086, 137.49560098005], rel=1e-12)
    fit = mr.fit_linear(engel["income"], engel["foodexp"], "absolute")
    assert (fit.intercept, *fit.coef) == pytest.approx((81.4822474, 0.56018055), rel=1e-8)


def test_least_squares_settles_on_perfect_fits_with_uneven_weights():
    rng = np.random.default_rng(5)
    for _ in range(200):
        X = rng.integers(-2, 3, (6, 2))
        fit = mr.fit_linear(X, X[:, 0], weights=10.0 ** rng.integers(0, 10, 6))
        assert fit.predict(X) == pytest.approx(X[:, 0], abs=1e-9)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("loss", ["pinball:0.9", "huber:0.001"])
def test_a_category_of_many_levels_gives_each_group_its_constant(loss, intercept):
    rng = np.random.default_rng(0)
    keys, y = rng.geometric(0.1, 12_000), rng.normal(size=12_000)
    fit = mr.fit_linear(keys, y, loss, intercept=intercept, categorical="x")
    assert fit.risk == pytest.approx(mr.fit_groups(y, keys, loss).risk, rel=1e-12)


def test_a_narrow_huber_loss_takes_fewer_newton_steps_than_columns(monkeypatch):
    steps, advance = [], newton._Search.advance
    monkeypatch.setattr(newton._Search, "advance", lambda *arguments: steps.append(advance(*arguments)))
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 40)), rng.normal(size=400)
    fit = mr.fit_linear(X, y, "huber:0.0001")
    assert (y - fit.predict(X)).clip(-1e-4, 1e-4) @ with_ones(X) == pytest.approx(0, abs=1e-12)
    assert len(steps) < 40
