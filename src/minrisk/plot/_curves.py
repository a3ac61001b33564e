"""The constant model's risk as a function of the prediction: the curve, its parts and its slope."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from minrisk._display import show
from minrisk._errors import NoMinimumError
from minrisk._explain.notation import letter_for, name_loss
from minrisk._explain.subject import one_loss, subject_of
from minrisk._models.constant import ConstantFit, fit_constant
from minrisk._models.risk import risk, risk_slope
from minrisk._types import Data, Floats, NanPolicy
from minrisk.losses._parse import LossLike
from minrisk.plot._marks import (
    FEW,
    MANY_ROWS,
    bulk,
    label_times,
    mark_data,
    mark_set,
    name_set,
    padded,
    some_rows,
)
from minrisk.plot._style import BLUE, GREEN, GREY, LINE_WIDTH, RED, axes_or_new, finish, name_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class _Curve:
    """One loss on one column: the stretch of h worth drawing, and the marks that go on it."""

    def __init__(
        self,
        y: Data,
        loss: LossLike,
        at: Data,
        answer: bool,
        symbol: str,
        weights: Data,
        nan_policy: NanPolicy,
    ) -> None:
        subject = subject_of(y, one_loss(loss), weights, nan_policy)
        self.rows, (self.loss,), self.subject = subject.rows, subject.losses, subject
        self.letter, self.guesses, self.answer = letter_for(symbol), subject.guesses(at), answer
        self.fit: ConstantFit | None = None
        try:
            self.fit = fit_constant(self.rows.y, self.loss, weights=self.rows.weights)
        except NoMinimumError:
            self.ends = np.empty(0)  # The curve is still worth a look: it shows why.
        else:
            self.ends = np.ravel(self.fit.minimizers[:MANY_ROWS])
        low, high = bulk(self.rows.y)
        # A minimiser beyond the data needs room to show the risk rising again, or staying flat.
        room = 0.35 if ((self.ends < low) | (self.ends > high)).any() else 0.15
        self.limits = padded([low, high, *self.ends, *self.guesses], room)

    def bends(self) -> Floats:
        """Where the formula for R changes, if that is in few enough places to see."""
        pieces = self.loss.pieces
        if pieces is None or len(self.rows.y) > MANY_ROWS:
            return np.empty(0)
        bends = np.unique(np.subtract.outer(self.rows.y, np.array(pieces.knots, dtype=float)))
        return bends[(self.limits[0] < bends) & (bends < self.limits[1])]

    def grid(self) -> Floats:
        """Evenly spaced points, and those at which R may have a corner or a dip."""
        is_small = len(self.rows.y) <= MANY_ROWS
        even = np.linspace(*self.limits, 401 if is_small or self.loss.pieces else 101)
        corners = self.bends() if self.loss.pieces or not is_small else self.rows.y
        if self.loss.name == "zero_one":
            values, copies = np.unique(self.rows.y, return_counts=True)
            corners = values[np.argsort(-copies)[:MANY_ROWS]]
            corners = np.concatenate([corners, *(np.nextafter(corners, end) for end in self.limits)])
        h = np.unique(np.concatenate([even, corners, self.ends[np.isfinite(self.ends)]]))
        allowed = self.loss.prediction_domain
        return h if allowed is None else h[allowed.allows(h)]

    def risk(self, h: Floats) -> Floats:
        return _finite(risk(self.rows.y, self.loss, at=h, weights=self.rows.weights))

    def slopes(self, h: Floats) -> Floats:
        """A row for each h, with the slopes on its left and on its right."""
        return _finite(np.column_stack(risk_slope(self.rows.y, self.loss, at=h, weights=self.rows.weights)))

    def draw_risk(self, ax: Axes, label: str, headroom: float, floor: float = np.nan) -> None:
        h = self.grid()
        risks = self.risk(h)
        ax.plot(h, risks, color=BLUE, linewidth=LINE_WIDTH, label=label, zorder=3)
        if 0 < len(bends := self.bends()) <= FEW:
            ax.plot(
                bends, self.risk(bends), "o", color=BLUE, markerfacecolor="white", label="bends", zorder=4
            )
        at_guesses = self.risk(self.guesses)
        low, high = _view(risks, np.array([*at_guesses, floor, self.fit.risk if self.fit else np.nan]))
        ax.set(xlim=self.limits, ylim=(low - 0.2 * (high - low), high + headroom * (high - low)))
        for guess, value in zip(self.guesses, at_guesses, strict=True):
            self.mark_guess(ax, guess, [value], f"R({self.subject.show(guess)}) = {show(value)}")
        if self.fit and self.answer:
            self.mark_answer(ax, self.fit.risk, f", where R = {show(self.fit.risk)}")

    def mark_guess(self, ax: Axes, guess: float, heights: Any, label: str) -> None:
        ax.vlines([guess] * len(heights), ax.get_ylim()[0], heights, color=GREEN, linestyle=":")
        ax.plot([guess] * len(heights), heights, "D", color=GREEN, ms=8, label=f"guess: {label}", zorder=6)

    def mark_answer(self, ax: Axes, height: float, remark: str = "") -> None:
        assert self.fit is not None
        best = "best found" if self.fit.guarantee == "searched" else "best"
        label = f"{best} {self.letter}: {name_set(self.fit.minimizers, self.subject)}{remark}"
        mark_set(ax, self.fit.minimizers, height, color=RED, label=label)

    def finish(self, ax: Axes, title: str, name: str, y_label: str) -> Axes:
        mark_data(ax, self.rows, self.limits)
        title += " (it has no minimum)" * (self.answer and self.fit is None)
        x_label = f"prediction {self.letter}{f' ({name})' * (name != 'y')}"
        label_times(ax.xaxis, self.subject)
        return finish(ax, title, x_label, y_label)


def _finite(values: Floats) -> Floats:
    """With gaps where a value is undefined, or too large for axes to hold."""
    return np.where(abs(values) < 1e305, values, np.nan)


def _view(values: Floats, wanted: Floats) -> tuple[float, float]:
    """The heights to show: all of a curve, except where it shoots off at the edge of the loss's domain."""
    values = values[np.isfinite(values)]
    if not len(values):
        return 0, 1
    low, high = np.quantile(values, [0.1, 0.9])
    reach = 2 * (high - low) or np.inf
    return padded([max(values.min(), low - reach), min(values.max(), high + reach), *wanted], 0.01)


