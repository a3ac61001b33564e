"""The look that all pictures share. It is set on each artist, never through Matplotlib's global settings."""

from __future__ import annotations

import textwrap
from itertools import cycle
from typing import TYPE_CHECKING, Any

from minrisk._display import printable
from minrisk._errors import require
from minrisk._types import Data

if TYPE_CHECKING:
    from collections.abc import Iterator

    from matplotlib.axes import Axes

# Okabe and Ito's colours, which stay distinct under colour blindness.
BLUE, RED, GREEN, PURPLE, ORANGE, SKY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"
GREY, INK = "#8C8C8C", "#222222"
SIZE = (8.0, 5.0)
LINE_WIDTH = 2.6
SMALL, MEDIUM, LARGE = 11, 13, 15
_BESIDE = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}


def axes_or_new(ax: Axes | None, **options: Any) -> Axes:
    if ax is not None:
        return ax
    figure = require("matplotlib.pyplot", "plot").figure(figsize=SIZE, layout="constrained")
    new: Axes = figure.add_subplot(**options)
    return new


def line_styles() -> Iterator[dict[str, Any]]:
    """A look for each of several losses. Dashes keep lines apart where they coincide, and in print."""
    colours, dashes = (
        cycle([BLUE, RED, GREEN, PURPLE, ORANGE, SKY]),
        cycle(["-", "--", "-.", ":", (0, (6, 1))]),
    )
    for colour, dash in zip(colours, dashes, strict=True):
        yield {"color": colour, "linestyle": dash, "linewidth": LINE_WIDTH}


def name_of(y: Data, name: str | None) -> str:
    """What to call y: the given name, or the column's own."""
    own = getattr(y, "name", None)
    return name or (own if isinstance(own, str) and own else "y")


def plain(text: str, width: int = 56, longest: int = 110) -> str:
    """Text that may be a user's, cut and wrapped to fit."""
    text = printable(text)
    return textwrap.fill(text if len(text) <= longest else text[: longest - 1] + "…", width)


def finish(ax: Axes, title: str, x_label: str, y_label: str, legend: str = "best") -> Axes:
    """Label the axes. No label is read as mathematics, so a $ in a column's name stays a $."""
    ax.set_title(plain(title), fontsize=LARGE, parse_math=False)
    ax.set_xlabel(plain(x_label), fontsize=MEDIUM, parse_math=False)
    ax.set_ylabel(plain(y_label, 40), fontsize=MEDIUM, parse_math=False)
    ax.tick_params(labelsize=SMALL)
    ax.spines[["top", "right"]].set_visible(False)
    handles, labels = ax.get_legend_handles_labels()
    if handles:
        place: dict[str, Any] = _BESIDE if legend == "beside" else {"loc": legend}
        box = ax.legend(handles, [*map(plain, labels)], fontsize=SMALL, edgecolor="none", **place)
        for text in box.get_texts():
            text.set_parse_math(False)
    return ax
