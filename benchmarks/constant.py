"""The best constant in memory: the whole public call, with its checks and its risk."""

import numpy as np
import polars as pl
import scipy.stats
from harness import Job
from statsmodels.robust import norms

import minrisk as mr

random = np.random.default_rng(2027)


def value(y, loss, weights=None):
    return lambda: mr.fit_constant(y, loss, weights=weights).value


def quantiles():
    for power in (6, 7, 8):
        y = random.normal(10, 2, 10**power + 1)
        series = pl.Series(y)
        peers = {"Polars": series.median, "NumPy": lambda y=y: np.median(y)}
        yield Job(f"median, 10^{power}", value(y, "absolute"), peers, 2, data=[y])
        peers = {"Polars": lambda series=series: series.quantile(0.9, "nearest")}
        yield Job(f"0.9 quantile, 10^{power}", value(y, "pinball:0.9"), peers, 2, data=[y])


def other_losses():
    y, w = random.normal(10, 2, 10**7), random.uniform(0.5, 2, 10**7)
    peers = {"NumPy": lambda: np.quantile(y, 0.5, weights=w, method="inverted_cdf")}
    yield Job("weighted median, 10^7", value(y, "absolute", w), peers, 40, data=[y, w])
    peers = {"SciPy": lambda: scipy.stats.expectile(y, 0.9)}
    yield Job("expectile, 10^7", value(y, "expectile:0.9"), peers, 30, data=[y])
    peers = {"statsmodels": lambda: norms.estimate_location(y, 1.0, norms.HuberT(1.345))}
    yield Job("Huber, 10^7", value(y, "huber:1.345"), peers, 100, tolerance=1e-6, data=[y])

    series = pl.Series(y)
    peers = {"Polars": lambda: (series.mean(), series.var(0)), "NumPy": lambda: (y.mean(), y.var())}
    yield Job(
        "mean and risk, 10^7", lambda: ((fit := mr.fit_constant(y)).value, fit.risk), peers, 2, data=[y]
    )

    few = y[:100]
    yield Job("median, 100, in a loop", value(few, "absolute"), {"NumPy": lambda: np.quantile(few, 0.5)}, 1)

    many, at = y[: 10**6], np.linspace(0, 20, 1000)
    peers = {"NumPy loop": lambda: [np.abs(many - h).mean() for h in at]}
    yield Job("absolute risk at 1,000 points, 10^6", lambda: mr.risk(many, "absolute", at=at), peers, 40)
    peers = {"NumPy loop": lambda: [scipy.special.huber(1, many - h).mean() for h in at]}
    yield Job("Huber risk at 1,000 points, 10^6", lambda: mr.risk(many, "huber:1", at=at), peers, 40)


def awkward_data():
    """The peer is minrisk itself on smooth data, so a ratio of 0.5 is twice the time."""
    n = 10**7
    smooth, w = random.normal(10, 2, n), random.uniform(0.5, 2, n)
    shapes = {
        "sorted": np.sort(smooth),
        "reversed": np.sort(smooth)[::-1].copy(),
        "periodic": np.resize(smooth[:1024], n),
        "heavily tied": np.round(smooth / 2),
        "two values": np.resize([0.0, 1.0], n),
        "heavy-tailed": random.standard_cauchy(n),
    }
    few_heavy = w.copy()
    few_heavy[random.integers(0, n, 10)] = n / 5
    for loss in ("absolute", "huber:1", "expectile:0.9", "squared"):
        for shape, y in shapes.items():
            yield Job(f"{loss}, {shape}", value(y, loss), {"smooth": value(smooth, loss)}, 0.5, None)
        peers = {"smooth": value(smooth, loss, w)}
        yield Job(f"{loss}, few heavy weights", value(smooth, loss, few_heavy), peers, 0.5, None)


def jobs():
    yield from quantiles()
    yield from other_losses()
    yield from awkward_data()
