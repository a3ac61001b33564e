"""Every model, loss, kind of input and interface, at four sizes, beside what a user would otherwise write.

A peer gives the value and its risk, as a fit does. The data are skewed, and no other suite uses them.
"""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import statsmodels.api as sm
from files import MINRISK, process
from harness import Job
from pinball.linear.solvers import get_solver
from scipy import optimize, special, stats
from sklearn import dummy, linear_model, metrics

import minrisk as mr
from minrisk.sklearn import ConstantRegressor, LinearRegressor

POWERS = (2, 4, 6, 7)


def pinball(r, q):
    return np.maximum(q * r, (q - 1) * r).mean()


def by_search(y, loss):
    return optimize.minimize_scalar(lambda h: loss(y - h).mean(), bounds=(y.min(), y.max())).fun


def by_grid(y, loss):
    return min(loss(y - h).mean() for h in np.linspace(y.min(), y.max(), 50))


def quantile(y, q, weights=None):
    return np.quantile(y, q, weights=weights, method="inverted_cdf")


def constant_losses(y, w, **_):
    """(loss, what a user would write, how closely it agrees)."""
    whole = np.round(y)
    for loss, peer, tolerance in [
        ("squared", lambda: (y.mean(), y.var())[1], 1e-9),
        ("absolute", lambda: np.abs(y - np.median(y)).mean(), 1e-9),
        ("pinball:0.95", lambda: pinball(y - quantile(y, 0.95), 0.95), 1e-9),
        ("cost:under=3,over=1", lambda: 4 * pinball(y - quantile(y, 0.75), 0.75), 1e-9),
        ("expectile:0.8", lambda: (abs(0.8 - ((r := y - stats.expectile(y, 0.8)) < 0)) * r * r).mean(), 1e-9),
        ("huber:5", lambda: by_search(y, partial(special.huber, 5)), 1e-6),
        ("insensitive:2", lambda: by_search(y, lambda r: np.maximum(abs(r) - 2, 0)), 1e-5),
        ("percentage", lambda: np.abs(1 - quantile(y, 0.5, 1 / y) / y).mean(), 1e-9),
        ("power:1.5", lambda: by_search(y, lambda r: abs(r) ** 1.5), 1e-6),
        ("max_error", lambda: np.ptp(y) / 2, 1e-9),
        ("poisson", lambda: metrics.mean_poisson_deviance(y, np.full(len(y), y.mean())), 1e-9),
        ("capped:10", lambda: by_grid(y, lambda r: np.minimum(r * r, 100)), 0.2),
        ("welsch:10", lambda: by_grid(y, lambda r: 1 - np.exp(-r * r / 100)), 0.2),
        ("sqrt(1 + (y-h)^2)", lambda: by_search(y, lambda r: np.sqrt(1 + r * r)), 1e-6),
    ]:
        yield f"constant, {loss}", partial(least_risk, mr.fit_constant, y, loss), peer, tolerance
    mode = lambda: 1 - stats.mode(whole).count / len(y)  # noqa: E731
    yield "constant, zero_one", partial(least_risk, mr.fit_constant, whole, "zero_one"), mode, 1e-9
    weighted = lambda: np.average(np.abs(y - quantile(y, 0.5, w)), weights=w)  # noqa: E731
    yield (
        "constant, absolute, weighted",
        partial(least_risk, mr.fit_constant, y, "mae", weights=w),
        weighted,
        1e-9,
    )
    yield "mean_loss, absolute", lambda: mr.mean_loss(y, w, "absolute"), lambda: np.abs(y - w).mean(), 1e-9


def least_risk(fit, *arguments, **options):
    return fit(*arguments, **options).risk


