"""Modes, and proved fits under losses that are not convex."""

import numpy as np
import polars as pl
from harness import Job
from scipy import stats

import minrisk as mr


def mode_job(name, y):
    series = pl.Series(y)
    peers = {"SciPy": lambda: stats.mode(y).mode, "Polars": lambda: series.mode().min()}
    return Job(f"zero_one, 10^7 {name}", lambda: mr.fit_constant(y, "zero_one").value, peers, 2, 0, [y])


def welsch(r, s):
    return 1 - np.exp(-np.square(r / s))


def tukey(r, c):
    rest = np.maximum(1 - np.square(r / c), 0)
    return c * c / 6 * (1 - rest * rest * rest)


def valley_job(name, y, formula, scale):
    loss = f"{formula.__name__}:{scale}"
    proved = mr.fit_constant(y, loss).risk

    def grid_search():
        least = min(formula(y - h, scale).mean() for h in np.linspace(y.min(), y.max(), 1000))
        assert proved <= least * (1 + 1e-12)  # A grid comes close, but must never do better.
        return least

    peers = {"1,000-point grid": grid_search}
    return Job(f"{loss}, 10^5 {name}", lambda: mr.fit_constant(y, loss).risk, peers, 10, 1e-2, [y])


def jobs():
    rng = np.random.default_rng(0)
    for values in 10, 1000, 10**6:
        yield mode_job(f"integers of {values:,} values", rng.integers(0, values, 10**7))
    yield mode_job("integers with a long tail", rng.zipf(1.5, 10**7) % 2**50)
    for values in 1000, 10**6:
        yield mode_job(
            f"integers of {values:,} scattered values", rng.choice(rng.integers(0, 10**12, values), 10**7)
        )
    samples = {
        "rows in three clusters": rng.normal(size=10**5) + rng.choice([0, 6, 20], 10**5),
        "uniform rows": rng.uniform(0, 30, 10**5),
    }
    for name, y in samples.items():
        for formula, scale in (welsch, 0.1), (welsch, 2), (tukey, 0.3), (tukey, 4.685):
            yield valley_job(name, y, formula, scale)
