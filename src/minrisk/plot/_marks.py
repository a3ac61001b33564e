"""What several pictures draw: the data along an axis, and the minimiser set."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from minrisk._data.source import Block
from minrisk._display import show_interval
from minrisk._explain.subject import Subject
from minrisk._types import Floats, Integers
from minrisk.losses import Loss
from minrisk.plot._style import GREY, SMALL

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

FEW = 40  # Up to this many values can be told apart in a picture.
MANY_ROWS = 1000
_MOST_NAMED = 3
_ROUND_SECONDS = (
    *10.0 ** np.arange(-9, 0),
    1,
    2,
    5,
    10,
    30,
    60,
    120,
    300,
    600,
    900,
    1800,
    3600,
    10_800,
    21_600,
)


def bulk(values: Floats) -> tuple[float, float]:
    """The range of the values. Of very many, the outermost are left out, or they would squash the rest."""
    low, high = np.quantile(values, [0.002, 0.998]) if len(values) > MANY_ROWS else (0, 0)
    return (float(low), float(high)) if low < high else (float(values.min()), float(values.max()))


def padded(values: Sequence[float] | Floats, share: float) -> tuple[float, float]:
    """An interval that holds the finite values with room to spare, even if they are all equal."""
    finite = np.asarray(values)[np.isfinite(values)]
    low, high = float(finite.min()), float(finite.max())
    room = share * (high - low or 4 * abs(high) or 4)
    return low - room, high + room


def some_rows(count: int, most: int) -> Integers:
    """The positions of all rows, or of a fixed random choice of them."""
    return np.arange(count) if count <= most else np.sort(np.random.default_rng(0).choice(count, most, False))


def dot_areas(weights: Floats | None, area: float) -> Floats | float:
    """Areas in proportion to the weights, within what can be seen."""
    if weights is None:
        return area
    shares = weights / weights.max()
    return np.asarray(area * np.clip(shares / shares.mean(), 0.15, 6))


def mark_data(ax: Axes, rows: Block, limits: tuple[float, float]) -> None:
    """The data along the foot of the axes: dots whose area is their weight, or a low histogram."""
    along_foot: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "color": GREY}
    values, inverse, copies = np.unique(rows.y[: MANY_ROWS + 1], return_inverse=True, return_counts=True)
    if len(values) > FEW or len(rows.y) > MANY_ROWS:
        heights, edges = np.histogram(rows.y, np.linspace(*limits, 81), weights=rows.weights)
        heights = 0.11 * heights / (heights.max() or 1)
        ax.fill_between(edges, [*heights, 0], step="post", linewidth=0, alpha=0.5, label="data", **along_foot)
        return
    areas = dot_areas(np.bincount(inverse, rows.weights).astype(float), 55)
    label = "data" if rows.weights is None else "data (area shows weight)"
    ax.scatter(values, np.full(len(values), 0.04), areas, linewidth=0, label=label, zorder=3, **along_foot)
    if len(values) <= FEW // 3:
        for value, times in zip(values[copies > 1], copies[copies > 1], strict=True):
            ax.text(value, 0.08, f"×{times}", ha="center", fontsize=SMALL, clip_on=True, **along_foot)


def label_times(axis: Axis, subject: Subject) -> None:
    """Where y is dates or durations, show those on an axis that counts seconds, at round times."""
    if subject.origin is None:
        return
    low, high = axis.get_view_interval()
    length, per_second = subject.origin.clock.tick
    least = max((high - low) / 5, length / per_second)
    step = next((step for step in _ROUND_SECONDS if step >= least), np.ceil(least / 86_400) * 86_400)
    offset = int(subject.origin.ticks[0]) * length / per_second % step
    ticks = np.arange(np.ceil((low + offset) / step) * step - offset, high, step)
    axis.set_ticks(ticks, [subject.show(tick).replace(" ", "\n") for tick in ticks])


def name_estimate(loss: Loss) -> str:
    """A loss with the name of its best constant, where that has one."""
    return f"best under {loss}" if loss.estimate == "minimiser" else f"{loss.estimate} ({loss})"


def name_set(minimizers: Sequence[tuple[float, float]], subject: Subject) -> str:
    """A minimiser set in a few words."""
    named = ", ".join(show_interval(*map(subject.restore, interval)) for interval in minimizers[:_MOST_NAMED])
    others = len(minimizers) - _MOST_NAMED
    return f"{named} and {others:,} more" if others > 0 else named


def mark_set(ax: Axes, minimizers: Sequence[tuple[float, float]], height: float, **style: Any) -> None:
    """The minimiser set at one height: dots for points, a bar for a tie, an arrow where it has no end."""
    ends = np.clip(np.array(minimizers, dtype=float), *ax.get_xlim())
    finite = np.unique(np.array(minimizers)[np.isfinite(minimizers)])
    ax.plot(finite, np.full(len(finite), height), "o", markersize=10, zorder=5, **style)
    for (low, high), (left, right) in zip(minimizers, ends, strict=True):
        if low < high:
            ax.plot([left, right], [height, height], linewidth=6, color=style["color"], zorder=4)
            ax.fill_between([left, right], ax.get_ylim()[0], height, color=style["color"], alpha=0.12, lw=0)
        elif len(minimizers) <= FEW:
            ax.vlines(low, ax.get_ylim()[0], height, color=style["color"], linestyle=":")
        for end, edge, arrow in ((low, left, "<"), (high, right, ">")):
            if np.isinf(end):
                ax.plot(edge, height, arrow, markersize=14, color=style["color"], clip_on=False, zorder=5)
