"""From a first look at the whole line to the floors of its lowest valleys."""

from typing import NamedTuple

import numpy as np

from minrisk._solvers.distinct import Distinct
from minrisk._solvers.floats import RISK_TIE
from minrisk._solvers.search.candidates import ladder, thinned
from minrisk._solvers.search.landscape import Landscape
from minrisk._types import Floats, Integers

_OFFSETS = np.array([-1, -2 / 3, -1 / 3, 1 / 3, 2 / 3, 1])
_MOST_ROUNDS = 80


class Survey(NamedTuple):
    """Points in order, with their risks and the rounding in each."""

    points: Floats
    risks: Floats
    noise: Floats

    @classmethod
    def of(cls, landscape: Landscape, points: Floats) -> "Survey":
        return cls(points, landscape.risks(points), landscape.noise(points))

    def including(self, landscape: Landscape, points: Floats) -> "Survey":
        new = Survey.of(landscape, np.setdiff1d(points, self.points))
        both = Survey(*map(np.concatenate, zip(self, new, strict=True)))
        return both.select(np.argsort(both.points))

    def select(self, which: Integers) -> "Survey":
        return Survey(*(column[which] for column in self))

    def dips(self, count: int) -> Integers:
        """The lowest few points that are below a neighbour and above neither. The two ends never count."""
        inner, noise = self.risks[1:-1], self.noise[1:-1]
        lower, higher = np.sort([self.risks[:-2], self.risks[2:]], axis=0)
        dips = 1 + np.flatnonzero((inner <= lower + noise) & (inner + noise < higher))
        return dips[np.argsort((self.risks + self.noise)[dips], kind="stable")[:count]]


def first_look(landscape: Landscape, marks: Distinct) -> Survey:
    # Where the risk may jump, a landmark's neighbours say nothing about it, so more are worth a look.
    jumps = landscape.tree is None or any(node.op == "if" for node in landscape.tree.walk())
    count = landscape.affordable(2**24 if jumps else 2**22, 32, 2**14)
    chosen = thinned(marks, count)
    rungs = ladder(landscape, landscape.affordable(2**20, 1, 8))
    survey = Survey.of(landscape, np.unique(np.concatenate([rungs, _with_midpoints(chosen)])))

    # Far out, a formula's terms may cancel and leave only rounding: such points are no evidence.
    usual = landscape.noise(thinned(marks, 64)).max()
    is_rounding = survey.noise > np.maximum(1e-3 * np.abs(survey.risks), 1e3 * usual)
    if landscape.tree is None:  # Further out still, a function's rounding may be too complete to show.
        lost = survey.points[is_rounding & landscape.is_far(survey.points)]
        is_rounding |= survey.points >= lost[lost > 0].min(initial=np.inf)
        is_rounding |= survey.points <= lost[lost < 0].max(initial=-np.inf)
    survey = survey.select(np.flatnonzero(~is_rounding))

    while len(marks.values) > count:  # Go back for the landmarks left out near the best points.
        dips = survey.dips(4)
        ends = marks.values.searchsorted(
            survey.points[np.clip([dips - 3, dips + 3], 0, len(survey.points) - 1)]
        )
        near = [
            thinned(Distinct(marks.values[a:b], marks.weights[a:b]), max(count // 8, 8)) for a, b in ends.T
        ]
        if np.isin(np.concatenate([[], *near]), survey.points).all():
            break
        survey = survey.including(landscape, np.concatenate([_with_midpoints(each) for each in near]))
    return survey


def _with_midpoints(points: Floats) -> Floats:
    return np.concatenate([points, points[:-1] / 2 + points[1:] / 2])


def descend(landscape: Landscape, survey: Survey) -> Survey:
    """The survey, and the point that a shrinking pattern search reaches from each of its lowest dips."""
    dips = survey.dips(landscape.affordable(2**19, 4, 512))
    points, risks, noise = survey.select(dips)
    radii = np.maximum(points - survey.points[dips - 1], survey.points[dips + 1] - points)
    active = np.arange(len(dips))
    for _ in range(_MOST_ROUNDS):
        if not len(active):
            break
        trials = np.clip(points[active, None] + radii[active, None] * _OFFSETS, *survey.points[[1, -2]])
        heights = landscape.risks(trials.ravel()).reshape(trials.shape)
        best, lowest, highest = heights.argmin(axis=1), heights.min(axis=1), heights.max(axis=1)
        moves = lowest < risks[active]
        points[active[moves]], risks[active[moves]] = trials[moves, best[moves]], lowest[moves]
        radii[active] /= np.where(moves & (np.abs(_OFFSETS[best]) == 1), 1, 3)
        # The noise falls with the risk, where that is on its way to 0.
        relief = highest - risks[active]
        is_level = relief <= np.minimum(noise[active], RISK_TIE * np.abs(risks[active])) / 4
        is_hopeless = risks[active] - 64 * relief > np.min(risks + noise) + noise[active]
        active = active[~is_level & ~is_hopeless & (radii[active] > np.spacing(np.abs(points[active])) / 2)]
    return survey.including(landscape, points)
