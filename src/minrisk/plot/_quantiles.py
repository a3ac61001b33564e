"""How a coefficient changes with the quantile level."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from minrisk._errors import InputError, suggest
from minrisk._evaluate.interval import confidence_interval
from minrisk._models.linear import fit_linear
from minrisk._types import Data, NanPolicy
from minrisk.losses import Pinball, Squared
from minrisk.plot._marks import padded
from minrisk.plot._style import BLUE, LINE_WIDTH, RED, axes_or_new, finish

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LEVELS = tuple(step / 20 for step in range(2, 19))


def quantile_path(
    X: Data,
    y: Data,
    quantiles: Sequence[float] = _LEVELS,
    *,
    term: str | None = None,
    level: float | None = 0.95,
    seed: int = 0,
    categorical: Any = (),
    weights: Data = None,
    nan_policy: NanPolicy = "raise",
    ax: Axes | None = None,
) -> Axes:
    """One coefficient of the pinball fit at each quantile, beside least squares.

    `term` is "intercept" or one of the fit's `names`, by default the first. The band is the confidence
    interval at `level` for each quantile on its own; `level=None` leaves it out.
    """
    losses = sorted(map(Pinball, quantiles), key=lambda loss: loss.q)
    if not losses:
        raise InputError("quantiles is empty; give levels between 0 and 1, such as [0.1, 0.5, 0.9]")
    shared = {"categorical": categorical, "weights": weights, "nan_policy": nan_policy}
    least_squares, *fits = fit_linear(X, y, [Squared(), *losses], **shared)
    terms = ["intercept", *least_squares.names]
    term = terms[1] if term is None else term
    if term not in terms:
        raise InputError(f"the fit has no term {term!r:.50}. {suggest(str(term), terms)}")
    place, q = terms.index(term), [loss.q for loss in losses]
    reference, *path = ([fit.intercept, *fit.coef][place] for fit in (least_squares, *fits))

    ax = axes_or_new(ax)
    ax.plot(q, path, "o-", color=BLUE, linewidth=LINE_WIDTH, label="pinball loss")
    ax.axhline(reference, color=RED, linestyle="--", linewidth=2, label="squared loss")
    if level is not None:
        intervals = confidence_interval(y, losses, X=X, level=level, seed=seed, **shared)
        band = np.array([[each.low[place], each.high[place]] for each in intervals])
        ax.set_ylim(padded([*band.ravel(), *path, reference], 0.08))
        low, high = np.clip(band, *ax.get_ylim()).T  # An infinite end runs off the picture.
        ax.fill_between(q, low, high, color=BLUE, alpha=0.18, lw=0, label=f"{100 * level:g}% interval")
    ax.set_xlim(0, 1)
    subject = "The intercept" if place == 0 else f"The coefficient of {term}"
    return finish(ax, f"{subject}, by quantile", "quantile level", "coefficient")
