"""Links, and losses outside the piecewise family."""

import numpy as np
import pytest
from linear.oracles import with_ones
from linear.streams import Stream

import minrisk as mr
from minrisk._models.linear_choice import solve_linear
from minrisk._solvers.linear import duality
from minrisk._solvers.linear.objective import Objective, newton_step

rng = np.random.default_rng(0)
X = rng.normal(size=(150, 2))
SCORE = 0.3 + X @ [0.5, -0.4]
Y = SCORE + rng.standard_t(3, 150)
COUNTS = rng.poisson(np.exp(SCORE)).astype(float)
OUTCOMES = (rng.random(150) < 1 / (1 + np.exp(-SCORE))).astype(float)
COPIES = rng.integers(1, 4, 150)


@pytest.mark.parametrize(
    ("loss", "y", "link", "inverse", "weigh"),
    [
        ("poisson", COUNTS, "log", np.exp, lambda mean: 1),
        ("gamma", COUNTS + 0.5, "log", np.exp, lambda mean: 1 / mean),
        ("log_loss", OUTCOMES, "logit", lambda score: 1 / (1 + np.exp(-score)), lambda mean: 1),
    ],
)
def test_deviances_solve_their_score_equations(loss, y, link, inverse, weigh):
    fit = mr.fit_linear(X, y, loss, weights=COPIES)
    means = fit.predict(X)
    assert means == pytest.approx(inverse(fit.intercept + X @ fit.coef))
    assert (COPIES * weigh(means) * (y - means)) @ with_ones(X) == pytest.approx(0, abs=1e-10)
    assert fit.risk == pytest.approx(mr.mean_loss(y, means, loss, weights=COPIES), rel=1e-12)
    assert (fit.link, fit.guarantee, fit.unique) == (link, "global", True)
    assert fit.gap < 1e-12
    assert f"{link} link" in repr(fit)


@pytest.mark.parametrize(
    ("columns", "y", "loss"),
    [
        (X, SCORE > 0, "log_loss"),
        (X, np.ones(150), "log_loss"),
        ([0, 1, 1, 2], [0, 0, 1, 1], "log_loss"),
        (np.column_stack([X, np.arange(150) == OUTCOMES.argmax()]), OUTCOMES, "log_loss"),
        (np.column_stack([X, np.arange(150) == COUNTS.argmin()]), COUNTS, "poisson"),
    ],
)
def test_separated_data_has_no_minimum(columns, y, loss):
    with pytest.raises(mr.NoMinimumError, match="separa"):
        mr.fit_linear(columns, y, loss)


def test_one_overlap_is_enough_for_a_minimum():
    x, y = np.array([*range(-50, 50), 1e6]), np.arange(101) > 50
    y[49] = True
    fit = mr.fit_linear(x, y, "log_loss")
    assert (y - fit.predict(x)) @ with_ones(x) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("power", [1.1, 1.5, 3, 40])
def test_convex_powers_come_with_a_gap(power):
    fit = mr.fit_linear(X, Y, f"power:{power}")
    assert (fit.guarantee, fit.unique) == ("global", True)
    assert fit.gap < 1e-9 * fit.risk
    for move in np.random.default_rng(1).normal(scale=1e-5, size=(20, 3)):
        assert np.mean(np.abs(Y - fit.predict(X) - with_ones(X) @ move) ** power) >= fit.risk - fit.gap


@pytest.mark.parametrize("distance", [1e-4, 1e-2, 1])
def test_the_gap_bounds_the_excess_risk_away_from_the_minimum(distance):
    loss = mr.losses.Power(1.5)
    [(problem, best)] = solve_linear(Stream(X, Y).rows, [(loss, "identity")], True)
    objective, point = Objective(loss, "identity"), best.point + distance
    total, gradient, curvature = objective.expansion(point, problem.sample)
    gap = duality.gap(problem, objective, point, newton_step(problem, gradient, curvature))
    assert gap / 1000 < total / len(Y) - best.risk <= gap


@pytest.mark.parametrize("loss", ["tukey:3", "welsch:2", "capped:2"])
def test_bounded_losses_ignore_outliers_and_claim_no_proof(loss):
    y = np.where(np.arange(150) % 5, SCORE, 40)
    fit = mr.fit_linear(X, y, loss)
    assert (fit.intercept, *fit.coef) == pytest.approx((0.3, 0.5, -0.4))
    assert (fit.guarantee, fit.gap, fit.unique) == ("searched", None, None)