def constant_inputs(y, **_):
    def with_numpy(values):
        values = np.asarray(values)
        return np.abs(values - np.median(values)).mean()

    def with_methods(series):
        return (series - series.median()).abs().mean()

    def with_arrow(array):
        return pc.mean(pc.abs(pc.subtract(array, pc.quantile(array)[0]))).as_py()

    def with_dask(array):
        return abs(array - da.percentile(array, 50)).mean().compute()

    for kind, values, peer, tolerance in [
        ("list", y.tolist(), with_numpy, 1e-9),
        ("float32", y.astype(np.float32), with_numpy, 1e-5),
        ("integers", y.astype(np.int64), with_numpy, 1e-9),
        ("strided", np.repeat(y, 2)[::2], with_numpy, 1e-9),
        ("pandas", pd.Series(y), with_methods, 1e-9),
        ("Polars", pl.Series(y), with_methods, 1e-9),
        ("Arrow", pa.array(y), with_arrow, 1e-9),
        ("Dask (the peer is approximate)", da.from_array(y, chunks=len(y) // 4), with_dask, 0.05),
    ]:
        ours = partial(least_risk, mr.fit_constant, values, "absolute")
        yield f"constant, absolute, {kind}", ours, partial(peer, values), tolerance


def groups(y, key, **_):
    frame, polars = pd.DataFrame({"y": y, "key": key}), pl.DataFrame({"y": y, "key": key})
    by_key, error = partial(frame.groupby, "key"), (pl.col("y") - pl.col("y").median()).abs()

    def by_apply():
        return by_key().y.apply(
            lambda y: by_search(y.values, partial(special.huber, 5)) * len(y)
        ).sum() / len(y)

    for name, table, loss, peer in [
        ("squared, pandas", frame, "mse", lambda: ((frame.y - by_key().y.transform("mean")) ** 2).mean()),
        ("absolute, pandas", frame, "mae", lambda: (frame.y - by_key().y.transform("median")).abs().mean()),
        (
            "absolute, Polars",
            polars,
            "mae",
            lambda: polars.group_by("key").agg(error.sum())["y"].sum() / len(y),
        ),
        ("huber:5, pandas", frame, "huber:5", by_apply),
    ]:
        yield (
            f"groups, {name}",
            partial(least_risk, mr.fit_groups, table["y"], table["key"], loss),
            peer,
            1e-6,
        )


def lines(y, X, **_):
    design, frame = sm.add_constant(X), pd.DataFrame(X, columns=list("abc"))

    def least_squares(X):
        design = np.column_stack([np.ones(len(y)), X])
        return np.mean((y - design @ np.linalg.lstsq(design, y)[0]) ** 2)

    def quantiles():
        with warnings.catch_warnings(action="ignore"):
            solver = get_solver("br" if len(y) <= 10**4 else "pfn")
            return pinball(y - design @ solver.solve(design, y, 0.75).coefficients, 0.75)

    def poisson():
        model = linear_model.PoissonRegressor(alpha=0, solver="newton-cholesky")
        return metrics.mean_poisson_deviance(y, model.fit(X, y).predict(X))

    for name, columns, loss, peer, tolerance in [
        ("squared", X, "squared", partial(least_squares, X), 1e-9),
        ("squared, pandas", frame, "squared", partial(least_squares, frame), 1e-9),
        ("pinball:0.75", X, "pinball:0.75", quantiles, 1e-8),
        (
            "huber:5 (the peer also fits a scale)",
            X,
            "huber:5",
            lambda: linear_model.HuberRegressor().fit(X, y),
            None,
        ),
        ("poisson", X, "poisson", poisson, 1e-6),
    ]:
        yield f"linear, {name}", partial(least_risk, mr.fit_linear, columns, y, loss), peer, tolerance


def estimators(y, X, **_):
    for name, ours, peer in [
        (
            "ConstantRegressor, absolute",
            ConstantRegressor("absolute"),
            dummy.DummyRegressor(strategy="median"),
        ),
        ("LinearRegressor, squared", LinearRegressor(), linear_model.LinearRegression()),
    ]:
        calls = [lambda model=model: model.fit(X, y).predict(X[:1]) for model in (ours, peer)]
        yield name, *calls, 1e-9


SCRIPT = "import sys, numpy, pandas; f = pandas.read_csv(sys.argv[1], usecols=sys.argv[2:]); print({})"


def commands(y, X, key, **_):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        pl.DataFrame({"y": y, "x": X[:, 0], "key": key}).write_csv(path, float_precision=3)
        for name, options, script in [
            ("constant", ["-l", "absolute"], "(f.y - f.y.median()).abs().mean()"),
            (
                "groups",
                ["-l", "absolute", "--by", "key"],
                "(g := f[f.key == 0].y).sub(f.groupby('key').y.median()[0]).abs().mean()",
            ),
            ("linear", ["-l", "squared", "-x", "x"], "numpy.polyfit(f.x, f.y, 1, full=True)[1][0] / len(f)"),
        ]:

            def ours(options=options):
                return process(MINRISK, "fit", path, "-y", "y", "--json", *options)["fits"][0]["risk"]

            peer = partial(process, SCRIPT.format(script), path, "y", *options[3:])
            yield f"command line on a CSV, {name}", ours, peer, 1e-9


def jobs():
    for power in POWERS:
        random, n = np.random.default_rng(power), 10**power
        X = random.exponential(1, (n, 3))
        data = {
            "X": X,
            "y": 1 + random.gamma(2, 8 + X @ [3, 1, 0]),
            "w": random.lognormal(0, 1, n),
            "key": random.integers(0, int(n**0.5), n),
        }
        for family in (constant_losses, constant_inputs, groups, lines, estimators, commands):
            for name, ours, peer, tolerance in family(**data):
                yield Job(name, ours, {"peer": peer}, 1, tolerance, column=f"10^{power} rows")
