"""Best constants under several losses: on the data, as an outlier moves, and group by group."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from minrisk._explain.subject import subject_of
from minrisk._models.constant import fit_constant
from minrisk._types import Data, Floats, NanPolicy
from minrisk.losses._parse import LossLike
from minrisk.plot._marks import MANY_ROWS, bulk, label_times, name_estimate, name_set, padded
from minrisk.plot._style import GREY, INK, axes_or_new, finish, line_styles, name_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def histogram(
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
    """The data's histogram, with a line at each loss's best constant and a band where values tie."""
    subject = subject_of(y, loss, weights, nan_policy)
    rows, guesses, ax = subject.rows, subject.guesses(at), axes_or_new(ax)
    fits = fit_constant(rows.y, subject.losses, weights=rows.weights) if answer else []
    edges = _bin_edges(rows.y)
    beyond = np.count_nonzero((rows.y < edges[0]) | (rows.y > edges[-1]))
    counts = np.histogram(rows.y, edges, weights=rows.weights)[0]
    label = f"data ({beyond:,} far rows not shown)" if beyond else "_data"
    ax.bar(edges[:-1], counts, np.diff(edges), align="edge", color="#CFCFCF", edgecolor="white", label=label)
    ax.set_xlim(padded([*edges, *guesses, *(end for fit in fits for end in fit.minimizers[0])], 0.05))
    ax.set_ylim(0, counts.max() * (1.12 + 0.09 * (len(fits) + len(guesses))))
    top = counts.max() * 1.05 / ax.get_ylim()[1]  # The legend goes above everything else.
    for fit, style in zip(fits, line_styles(), strict=False):
        label = f"{name_estimate(fit.loss)}: {name_set(fit.minimizers, subject)}"
        ax.axvline(fit.value, ymax=top, label=label, **style)
        for index, (low, high) in enumerate(np.clip(fit.minimizers[:10], *ax.get_xlim())):
            if low < high:
                ax.axvspan(low, high, ymax=top, color=style["color"], alpha=0.18, linewidth=0)
            elif index:
                ax.axvline(low, ymax=top, **style)
    for guess in guesses:
        ax.axvline(guess, ymax=top, color=INK, linestyle=":", lw=2, label=f"guess: {subject.show(guess)}")
    ax.locator_params(axis="y", integer=rows.weights is None)
    label_times(ax.xaxis, subject)
    title = "The data" + " and its best constants" * answer
    return finish(ax, title, name_of(y, name), "rows" if rows.weights is None else "weight", "upper right")


def _bin_edges(y: Floats) -> Floats:
    low, high = bulk(y)
    count = int(np.clip(2 * np.sqrt(len(y)), 10, 60))
    # Each bin must hold equally many whole numbers, while float64 has the halves between them.
    if high - low < 1e6 and max(-low, high) < 2**52 and (y == np.rint(y)).all():
        width = np.ceil((high - low + 1) / count)
        return np.arange(np.floor(low), np.ceil(high) + width + 1, width) - 0.5
    return np.linspace(*padded([low, high], 0.01), count + 1)


def outlier(
    y: Data,
    loss: LossLike | Sequence[LossLike] = ("squared", "absolute"),
    *,
    name: str | None = None,
    weights: Data = None,
    nan_policy: NanPolicy = "raise",
    ax: Axes | None = None,
) -> Axes:
    """Each loss's best constant as the largest value is dragged away: sensitive losses follow it."""
    subject, ax = subject_of(y, loss, weights, nan_policy), axes_or_new(ax)
    values, weights = subject.rows.y.copy(), subject.rows.weights
    row, (low, high) = values.argmax(), padded(values, 3)
    places = np.linspace(values[row], high, 61 if len(values) <= MANY_ROWS else 13)
    for each, style in zip(subject.losses, line_styles(), strict=False):
        allowed = places if each.domain is None else places[each.domain.allows(places)]
        fits = []
        for place in allowed:
            values[row] = place
            fits.append(fit_constant(values, each, weights=weights))
        ties = np.array([fit.minimizers[0] for fit in fits])
        label = name_estimate(each) + "; shaded values tie" * bool(
            np.ptp(ties, axis=1).max() > (high - low) / 1000
        )
        ax.plot(allowed, [fit.value for fit in fits], label=label, **style)
        ax.fill_between(allowed, *np.clip(ties, low, high).T, color=style["color"], alpha=0.15, linewidth=0)
    ax.axvline(places[0], color=GREY, linestyle=":", label=f"where it starts: {subject.show(places[0])}")
    label_times(ax.xaxis, subject)
    label_times(ax.yaxis, subject)
    x_label = f"the largest value of {name_of(y, name)}"
    return finish(ax, "Best constants as one value is dragged away", x_label, "best constant")
