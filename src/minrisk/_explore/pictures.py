"""The page's three pictures, each of a lesson at a guess."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from minrisk import plot
from minrisk._display import show
from minrisk._explore.lesson import Lesson
from minrisk.plot._marks import FEW, padded, some_rows
from minrisk.plot._style import BLUE, GREEN, INK, ORANGE, SMALL, finish

_MOST_LABELLED = 12
_DOTS_PER_INCH = 80  # Three pictures share a row, so their lettering is a little smaller than usual.


def errors(lesson: Lesson, h: float, name: str) -> Figure:
    """Each row's error, as a bar from the guess to its value."""
    figure, ax = _new()
    rows = some_rows(len(lesson.y), FEW)
    y, places = lesson.y[rows], np.arange(len(rows)) + 1
    ax.hlines(places, h, y, colors=np.where(y < h, ORANGE, BLUE).tolist(), linewidth=2 + 20 / (len(y) + 3))
    ax.plot(y, places, "o", color=INK, markersize=8 if len(y) <= _MOST_LABELLED else 4)
    ax.axvline(h, color=GREEN, linestyle=":")
    ax.set(xlim=padded([*y, h], 0.15), ylim=(len(y) + 0.7, 0.3), yticks=[])
    if len(y) <= _MOST_LABELLED:
        ax.set_yticks(places, [show(value) for value in y])
        at_edge = ax.get_yaxis_transform()
        for place, loss in enumerate(lesson.loss(y, h), 1):
            ax.text(1, place, f" loss {show(loss, 5)}", transform=at_edge, va="center", size=SMALL)
    drawn = "value" if len(y) == len(lesson.y) else f"{len(y)} of {len(lesson.y):,} values"
    finish(ax, f"Errors of the guess h = {show(h)}", name, drawn)
    return figure


def risk(lesson: Lesson, h: float, answer: bool) -> Figure:
    return _curve(plot.risk_curve, "The risk", lesson, h, answer)


def slope(lesson: Lesson, h: float, answer: bool) -> Figure:
    return _curve(plot.slope, "The risk's slope", lesson, h, answer)


def _curve(draw: Callable[..., Any], title: str, lesson: Lesson, h: float, answer: bool) -> Figure:
    figure, ax = _new()
    draw(lesson.y, lesson.loss, at=h, answer=answer, weights=lesson.weights, ax=ax)
    ax.title.set_text(title)
    if legend := ax.get_legend():
        legend.remove()  # The numbers above the pictures are their key.
    return figure


def _new() -> tuple[Figure, Axes]:
    figure = Figure(dpi=_DOTS_PER_INCH, layout="tight")
    return figure, figure.add_subplot()
