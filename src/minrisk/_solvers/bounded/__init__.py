"""The proved global minimum under the losses that level off: capped, Welsch and Tukey."""

import numpy as np

from minrisk._data.rows import Rows
from minrisk._solvers.bounded.branch import valley_floors
from minrisk._solvers.bounded.sweep import best_means
from minrisk._solvers.bounded.windows import CAPPED, CURVATURE, HEIGHT, POINT, PULL, TUKEY, WELSCH, Windows
from minrisk._solvers.distinct import Distinct
from minrisk._solvers.floats import EPSILON, RISK_TIE, tidy
from minrisk._solvers.solution import Solution
from minrisk._types import Floats
from minrisk.losses import Capped, Tukey, Welsch


def solve(rows: Rows, loss: Capped | Tukey | Welsch) -> Solution:
    data = Distinct.gather(rows, loss)
    with np.errstate(all="ignore"):
        if isinstance(loss, Capped):
            windows = Windows(data, CAPPED, loss.c)
            points, floor = best_means(windows), np.inf
        else:
            windows = (
                Windows(data, WELSCH, loss.s) if isinstance(loss, Welsch) else Windows(data, TUKEY, loss.c)
            )
            points, floor = valley_floors(windows)
        best = _tied_valleys(windows, points)
        doubts = 4 * EPSILON * windows.scale * np.fmin(best[PULL] / np.abs(best[CURVATURE]), 1e6)
    tied = [tidy(h, doubt) / windows.shrink for h, doubt in zip(best[POINT], doubts, strict=True)]
    minimizers, risk = tuple((h, h) for h in tied), data.risk(loss, tied[0])
    if isinstance(loss, Capped):
        return Solution(minimizers, risk)
    height = float(best[HEIGHT, 0])
    return Solution(
        minimizers, risk, "global", risk * (4 * RISK_TIE + (1 - floor / height if floor < height else 0))
    )


def _tied_valleys(windows: Windows, points: Floats) -> Floats:
    """The probes of the best points, with one from the middle of each group that no ridge divides."""
    probes = windows.probe(np.unique(points))
    level = probes[HEIGHT].min() * (1 + RISK_TIE)
    probes = probes[:, probes[HEIGHT] <= level]
    tied = probes[POINT]
    if len(tied) == 1:
        return probes
    # Off centre, since halfway between two valleys of symmetric data there may be a third.
    between = windows.probe(tied[:-1] * 0.55 + tied[1:] * 0.45)[HEIGHT]
    ridges = np.flatnonzero((between > level * (1 + RISK_TIE)) | (np.diff(tied) > windows.scale))
    firsts, lasts = np.append(0, ridges + 1), np.append(ridges, len(tied) - 1)
    return probes[:, np.clip(tied.searchsorted(tied[firsts] / 2 + tied[lasts] / 2), firsts, lasts)]
