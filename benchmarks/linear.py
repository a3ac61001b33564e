"""Linear fits beside NumPy, pinball-qr, scikit-learn, statsmodels and R's quantreg.

Peers get a ready design matrix. R runs if Rscript is on PATH, and the diamonds jobs if MINRISK_SHARED names a
folder that holds data/diamonds.csv.
"""

import contextlib
import functools
import os
import shutil
import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from harness import Job
from pinball.linear.solvers import get_solver
from sklearn.linear_model import HuberRegressor

import minrisk as mr

# R loads the data once and then fits for each line that it reads, so its start-up is not timed.
R_SERVER = """
suppressMessages(library(quantreg))
args <- commandArgs(TRUE)
data <- matrix(readBin(args[1], "double", file.size(args[1]) / 8), nrow = as.integer(args[2]))
y <- data[, 1]; X <- data[, -1]; input <- file("stdin", "r")
while (length(request <- scan(input, "", nlines = 1, quiet = TRUE))) {
  fit <- suppressWarnings(rq.fit(X, y, as.numeric(request[2]), request[1]))
  cat(sprintf("%.17g", fit$coefficients), "\\n"); flush(stdout())
}
"""


class Risk:
    """A peer's risk, worked out only when the answers are compared, so that the peer is not timed for it."""

    def __init__(self, design, y, loss, coefficients):
        self.work_out = lambda: mr.mean_loss(y, design @ coefficients, loss)

    def __array__(self, dtype=None, copy=None):
        return np.array(self.work_out(), dtype=dtype)


@contextlib.contextmanager
def quantreg(design, y):
    """A function of a method and a level that gives R's coefficients; None without R."""
    if not shutil.which("Rscript"):
        yield None
        return
    with tempfile.TemporaryDirectory() as folder:
        script, data = Path(folder, "fit.R"), Path(folder, "data")
        script.write_text(R_SERVER)
        np.vstack([y, design.T]).tofile(data)
        command = ["Rscript", script, data, str(len(y))]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

            def fit(method, level):
                print(method, level, file=server.stdin, flush=True)
                return np.array(server.stdout.readline().split(), dtype=float)

            yield fit


def made_up(size, width):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(size, width))
    return X, np.column_stack([np.ones(size), X]), X @ rng.normal(size=width) + rng.standard_t(3, size)


def our_risk(X, y, loss):
    return mr.fit_linear(X, y, loss).risk


def pinball_jobs(name, X, design, y, methods, target):
    def pinball_qr(method, level):
        with warnings.catch_warnings(action="ignore"):
            return get_solver(method).solve(design, y, level).coefficients

    def peer(fit, method, level):
        return lambda: Risk(design, y, f"pinball:{level}", fit(method, level))

    with quantreg(design, y) as r:
        libraries = {"pinball-qr": pinball_qr} | ({"R": r} if r else {})
        for level in (0.5, 0.9):
            peers = {
                f"{library} {method}": peer(fit, method, level)
                for library, fit in libraries.items()
                for method in methods
            }
            ours = functools.partial(our_risk, X, y, f"pinball:{level}")
            yield Job(f"pinball:{level}, {name}", ours, peers, target, 1e-10, [design, y])


def jobs():
    yield from pinball_jobs("1,000 x 5", *made_up(1000, 5), ["br", "fn"], 1)
    for size, width in [(10**5, 10), (10**6, 10), (10**5, 50)]:
        yield from pinball_jobs(f"{size:,} x {width}", *made_up(size, width), ["pfn"], 4)
    if shared := os.environ.get("MINRISK_SHARED"):
        diamonds = pd.read_csv(Path(shared, "data", "diamonds.csv"))
        X = diamonds[["carat", "cut", "color", "clarity"]]
        design = sm.add_constant(pd.get_dummies(X, drop_first=True).to_numpy(float))
        yield from pinball_jobs("diamonds", X, design, diamonds["price"].to_numpy(float), ["fn", "pfn"], 2)

    X, design, y = made_up(10**6, 10)
    lstsq = {"lstsq": lambda: Risk(design, y, "squared", np.linalg.lstsq(design, y)[0])}
    huber = {"HuberRegressor": lambda: HuberRegressor().fit(X, y), "RLM": lambda: sm.RLM(y, design).fit()}
    for loss, note, peers, target, tolerance in [
        ("squared", "", lstsq, 2, 1e-10),
        ("absolute", " (the peer fits least squares)", lstsq, 1, None),
        ("huber:1.345", " (the peers also fit a scale)", huber, 10, None),
    ]:
        ours = functools.partial(our_risk, X, y, loss)
        yield Job(f"{loss}, 1,000,000 x 10{note}", ours, peers, target, tolerance, [X, y])
