"""The built-in losses outside the piecewise family, against brute force in fractions and mpmath."""

import itertools
import math
import pickle
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction

import mpmath
import numpy as np
import pytest

import minrisk as mr
from minrisk._data.memory import MemorySource
from minrisk._data.rows import Rows
from minrisk._models.choose import solve_constant
from minrisk._solvers import modes

STREAMING = ["zero_one", "max_error", "poisson", "gamma", "power:1.5", "power:4"]
GATHERING = ["power:0.5", "capped:2", "welsch:2", "tukey:3"]


def problems(count, seed=0):
    """Small tables of whole numbers, half of them mirrored so that minimisers tie."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        size = rng.integers(1, 7)
        y, weights = rng.integers(-12, 13, size).tolist(), rng.integers(1, 4, size).tolist()
        if rng.random() < 0.5:
            y, weights = y + [3 - value for value in y], weights * 2
        yield y, weights, int(rng.integers(1, 9))


def points(fit):
    assert all(low == high for low, high in fit.minimizers)
    return [low for low, _ in fit.minimizers]


def best_of(candidates, loss, y, weights, tolerance=0):
    risks = {
        h: sum(w * loss(v - h) for v, w in zip(y, weights, strict=True)) / sum(weights) for h in candidates
    }
    least = min(risks.values())
    return sorted(float(h) for h, risk in risks.items() if risk <= least + tolerance), float(least)


def test_capped_finds_every_best_mean_of_a_run(trials):
    for y, weights, c in problems(trials(60)):
        rows = sorted(zip(y, weights, strict=True))
        runs = [rows[i:j] for i, j in itertools.combinations(range(len(rows) + 1), 2)]
        means = {Fraction(sum(v * w for v, w in run), sum(w for _, w in run)) for run in runs}
        best, least = best_of(means, lambda r, c=c: min(r * r, Fraction(c * c)), y, weights)
        fit = mr.fit_constant(y, f"capped:{c}", weights=np.array(weights) / 10)
        assert points(fit) == pytest.approx(best, rel=1e-14, abs=1e-15)
        assert (fit.risk, fit.guarantee) == (pytest.approx(least, rel=1e-14), "exact")


def welsch(r, s):
    return 1 - mpmath.exp(-((r / s) ** 2))


def tukey(r, c):
    return c * c / 6 * (1 - max(1 - (r / c) ** 2, 0) ** 3)


def golden_section(f, low, high):
    for _ in range(70):
        step = (high - low) * 0.382
        low, high = (low, high - step) if f(low + step) < f(high - step) else (low + step, high)
    return low


@pytest.mark.parametrize("formula", [welsch, tukey])
def test_smooth_losses_find_every_lowest_valley(formula, trials):
    for y, weights, scale in problems(trials(20)):
        loss, scale = mr.losses.as_loss(f"{formula.__name__}:{scale}"), mpmath.mpf(scale)
        grid = np.linspace(min(y) - 1, max(y) + 1, 1001)
        risks = loss(y, grid[:, None]) @ weights
        dips = 1 + np.flatnonzero((risks[1:-1] < risks[:-2]) & (risks[1:-1] <= risks[2:]))

        def total(h, y=y, weights=weights, scale=scale):
            return sum(w * formula(v - h, scale) for v, w in zip(y, weights, strict=True))

        with mpmath.workdps(40):
            near = dips[risks[dips] < risks.min() + 0.02]
            floors = [golden_section(total, mpmath.mpf(grid[i - 1]), mpmath.mpf(grid[i + 1])) for i in near]
            best, least = best_of(
                floors, lambda r, s=scale: formula(r, s), y, weights, total(floors[0]) * 1e-16
            )
        fit = mr.fit_constant(y, loss, weights=weights)
        assert points(fit) == pytest.approx(best, abs=1e-8), (y, weights, loss)
        assert fit.risk == pytest.approx(least, rel=1e-13, abs=1e-25)
        assert fit.guarantee == "global"
        assert fit.gap <= 1e-12 * fit.risk


@pytest.mark.parametrize("name", ["capped", "welsch", "tukey"])
@pytest.mark.parametrize("scale", [0.01, 0.3, 30])
def test_no_grid_point_beats_a_proved_fit(name, scale):
    rng = np.random.default_rng(1)
    y, weights = rng.standard_t(2, 3000) + rng.choice([-3, 0, 3], 3000), rng.random(3000)
    fit = mr.fit_constant(y, f"{name}:{scale}", weights=weights)
    grid = np.concatenate([np.linspace(-5, 5, 1500), fit.value + scale * np.linspace(-0.01, 0.01, 51)])
    assert fit.risk <= np.average(fit.loss(y, grid[:, None]), weights=weights, axis=1).min() * (1 + 1e-13)


@pytest.mark.parametrize("loss", ["welsch:5", "tukey:40.3"])
def test_a_plateau_of_evenly_spaced_rows_ends_with_a_small_gap(loss):
    fit = mr.fit_constant(np.arange(300), loss)
    assert (
        fit.risk <= fit.loss(np.arange(300), np.linspace(149, 150, 99)[:, None]).mean(axis=1).min() + fit.gap
    )
    assert fit.gap < 1e-10 * fit.risk


def test_two_valleys_that_just_merge_are_one_point():
    assert points(mr.fit_constant([-1, 1], mr.losses.Welsch(math.sqrt(2)))) == pytest.approx([0], abs=1e-4)


@pytest.mark.parametrize("p", [0.05, 0.5, 0.99])
def test_concave_powers_find_every_best_row(p):
    large = np.random.default_rng(2).integers(0, 500, 120).tolist()
    for y, weights, _ in [*problems(30), (large, [1] * len(large), 0)]:
        with mpmath.workdps(30):
            best, least = best_of(set(y), lambda r: mpmath.mpf(abs(r)) ** p, y, weights, 1e-25)
        fit = mr.fit_constant(y, f"power:{p}", weights=weights)
        assert (points(fit), fit.risk, fit.guarantee) == (best, pytest.approx(least, rel=1e-14), "exact")


@pytest.mark.parametrize("p", [1.01, 1.5, 3, 200])
def test_convex_powers_balance_the_slope(p):
    for y, weights, _ in problems(30):
        fit = mr.fit_constant(y, f"power:{p}", weights=weights)
        with mpmath.workdps(40):
            below, above = (
                sum(w * mpmath.sign(h - v) * abs(h - v) ** (p - 1) for v, w in zip(y, weights, strict=True))
                for h in (mpmath.mpf(fit.value) - 1e-11, mpmath.mpf(fit.value) + 1e-11)
            )
        assert below < 0 < above
        assert fit.gap <= 1e-12 * fit.risk


@pytest.mark.parametrize("loss", ["poisson", "gamma", "log_loss"])
def test_deviances_give_the_mean_and_scikit_learn_s_risk(loss):
    from sklearn import metrics

    rng = np.random.default_rng(3)
    y, weights = rng.integers(0, 2, 50) + (loss == "gamma") * rng.random(50) * 9, rng.random(50)
    metric = getattr(metrics, loss if loss == "log_loss" else f"mean_{loss}_deviance")
    fit = mr.fit_constant(y, loss, weights=weights)
    assert fit.value == pytest.approx(np.average(y, weights=weights), rel=1e-14)
    assert fit.risk == pytest.approx(metric(y, np.full(50, fit.value), sample_weight=weights), rel=1e-13)


def test_deviances_at_the_edge_of_their_domain():
    for y, loss in ([0, 0], "poisson"), ([0, 0], "log_loss"), ([1, 1], "log_loss"):
        fit = mr.fit_constant(y, loss)
        assert (fit.value, fit.risk) == (y[0], 0)
    assert mr.fit_constant([0, 1], "log_loss", weights=[1e-20, 1]).risk < 1e-15
    assert mr.fit_constant([1e9 - 1, 1e9 + 1], "poisson").risk == pytest.approx(1e-9, rel=1e-12)
    with pytest.raises(mr.InputError, match="position 1 is 0"):
        mr.fit_constant([1, 0], "gamma")


def test_max_error_ignores_the_size_of_weights():
    fit = mr.fit_constant([3, 6, 13, 99], "max_error", weights=[1, 50, 0.1, 0])
    assert (fit.value, fit.risk) == (8, 5)
    assert mr.fit_constant([-1.5e308, 1.7e308], "max_error").risk == pytest.approx(1.6e308)


def test_modes_tie_as_on_paper():
    assert points(mr.fit_constant([1, 1, 2, 3], "zero_one", weights=[0.1, 0.2, 0.3, 0.25])) == [1, 2]
    many = mr.fit_constant([1] * 100_000 + [2], "zero_one", weights=[0.1] * 100_000 + [10_000])
    assert points(many) == [1, 2]
    assert mr.fit_constant([0.0, -0.0, 1], "zero_one").minimizers == ((0, 0),)


@pytest.mark.parametrize("step", [1, 0.5, 10**9])
def test_modes_of_many_rows(step):
    y = np.random.default_rng(4).integers(-500, 500, 200_000) * float(step)
    y[:2000:2], y[1:2000:2], y[-1] = 7e11, 1e-20, np.nan
    counts = Counter(y[:-1].tolist())
    fit = mr.fit_constant(y, "zero_one", nan_policy="omit")
    assert (points(fit), fit.n_missing) == ([1e-20, 7e11], 1)
    assert fit.risk == pytest.approx(1 - counts[7e11] / 199_999, rel=1e-14)


@pytest.mark.parametrize("values", [3, 1200, 300_000, 10**15])
def test_mode_counts_survive_carries_and_merges(values):
    y = np.random.default_rng(6).integers(0, values, 2**21 + 1)
    y[0] = y[1]
    distinct, counts = np.unique(y, return_counts=True)
    fit = mr.fit_constant(y, "zero_one")
    assert points(fit) == distinct[counts == counts.max()].tolist()
    assert fit.risk == (len(y) - counts.max()) / len(y)


@pytest.mark.parametrize("name", ["capped:3", "welsch:3", "tukey:5", "power:0.5", "power:3"])
@pytest.mark.parametrize(
    ("factor", "shift"), [(1e-8, 0), (1, 1e9), (2.0**990, 0), (2.0**-990, 0), (2.0**1019, 0)]
)
def test_units_and_origin_move_the_answer_with_them(name, factor, shift):
    y, weights = np.array([-19.0, -18, -16, 0, 16, 18, 19]), np.array([1, 2, 1, 1, 1, 2, 1])
    kind, number = name.split(":")
    moved = name if kind == "power" else f"{kind}:{float(number) * factor!r}"
    expected = np.array(points(mr.fit_constant(y, name, weights=weights)))
    for weight in 1e-300, 5e307:
        fit = mr.fit_constant(y * factor + shift, moved, weights=weights * weight)
        assert (np.array(points(fit)) - shift) / factor == pytest.approx(
            expected, abs=2e-7 if shift else 1e-12
        )


@dataclass
class Streamed:
    """Rows that come a few at a time, to steps that have been pickled."""

    memory: MemorySource
    streams = True

    def __getattr__(self, name):
        return getattr(self.memory, name)

    def reduce(self, step, merge):
        step, merge = pickle.loads(pickle.dumps((step, merge)))
        summary = step(self.memory.block(slice(0, 0)))
        for start in range(0, self.memory.size, 70):
            summary = merge(summary, step(self.memory.block(slice(start, start + 70))))
        return summary


def streamed(y, weights=None):
    rows = Rows.of(y, weights)
    return Rows(Streamed(rows.source), rows.screen)


@pytest.mark.parametrize("loss", [*STREAMING, "(y-h)^2 / y", "sqrt(1 + (y-h)^2)"])
@pytest.mark.parametrize("weighted", [False, True])
def test_streamed_rows_give_the_same_answer(loss, weighted):
    rng = np.random.default_rng(5)
    y, weights = rng.integers(1, 30, 500), rng.random(500) if weighted else None
    solution = solve_constant(streamed(y, weights), mr.losses.as_loss(loss))
    fit = mr.fit_constant(y, loss, weights=weights)
    assert np.allclose(solution.minimizers, fit.minimizers, rtol=1e-13)
    assert solution.risk == pytest.approx(fit.risk, rel=1e-13)


@pytest.mark.parametrize("loss", [*GATHERING, "log(1 + (y-h)^2)"])
def test_solvers_that_gather_refuse_streamed_rows(loss):
    with pytest.raises(mr.InputError, match="every row in memory"):
        solve_constant(streamed([1, 2, 3]), mr.losses.as_loss(loss))


def test_streamed_modes_stop_at_their_limit(monkeypatch):
    monkeypatch.setattr(modes, "MOST_STREAMED_VALUES", 50)
    with pytest.raises(mr.InputError, match="at most 50 distinct"):
        solve_constant(streamed(np.arange(500) / 7), mr.losses.ZeroOne())


def test_small_fits_load_neither_numba_nor_scipy():
    fits = f"minrisk.fit_constant([72, 90, 61, 85, 92, 75], {[*STREAMING, *GATHERING, '(y-h)^4']})"
    script = f"import sys, minrisk; {fits}; sys.exit('numba' in sys.modules or 'scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
