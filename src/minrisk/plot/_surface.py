"""The risk of a line, over its intercept and its slope."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from minrisk._display import show
from minrisk._errors import InputError
from minrisk._explain.line import parameter_names
from minrisk._explain.notation import letter_for, name_loss
from minrisk._explain.subject import line_guess, one_loss, points_of
from minrisk._models.linear import fit_linear
from minrisk._models.risk import mean_loss, risk
from minrisk._solvers.linear.links import LINKS
from minrisk._types import Data, Floats, NanPolicy
from minrisk.losses._parse import LossLike
from minrisk.plot._marks import MANY_ROWS
from minrisk.plot._style import GREEN, MEDIUM, RED, SMALL, axes_or_new, finish

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LEVEL_COLOURS = ("#440154", "#46327E", "#365C8D", "#277F8E", "#1FA187", "#4AC16D", "#A0DA39")  # Viridis.


class _Surface:
    """The lines around the best one, and their risks."""

    def __init__(
        self, X: Data, y: Data, loss: LossLike, at: Data, symbol: str, weights: Data, nan_policy: NanPolicy
    ) -> None:
        self.points = points_of(X, y, weights, nan_policy)
        self.names = [
            name.replace("_0", "₀").replace("_1", "₁") for name in parameter_names(letter_for(symbol))
        ]
        x, y, weights, *_ = self.points
        self.fit, self.guess = fit_linear(x, y, one_loss(loss), weights=weights), line_guess(at)
        self.best = self.fit.intercept, float(self.fit.coef[0])
        self.centre = float(np.average(x, weights=weights))
        # How far to move the line's height at the centre, and its slope, to see the risk rise.
        self.lift = (2 * float(np.std(y)) or 1.0) if self.fit.link == "identity" else 1.0
        self.tilt = self.lift / (float(np.std(x)) or 1.0)
        if self.guess:
            shift, turn = np.subtract(self.guess, self.best)
            growth = max(1, 1.6 * abs(shift + turn * self.centre) / self.lift, 1.6 * abs(turn) / self.tilt)
            self.lift, self.tilt = growth * self.lift, growth * self.tilt

    def mesh(self, *, follow_valley: bool) -> tuple[Floats, Floats, Floats]:
        """Intercepts, slopes and risks: over a rectangle, or a slanted strip along a narrow valley."""
        steps = np.linspace(
            -1, 1, 61 if len(self.points.y) <= 10 * MANY_ROWS else 41 if self.fit.loss.pieces else 21
        )
        across, along = np.meshgrid(steps, steps)
        slopes = self.best[1] + self.tilt * along
        if follow_valley:
            intercepts = self.best[0] + self.lift * across - self.tilt * along * self.centre
        else:
            intercepts = self.best[0] + max(self.lift, self.tilt * abs(self.centre)) * across
        risks = np.array(
            [self.risks(row, slope) for row, slope in zip(intercepts, slopes[:, 0], strict=True)]
        )
        return intercepts, slopes, np.where(np.isfinite(risks), risks, np.nan)

    def risks(self, intercepts: Any, slope: float) -> Floats:
        (x, y, weights, *_), loss = self.points, self.fit.loss
        if loss.of_error:
            # A loss of the error alone makes the intercept a constant prediction of y - slope x.
            return np.asarray(risk(y - slope * x, loss, at=intercepts, weights=weights))
        predict = LINKS[self.fit.link].inverse
        return np.array([mean_loss(y, predict(a + slope * x), loss, weights=weights) for a in intercepts])

    def marks(self, answer: bool) -> list[tuple[tuple[float, float, float], dict[str, Any]]]:
        """The best line and the guess, each with its risk and its look."""
        best = "one of the best" if self.fit.unique is False else "best"
        found = [(self.best, self.fit.risk, best, RED, "o")] if answer else []
        if self.guess:
            found.append((self.guess, self.risks([self.guess[0]], self.guess[1])[0], "guess", GREEN, "D"))
        return [
            (
                (*line, value),
                {"color": colour, "marker": marker, "markersize": 10, "linestyle": "none", "zorder": 10}
                | {"label": f"{word}: R({show(line[0], 4)}, {show(line[1], 4)}) = {show(value, 4)}"},
            )
            for line, value, word, colour, marker in found
        ]

    def finish(self, ax: Axes, legend: str) -> Axes:
        title = f"Risk of a line under {name_loss(self.fit.loss)}"
        title += f" ({self.fit.link} link)" * (self.fit.link != "identity")
        return finish(ax, title, f"intercept {self.names[0]}", f"slope {self.names[1]}", legend)


def loss_surface(
    X: Data,
    y: Data,
    loss: LossLike = "squared",
    *,
    at: Data = None,
    answer: bool = True,
    symbol: str = "h",
    weights: Data = None,
    nan_policy: NanPolicy = "raise",
    ax: Axes | None = None,
) -> Axes:
    """The risk over a line's intercept and slope, in 3-D. `at` is a guess: (intercept, slope)."""
    if ax is not None and ax.name != "3d":
        raise InputError('a surface needs 3-D axes; make them with add_subplot(projection="3d")')
    surface = _Surface(X, y, loss, at, symbol, weights, nan_policy)
    space: Any = axes_or_new(ax, projection="3d")
    mesh = surface.mesh(follow_valley=False)
    space.plot_surface(
        *mesh, cmap="viridis", alpha=0.9, edgecolor="white", linewidth=0.15, rcount=30, ccount=30
    )
    for point, style in surface.marks(answer):
        space.plot(*point, **style)
    space.set_zlabel("risk R", fontsize=MEDIUM, labelpad=18)
    space.xaxis.labelpad = space.yaxis.labelpad = 12
    for axis in (space.xaxis, space.yaxis, space.zaxis):
        axis.set_pane_color("white")
    space.locator_params(nbins=5)
    # Look along the valley, from a little to one side, so that its walls do not hide its floor.
    space.view_init(elev=25, azim=-58 if surface.centre >= 0 else -122)
    space.set_box_aspect((4, 4, 2.6), zoom=0.92)
    space.tick_params(axis="z", pad=8)
    return surface.finish(space, "upper center")


