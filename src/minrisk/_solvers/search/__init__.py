"""The best constant that a search can find, for a formula or a function about which nothing is proved."""

from typing import TypeAlias

import numpy as np

from minrisk._data.rows import Rows
from minrisk._errors import InputError, NoMinimumError
from minrisk._solvers.distinct import Distinct
from minrisk._solvers.search.basin import Basin
from minrisk._solvers.search.candidates import landmarks
from minrisk._solvers.search.descend import Survey, descend, first_look
from minrisk._solvers.search.landscape import Landscape
from minrisk._solvers.search.summary import Summary
from minrisk._solvers.solution import Solution, representative
from minrisk.losses import Loss

Intervals: TypeAlias = tuple[tuple[float, float], ...]

_MOST_UNSUMMARISED = 20_000
_MOST_RUNS = 2**12
_MOST_RIVALS = 4


def solve(rows: Rows, loss: Loss) -> Solution:
    data = Distinct.gather(rows, loss)
    with np.errstate(all="ignore"):
        landscape = Landscape(data, loss)
        summarised = _search_summary(landscape) if len(data.values) > _MOST_UNSUMMARISED else None
        minimizers = summarised or _search(landscape)[0]
        risk = float(landscape.risks(np.array([representative(*minimizers[0])]))[0])
    return Solution(minimizers, risk, "searched", None)


def _search_summary(whole: Landscape) -> Intervals | None:
    """The minimisers of a summary that matches all the rows at them, and at every rival valley.

    None if the risk is too rough for a summary or seems to have no minimum: every row must then have its say.
    """
    summary = Summary(whole.data)
    while len(summary.runs) <= _MOST_RUNS:
        landscape = Landscape(summary.rows(), whole.loss, effort=1 / 32)
        try:
            minimizers, survey = _search(landscape)
        except (InputError, NoMinimumError):
            return None
        ends = np.unique(minimizers)
        ends = ends[np.isfinite(ends)]
        if len(ends) > 2 * _MOST_RIVALS:
            return None
        step = 1e-6 * landscape.bulk + 4 * np.spacing(np.abs(ends))  # A kink may show only from one side.
        errors, noise = summary.errors(whole.loss, np.concatenate([ends - step, ends, ends + step]))
        dips = survey.dips(len(survey.points))
        rivals = survey.points[dips[survey.risks[dips] <= survey.risks.min() + 16 * errors.sum()]]
        rivals = rivals[np.abs(rivals[:, None] - ends).min(axis=1) > 1e-5 * landscape.bulk]
        if len(rivals) > _MOST_RIVALS:
            return None
        if len(rivals):
            errors = np.maximum(errors, summary.errors(whole.loss, rivals)[0])
        if not np.isfinite(errors).all():
            return None
        climb = landscape.risks(ends[0] + landscape.bulk * np.array([-0.01, 0.01])).min() - survey.risks.min()
        allowed = max(noise, 1e-7 * climb if climb < np.inf else 0)
        if errors.max() <= allowed:
            return minimizers
        summary.refine(errors / allowed)
    return None


def _search(landscape: Landscape) -> tuple[Intervals, Survey]:
    marks = landmarks(landscape)
    survey = first_look(landscape, marks)
    _require_variation(landscape, survey)
    survey = descend(landscape, survey)
    if np.isneginf(survey.risks).any():
        h = min(survey.points[np.isneginf(survey.risks)], key=abs)
        raise NoMinimumError(
            f"the risk under {landscape.loss} has no minimum: it falls to -inf at h = {h:.6g}"
        )
    return _settle(
        [Basin(landscape, marks.values, survey, *run) for run in _tied_runs(landscape, survey)]
    ), survey


def _require_variation(landscape: Landscape, survey: Survey) -> None:
    points, risks, noise = survey.select(np.flatnonzero(survey.risks < np.inf))
    if not len(points):
        raise InputError(
            f"the risk under {landscape.loss} is undefined or too large for a float at every h tried; "
            f"check that it is defined for y from {landscape.low:.6g} to {landscape.high:.6g}, or rescale y"
        )
    is_everywhere = len(points) == len(survey.points)
    if is_everywhere and np.max(risks - noise) <= np.min(risks + noise) > -np.inf:
        raise NoMinimumError(
            f"the risk under {landscape.loss} does not depend on h: every prediction is as good"
        )


def _tied_runs(landscape: Landscape, survey: Survey) -> list[tuple[int, int]]:
    """The first and last index of each run of best points that no ridge divides."""
    points, risks, noise = survey
    level = np.min(risks + noise)
    ties = risks - noise <= level
    if (near := ties & ~landscape.is_far(points)).any():  # A far point may tie only because it is so blurred.
        ties &= near | (noise <= 1000 * noise[near].max())
    tied = np.flatnonzero(ties)
    between = Survey.of(landscape, points[tied[:-1]] * 0.55 + points[tied[1:]] * 0.45)
    highest = np.maximum.reduceat((risks - 100 * noise)[: tied[-1] + 1], tied)[:-1]
    ridges = np.flatnonzero(np.maximum(highest, between.risks - 100 * between.noise) > level)
    return list(zip(tied[np.append(0, ridges + 1)], tied[np.append(ridges, -1)], strict=True))


def _settle(basins: list[Basin]) -> Intervals:
    """The basins' minimisers, sorted and disjoint. It is enough that one of them attains the least risk."""
    found, refusals = [], []
    for basin in basins:
        try:
            found.append(basin.minimizers())
        except NoMinimumError as refusal:
            refusals.append(refusal)
    if not found:
        raise refusals[0]
    disjoint: list[tuple[float, float]] = []
    for low, high in sorted(found):
        if disjoint and low <= disjoint[-1][1]:
            low, high = disjoint[-1][0], max(high, disjoint.pop()[1])
        disjoint.append((low, high))
    return tuple(disjoint)
