"""Losses side by side, before any data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import astuple
from typing import TYPE_CHECKING

import numpy as np

from minrisk._display import show
from minrisk._explain.notation import letter_for, name_loss
from minrisk._explain.subject import subject_of
from minrisk.losses import Loss
from minrisk.losses._parse import LossLike
from minrisk.plot._style import GREY, axes_or_new, finish, line_styles

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SCALED = ("huber", "insensitive", "capped", "welsch", "tukey")  # Their number is a size of error.


def loss_shapes(
    loss: LossLike | Sequence[LossLike] = ("squared", "absolute"),
    *,
    y: float = 1.0,
    symbol: str = "h",
    ax: Axes | None = None,
) -> Axes:
    """What one row pays for each error, under each loss. The truth, `y`, matters only to some losses."""
    losses = subject_of([y], loss, None, "raise").losses
    letter, truth, ax = letter_for(symbol), float(y), axes_or_new(ax)
    errors = np.arange(-200, 201) / 200 * max(map(_reach, losses), default=1)
    for each, style in zip(losses, line_styles(), strict=False):
        ax.plot(errors, each(truth, truth - errors), label=name_loss(each).lstrip("_"), **style)
    ax.axvline(0, color=GREY, linewidth=1, zorder=0)
    needs_y = any(not each.of_error for each in losses)
    title = "What an error costs" + f" when y = {show(truth)}" * needs_y
    return finish(ax, title, f"← too high        error y − {letter}        too low →", "loss")


def _reach(loss: Loss) -> float:
    """The size of error by which a loss has shown its shape."""
    return 2.5 * (astuple(loss)[0] or 1) if loss.name in _SCALED else 2.0
