"""Linear fits: the lines over the data, their residuals, and coefficients across quantile levels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from minrisk._data.columns import as_column, read
from minrisk._display import show
from minrisk._explain.notation import name_loss
from minrisk._explain.subject import line_guess, one_loss, points_of
from minrisk._models.linear import LinearFit, fit_linear
from minrisk._types import Data, Floats, NanPolicy
from minrisk.losses._parse import LossLike
from minrisk.plot._marks import dot_areas, padded, some_rows
from minrisk.plot._style import BLUE, GREY, INK, axes_or_new, finish, line_styles, name_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_DOTS = 5000


def _scatter(ax: Axes, x: Floats, y: Floats, weights: Floats | None, colour: str) -> None:
    rows = some_rows(len(y), _MOST_DOTS)
    areas = dot_areas(None if weights is None else weights[rows], np.clip(350 / np.sqrt(len(rows)), 7, 55))
    label = f"{len(rows):,} of {len(y):,} rows" if len(rows) < len(y) else "_rows"
    ax.scatter(x[rows], y[rows], areas, colour, alpha=0.7 if len(rows) < 500 else 0.35, lw=0, label=label)


def _equation(intercept: float, slope: float, link: str = "identity") -> str:
    line = f"{show(intercept, 4)} {'-' if slope < 0 else '+'} {show(abs(slope), 4)} x"
    return line if link == "identity" else f"{link} of the prediction = {line}"


def fitted_lines(
    X: Data,
    y: Data,
    loss: LossLike | Sequence[LossLike] = ("squared", "absolute"),
    *,
    at: Data = None,
    answer: bool = True,
    name: str | None = None,
    weights: Data = None,
    nan_policy: NanPolicy = "raise",
    ax: Axes | None = None,
) -> Axes:
    """Each loss's best line for one predictor, over the data. `at` is a guess: (intercept, slope)."""
    points, guess = points_of(X, y, weights, nan_policy), line_guess(at)
    losses = list(loss) if isinstance(loss, list | tuple) else [loss]
    fits: list[LinearFit] = fit_linear(points.x, points.y, losses, weights=points.weights) if answer else []
    ax, x = axes_or_new(ax), np.linspace(*padded(points.x, 0.02), 101)
    _scatter(ax, points.x, points.y, points.weights, GREY)
    for fit, style in zip(fits, line_styles(), strict=False):
        label = f"{fit.loss}: {_equation(fit.intercept, float(fit.coef[0]), fit.link)}".lstrip("_")
        ax.plot(x, fit.predict(x), label=label + " (others tie)" * (fit.unique is False), **style)
    if guess:
        ax.plot(x, guess[0] + guess[1] * x, ":", color=INK, linewidth=2, label=f"guess: {_equation(*guess)}")
    title = "The best line under each loss" if len(fits) > 1 else "The best line" if fits else "The data"
    return finish(ax, title, points.x_name, name_of(y, name))


def residuals(
    X: Data,
    y: Data,
    loss: LossLike = "squared",
    *,
    categorical: Any = (),
    name: str | None = None,
    weights: Data = None,
    nan_policy: NanPolicy = "raise",
    ax: Axes | None = None,
) -> Axes:
    """Each row's error against its prediction, for any number of predictors."""
    fit = fit_linear(X, y, one_loss(loss), categorical=categorical, weights=weights, nan_policy=nan_policy)
    predictions = fit.predict_coded(read(fit.coding.apply(X, allow_unseen=True)))
    errors = read(as_column(y, "y")) - predictions
    masses = None if weights is None else read(as_column(weights, "weights"))
    used = np.isfinite(errors) & (masses is None or masses > 0)
    ax = axes_or_new(ax)
    _scatter(ax, predictions[used], errors[used], None if masses is None else masses[used], BLUE)
    ax.axhline(0, color=INK, linewidth=1.2)
    title = f"Residuals under {name_loss(fit.loss)}"
    return finish(ax, title, f"predicted {name_of(y, name)}", "error: actual − predicted")
