"""The fields that say how good a fit is, and how many rows it rests on."""

import math
from typing import Any

from minrisk._models.fit import Fit
from minrisk._solvers.solution import GUARANTEES
from minrisk._storage.record import Record, write_numbers

FRAMES = ("pandas", "polars", "pyarrow")


def write_summary(fit: Fit) -> dict[str, Any]:
    risk, gap = write_numbers([fit.risk, fit.gap])
    rows = {"n": int(fit.n), "n_missing": int(fit.n_missing)}
    return {"risk": risk, "guarantee": fit.guarantee, "gap": gap} | rows


def read_summary(record: Record) -> dict[str, Any]:
    """Keyword arguments for any kind of fit."""
    risk, gap, n = record.number("risk"), record.number("gap"), record.count("n")
    record.require(not (n and math.isnan(risk)), "risk", "be a number, as there are rows")
    record.require(not gap < 0, "gap", "be 0 or more")
    return {
        "risk": risk,
        "guarantee": record.choice("guarantee", GUARANTEES),
        "gap": None if math.isnan(gap) else gap,
        "n": n,
        "n_missing": record.count("n_missing"),
    }