def loss_contours(
    X: Data,
    y: Data,
    loss: LossLike = "squared",
    *,
    at: Data = None,
    answer: bool = True,
    symbol: str = "h",
    weights: Data = None,
    nan_policy: NanPolicy = "raise",
    ax: Axes | None = None,
) -> Axes:
    """The same surface from above: each curve joins the lines of equal risk."""
    surface, ax = _Surface(X, y, loss, at, symbol, weights, nan_policy), axes_or_new(ax)
    intercepts, slopes, risks = surface.mesh(follow_valley=True)
    rim = np.concatenate([risks[0], risks[-1], risks[:, 0], risks[:, -1]])
    least, top = surface.fit.risk, np.nanmin(rim)
    if not top > least * (1 + 1e-6):  # A valley that never rises has no closed contours.
        top = np.nanmax(risks)
    levels = np.unique(least + (top - least) * np.linspace(0.12, 0.98, len(_LEVEL_COLOURS)) ** 2)
    contours = ax.contour(intercepts, slopes, risks, levels, colors=_LEVEL_COLOURS, linewidths=1.8)
    ax.set_ylim(slopes.min(), slopes.max() + 0.15 * np.ptp(slopes))  # Room for the legend.
    bar = ax.figure.colorbar(contours, ax=ax, format="%.4g")
    bar.set_label("risk R", fontsize=MEDIUM)
    bar.ax.tick_params(labelsize=SMALL)
    for (intercept, slope, _), style in surface.marks(answer):
        ax.plot(intercept, slope, **style)
    return surface.finish(ax, "upper right" if surface.centre >= 0 else "upper left")
