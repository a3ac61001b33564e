"""The linear model in a model file: a term for each column, with its own coefficients."""

from typing import Any, get_args

import numpy as np

from minrisk._data.design import MOST_COLUMNS, Coding, Term
from minrisk._data.predictors import Measure
from minrisk._models.linear import LinearFit
from minrisk._solvers.linear.links import LINKS
from minrisk._storage.record import Record, write_numbers
from minrisk._storage.summary import FRAMES, read_summary, write_summary
from minrisk._storage.values import PlainType, read_values
from minrisk.losses import Loss


def write_linear(fit: LinearFit) -> dict[str, Any]:
    terms, start = [], 0
    for term in fit.coding.terms:
        own = slice(start, start := start + len(term.names))
        coef, origin = write_numbers(fit.coef[own]), write_numbers(fit.origin[own])
        if term.levels is None:
            numeric = {"levels": None, "measure": term.measure}
            terms.append({"name": term.name, **numeric, "coef": coef[0], "origin": origin[0]})
        else:
            levels = {"levels": list(term.levels), "has_baseline": term.has_baseline}
            terms.append({"name": term.name, **levels, "coef": coef, "origin": origin})
    intercept, at_origin = write_numbers([fit.intercept, fit.at_origin])
    return {
        **write_summary(fit),
        "unique": None if fit.unique is None else bool(fit.unique),
        "rank": int(fit.rank),
        "frame": fit.frame_kind,
        "link": fit.link,
        "has_intercept": fit.has_intercept,
        "intercept": intercept,
        "at_origin": at_origin,
        "named": fit.coding.named,
        "terms": terms,
    }


def read_linear(record: Record, loss: Loss) -> LinearFit:
    terms, coefs, origins = [], [], []
    for each in record.records("terms", most=MOST_COLUMNS):
        terms.append(term := _read_term(each))
        size = None if term.levels is None else len(term.levels) - term.has_baseline
        coefs += each.numbers("coef", size, finite=True).tolist()
        origins += each.numbers("origin", size, finite=True).tolist()
        record.require(len(coefs) <= MOST_COLUMNS, "terms", f"have at most {MOST_COLUMNS:,} coefficients")
    record.require(len({term.name for term in terms}) == len(terms), "terms", "have distinct names")
    coef, origin = np.array(coefs), np.array(origins)
    intercept, at_origin = record.number("intercept"), record.number("at_origin", finite=True)
    with np.errstate(all="ignore"):
        # Predictions ignore the intercept, so one that disagrees with them would mislead.
        error, scale = abs(at_origin - origin @ coef - intercept), abs(at_origin) + abs(origin) @ abs(coef)
        agrees = error <= 1e-9 * scale or np.isinf(scale)
    record.require(agrees, "intercept", "be at_origin less the sum of origin times coef")
    return LinearFit(
        intercept=intercept,
        coef=coef,
        link=record.choice("link", LINKS),
        unique=None if record["unique"] is None else record.field("unique", bool),
        rank=record.count("rank"),
        has_intercept=record.field("has_intercept", bool),
        coding=Coding(tuple(terms), record.field("named", bool)),
        origin=origin,
        at_origin=at_origin,
        frame_kind=record.choice("frame", FRAMES),
        loss=loss,
        **read_summary(record),
    )


def _read_term(record: Record) -> Term:
    name = record.field("name", str)
    if record["levels"] is None:
        return Term(name, measure=record.choice("measure", get_args(Measure)))
    levels = tuple(read_values(record, "levels", PlainType("mixed"), record.field("levels", list)))
    record.require(len(levels) <= MOST_COLUMNS, "levels", f"have at most {MOST_COLUMNS:,} entries")
    has_baseline = record.field("has_baseline", bool)
    record.require(has_baseline < len(levels) == len(set(levels)), "levels", "be distinct, and have a coef")
    return Term(name, levels, has_baseline)