def test_a_function_with_a_kink_reaches_the_exact_risk():
    fit = mr.fit_linear(X[:, 0], Y, lambda y, h: np.maximum(0.8 * (y - h), 0.2 * (h - y)))
    assert fit.guarantee == "searched"
    assert fit.risk == pytest.approx(mr.fit_linear(X[:, 0], Y, "pinball:0.8").risk, rel=1e-9)


def test_a_weighted_square_in_a_formula_is_exact():
    y = COUNTS + 1
    fit = mr.fit_linear(X, y, "(y-h)^2 / y")
    assert fit.guarantee == "exact"
    assert fit.coef == pytest.approx(mr.fit_linear(X, y, weights=1 / y).coef)


def test_any_loss_takes_any_link():
    fit = mr.fit_linear(X, np.exp(SCORE), "squared", link="log")
    assert (fit.intercept, *fit.coef) == pytest.approx((0.3, 0.5, -0.4))
    fit = mr.fit_linear(X, 5 + SCORE, "poisson", link="identity")
    assert (fit.intercept, *fit.coef) == pytest.approx((5.3, 0.5, -0.4))


@pytest.mark.parametrize("size", [5, 150])
@pytest.mark.parametrize(
    "loss", ["-(y-h)^2", lambda y, h: y * y, "exp(h-y)", "exp(y-h) + 5", "exp(-(y-h)^2)", "1 / (1 + (y-h)^2)"]
)
def test_a_risk_without_a_minimum_is_refused(loss, size):
    with pytest.raises(mr.NoMinimumError):
        mr.fit_linear(X[:size], Y[:size], loss)


def test_a_link_that_cannot_reach_the_data_has_no_minimum():
    with pytest.raises(mr.NoMinimumError):
        mr.fit_linear(X, Y - 30, "squared", link="log")


@pytest.mark.parametrize("power", [1, 3, 6])
def test_a_risk_that_reaches_its_floor_has_a_minimum(power):
    assert mr.fit_linear(X, Y, lambda y, h: np.maximum(h - y, 0) ** power).risk < 1e-20


@pytest.mark.parametrize(
    ("loss", "link", "message"),
    [("zero_one", None, "flat"), ("squared", "logg", "'log'"), ("max_error", "log", "only the identity")],
)
def test_refusals_give_the_reason(loss, link, message):
    with pytest.raises(mr.InputError, match=message):
        mr.fit_linear(X, Y, loss, link=link)


def test_gamma_reaches_a_minimum_whose_predictions_overflow():
    # The remote row's score is thousands, where its loss still climbs only at a slope of 2.
    x, y = np.array([1, 1e4]), np.array([np.e**2, 1])
    fit = mr.fit_linear(x, y, "gamma", weights=[1e4, 1], intercept=False)
    assert fit.coef == pytest.approx([2 - np.log(2)], rel=1e-12)


@pytest.mark.parametrize("loss", ["poisson", "log_loss"])
@pytest.mark.parametrize("events", [3, 20_000])
def test_many_rows_reach_the_minimum_whether_or_not_their_sample_has_one(loss, events):
    random = np.random.default_rng(1)
    columns, y = random.uniform(-1, 1, (60_000, 2)), np.zeros(60_000)
    y[random.choice(len(y), events, replace=False)] = 1
    stream = Stream(columns, y)
    fit = stream.fit(loss)
    assert (y - fit.predict(columns)) @ with_ones(columns) == pytest.approx(0, abs=1e-9)
    assert fit.risk == pytest.approx(mr.mean_loss(y, fit.predict(columns), loss), rel=1e-12)


def test_many_separated_rows_have_no_minimum():
    x = np.random.default_rng(1).uniform(-1, 1, 60_000)
    with pytest.raises(mr.NoMinimumError, match="separa"):
        mr.fit_linear(x, x > 0, "log_loss")


def test_poisson_keeps_the_digits_of_large_counts():
    y = np.random.default_rng(1).poisson(1e10 * np.exp(SCORE))
    fit = mr.fit_linear(X, y, "poisson")
    assert fit.risk == pytest.approx(mr.mean_loss(y, fit.predict(X), "poisson"), rel=1e-9)