def risk_curve(
    y: Data,
    loss: LossLike = "squared",
    *,
    at: Data = None,
    answer: bool = True,
    symbol: str = "h",
    name: str | None = None,
    weights: Data = None,
    nan_policy: NanPolicy = "raise",
    ax: Axes | None = None,
) -> Axes:
    """The risk R(h) of every constant h, with the data, the bends and the whole minimiser set."""
    curve, ax = _Curve(y, loss, at, answer, symbol, weights, nan_policy), axes_or_new(ax)
    curve.draw_risk(ax, "_risk", headroom=0.08 if curve.loss.convex else 0.4)
    return curve.finish(
        ax, f"Risk under {name_loss(curve.loss)}", name_of(y, name), f"average loss R({curve.letter})"
    )


def row_losses(
    y: Data,
    loss: LossLike = "squared",
    *,
    at: Data = None,
    answer: bool = True,
    symbol: str = "h",
    name: str | None = None,
    weights: Data = None,
    nan_policy: NanPolicy = "raise",
    ax: Axes | None = None,
) -> Axes:
    """Each row's loss as a function of h, under the risk that they make up. Of many rows, 40 are drawn."""
    curve, ax = _Curve(y, loss, at, answer, symbol, weights, nan_policy), axes_or_new(ax)
    h, chosen = curve.grid(), curve.rows.y[some_rows(len(curve.rows.y), FEW)]
    losses = _finite(curve.loss(chosen, h[:, None]))
    lines = ax.plot(h, losses, color=GREY, linewidth=1.2, alpha=0.7 if len(chosen) < FEW // 2 else 0.35)
    drawn = "" if len(chosen) == len(curve.rows.y) else f" ({len(chosen)} of {len(curve.rows.y):,} rows)"
    lines[0].set_label(f"one row's loss{drawn}")
    curve.draw_risk(ax, f"the risk, R({curve.letter})", headroom=0.7, floor=0)
    return curve.finish(ax, f"Each row's {name_loss(curve.loss)}, and the risk", name_of(y, name), "loss")


def slope(
    y: Data,
    loss: LossLike = "squared",
    *,
    at: Data = None,
    answer: bool = True,
    symbol: str = "h",
    name: str | None = None,
    weights: Data = None,
    nan_policy: NanPolicy = "raise",
    ax: Axes | None = None,
) -> Axes:
    """The slope of the risk, which turns from negative to positive at a minimiser. Jumps are dotted."""
    curve, ax = _Curve(y, loss, at, answer, symbol, weights, nan_policy), axes_or_new(ax)
    h = curve.grid()
    left, right = curve.slopes(h).T
    low, high = _view(np.concatenate([left, right]), np.zeros(1))
    jumps = abs(right - left) > (high - low) / FEW
    # Each h is visited three times; at a jump, the middle visit lifts the pen.
    path = np.column_stack([left, np.where(jumps, np.nan, left), right])
    ax.plot(np.repeat(h, 3), path.ravel(), color=BLUE, linewidth=LINE_WIDTH, zorder=3)
    ax.vlines(h[jumps], left[jumps], right[jumps], color=BLUE, linestyle=":")
    ax.axhline(0, color=GREY, linewidth=1)
    ax.set(xlim=curve.limits, ylim=(low - 0.2 * (high - low), high + 0.08 * (high - low)))
    for guess, sides in zip(curve.guesses, curve.slopes(curve.guesses), strict=True):
        values = " to ".join(dict.fromkeys(map(show, sides)))
        curve.mark_guess(ax, guess, sides, f"slope {values} at {curve.subject.show(guess)}")
    if curve.fit and answer:
        curve.mark_answer(ax, 0)
    title = f"Slope of the risk under {name_loss(curve.loss)}"
    return curve.finish(ax, title, name_of(y, name), f"slope R′({curve.letter})")
