"""The contract's promises, against exact fractions. MINRISK_TRIALS multiplies the number of problems."""

import numpy as np
import pytest
from exact import LOSSES, as_typed, exact_fit, exact_risk, random_problem

import minrisk as mr
from minrisk import _compile
from minrisk._solvers.piecewise import guess, search

each_loss = pytest.mark.parametrize("loss", LOSSES)


def summary(fit):
    ((low, high),) = fit.minimizers
    return low, high, fit.risk


def close(expected):
    return pytest.approx(expected, rel=1e-12, abs=2e-13)


@each_loss
def test_fits_match_exact_fractions(loss, path, random, trials):
    for _ in range(trials(30)):
        y, weights = random_problem(random)
        fit = mr.fit_constant(y, loss, weights=weights)
        assert summary(fit) == close(exact_fit(y, loss, weights)), (y, weights)
        assert fit.n == (len(y) if weights is None else np.count_nonzero(weights))


@each_loss
def test_weights_and_order_mean_what_they_say(loss, path, random):
    for _ in range(10):
        y, _ = random_problem(random)
        copies, order = random.integers(1, 4, len(y)), random.permutation(len(y))
        expected = close(summary(mr.fit_constant(np.repeat(y, copies), loss)))
        for scale in (1, 0.1, 1e-40, 1e250):
            assert summary(mr.fit_constant(y[order], loss, weights=copies[order] * scale)) == expected
        assert summary(mr.fit_constant([*y, 1e9], loss, weights=[*copies, 0])) == expected


@pytest.mark.parametrize("loss", ["absolute", "pinball:0.1", "expectile:0.8", "huber:{}", "insensitive:{}"])
@pytest.mark.parametrize(("scale", "shift"), [(1e-150, 0), (1e120, 0), (1, 1000), (1e-9, -3e-8)])
def test_the_answer_moves_with_the_units(loss, scale, shift, path, random):
    for _ in range(5):
        y, weights = random_problem(random)
        (plain,) = mr.fit_constant(y, loss.format(2), weights=weights).minimizers
        (moved,) = mr.fit_constant(y * scale + shift, loss.format(2 * scale), weights=weights).minimizers
        assert [(end - shift) / scale for end in moved] == pytest.approx(plain, rel=1e-11, abs=1e-11)


@each_loss
def test_risk_and_slopes_agree_with_the_fit(loss, random, trials):
    for _ in range(trials(15)):
        y, weights = random_problem(random)
        fit = mr.fit_constant(y, loss, weights=weights)
        ((low, high),) = fit.minimizers
        at = [low - 0.01, low, fit.value, high, high + 0.01]
        risk = exact_risk(y, loss, weights)
        assert mr.risk(y, loss, at=at, weights=weights) == close([float(risk(h)) for h in as_typed(at)])
        left, right = mr.risk_slope(y, loss, at=at, weights=weights)
        assert right[0] < 0 < left[4]
        assert (left[1:4] <= 0).all(), (y, weights)
        assert (right[1:4] >= 0).all(), (y, weights)
        if high - low > 1e-9:
            assert right[1] == left[2] == right[2] == left[3] == 0


@each_loss
def test_compiling_changes_no_bit(loss, random, monkeypatch):
    y, weights = random.normal(size=200), random.random(200)
    fits = []
    for budget in (np.inf, 0):
        monkeypatch.setattr(_compile, "_INTERPRETED_ROWS", budget)
        fits.append([mr.fit_constant(y, loss), mr.fit_constant(y, loss, weights=weights)])
    assert fits[0] == fits[1]


SHAPES = {
    "smooth": lambda random, n: random.normal(5, 2, n),
    "sorted": lambda random, n: np.sort(random.lognormal(0, 2, n)),
    "periodic": lambda random, n: np.resize(random.normal(size=64), n),
    "tied": lambda random, n: random.integers(1, 5, n) * 1.0,
    "two halves": lambda random, n: np.repeat([1.0, 50.0], n // 2),
    "nearly constant": lambda random, n: np.where(np.arange(n) % 50_000 == 7, 1e6, 0.1),
    "heavy-tailed": lambda random, n: random.standard_cauchy(n) ** 3,
}


def assert_optimal(fit, y, weights):
    """Checks the slopes just inside and outside the minimiser set with plain NumPy."""
    ((low, high),) = fit.minimizers
    weights = np.ones(len(y)) if weights is None else weights
    step = 1e-9 * (abs(fit.value) + np.abs(y - fit.value).mean() * fit.loss.pieces.table[[0], 5].item() + 1)

    def slope(h):
        terms = weights * fit.loss.slopes(y, h)[1]
        return terms.sum() / (np.abs(terms).sum() or 1)

    assert slope(low - step) < 0 < slope(high + step)
    assert high - low < 2 * step or abs(slope(fit.value)) < 1e-14
    assert fit.risk == pytest.approx(np.average(fit.loss(y, fit.value), weights=weights), rel=1e-12)


@each_loss
@pytest.mark.parametrize("shape", SHAPES)
def test_large_awkward_data(loss, shape, random):
    y = SHAPES[shape](random, 200_000)
    few_heavy = np.ones(len(y))
    few_heavy[random.integers(0, len(y), 3)] = 1e6
    for weights in (None, few_heavy):
        assert_optimal(mr.fit_constant(y, loss, weights=weights), y, weights)


@each_loss
@pytest.mark.parametrize("wrong", [-40.0, 5.3, 1e12])
def test_a_missed_bracket_costs_only_time(loss, wrong, random, monkeypatch):
    y, brackets = random.normal(5, 2, 100_000), []

    def wrong_at_first(*args):
        brackets.append(guess.bracket_of(*args) if brackets else guess.Bracket(wrong, wrong, wrong))
        return brackets[-1]

    monkeypatch.setattr(search, "bracket_of", wrong_at_first)
    assert_optimal(mr.fit_constant(y, loss), y, None)
    assert len(brackets) > 1


@each_loss
@pytest.mark.parametrize("shape", ["sorted", "tied", "heavy-tailed"])
def test_too_many_undecided_rows_narrow_the_bracket(loss, shape, random, monkeypatch):
    monkeypatch.setattr(search, "_CAP", 2048)
    y = SHAPES[shape](random, 300_000)
    for weights in (None, random.pareto(1, len(y))):
        assert_optimal(mr.fit_constant(y, loss, weights=weights), y, weights)


@each_loss
def test_the_risk_at_many_points(loss, random):
    y, weights = 1e6 + np.round(random.normal(0, 3, 20_000), 1), random.random(20_000)
    at = np.append(1e6 + np.linspace(-8, 8, 599), -1e9).reshape(2, -1)
    chosen = mr.losses.as_loss(loss)
    for w in (None, weights):
        expected = [np.average(chosen(y, h), weights=w) for h in at.ravel()]
        np.testing.assert_allclose(
            mr.risk(y, loss, at=at, weights=w), np.reshape(expected, at.shape), rtol=1e-12
        )
