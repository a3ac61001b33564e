"""The best constant of each group."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from minrisk._display import show
from minrisk._explain.subject import subject_of
from minrisk._models.groups import fit_groups
from minrisk._types import Data, NanPolicy
from minrisk.losses._parse import LossLike
from minrisk.plot._marks import label_times, name_estimate, padded
from minrisk.plot._style import GREY, axes_or_new, finish, line_styles, name_of, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_GROUPS = 20
_MOST_TIES = 10


def groups(
    y: Data,
    by: Data,
    loss: LossLike | Sequence[LossLike] = ("squared", "absolute"),
    *,
    min_rows: int = 1,
    name: str | None = None,
    weights: Data = None,
    nan_policy: NanPolicy = "raise",
    ax: Axes | None = None,
) -> Axes:
    """Each group's best constant under each loss, with a bar where values tie. Of many, the 20 largest."""
    subject = subject_of(y, loss, weights, nan_policy)
    fits = fit_groups(
        subject.column, by, subject.losses, min_rows=min_rows, weights=weights, nan_policy=nan_policy
    )
    every_key, sizes = list(fits[0]), fits[0].table.n
    places = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_GROUPS])
    keys = [every_key[place] for place in places]
    ends = [np.ravel(fit[key].minimizers[:_MOST_TIES]) for fit in fits for key in keys]
    ax, limits = axes_or_new(ax), padded(np.concatenate([*ends, [fit.overall.value for fit in fits]]), 0.08)

    offsets = (np.arange(len(fits)) - (len(fits) - 1) / 2) * 0.5 / len(fits)
    size = 9 if len(keys) <= _MOST_GROUPS // 2 else 6
    for fit, offset, style, marker in zip(fits, offsets, line_styles(), cycle("osD^v"), strict=False):
        colour, heights = style["color"], np.arange(len(keys)) + offset
        dots = {"marker": marker, "color": colour, "markersize": size, "linestyle": "none", "zorder": 3}
        ax.plot([fit[key].value for key in keys], heights, label=name_estimate(fit.loss), **dots)
        ax.axvline(fit.overall.value, color=colour, linestyle=":", linewidth=1.5)
        for key, height in zip(keys, heights, strict=True):
            for index, (low, high) in enumerate(np.clip(fit[key].minimizers[:_MOST_TIES], *limits)):
                if low < high:
                    ax.hlines(height, low, high, color=colour, linewidth=size, alpha=0.35)
                elif index:
                    ax.plot(low, height, alpha=0.35, **dots)

    # Lines of no length, to explain the marks in the legend.
    if any(each.min() < each.max() for each in ends):
        ax.plot([], [], color=GREY, linewidth=size, alpha=0.5, solid_capstyle="butt", label="values that tie")
    ax.plot([], [], ":", color=GREY, label="all rows together")
    names = [
        f"{_name_key(key)} ({sizes[place]:,}{', pooled' * fits[0][key].pooled})"
        for key, place in zip(keys, places, strict=True)
    ]
    ax.set_yticks(range(len(keys)), names, parse_math=False)
    ax.set(xlim=limits, ylim=(len(keys) - 0.5, -0.5))
    ax.set_yticks(np.arange(len(keys) - 1) + 0.5, minor=True)
    ax.tick_params(axis="y", which="both", length=0)
    ax.grid(axis="y", which="minor", color="#E8E8E8")
    label_times(ax.xaxis, subject)
    some = f"the {len(keys)} largest of {len(sizes):,} groups" if len(keys) < len(sizes) else "each group"
    y_label = f"{', '.join(fits[0].names)} (rows)"
    return finish(ax, f"Best constant for {some}", name_of(y, name), y_label, "beside")


def _name_key(key: Any) -> str:
    parts = key if isinstance(key, tuple) else (key,)
    return plain(", ".join("(missing)" if part is None else show(part) for part in parts), longest=28)
