"""The page's three pictures. Each is drawn once for a lesson; a guess is only a few marks laid over it."""

import base64
import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Transform
from shiny import ui

from minrisk import plot
from minrisk._display import show
from minrisk._explore.lesson import Lesson, scale_for
from minrisk._types import Floats
from minrisk.plot._marks import FEW, padded, some_rows
from minrisk.plot._style import BLUE, GREEN, INK, ORANGE, SMALL, finish

_MOST_LABELLED = 12
_INCHES = (4.4, 4.0)
_DOTS_PER_INCH = 160
_POINTS = 72 * np.array(_INCHES)  # The size of the layer of marks, whose units are those of the lettering.


@dataclass(frozen=True)
class Backdrop:
    """A finished picture, and where its axes put each point."""

    source: str
    to_figure: Transform
    widths: tuple[float, float]
    heights: tuple[float, float]

    @classmethod
    def of(cls, ax: Axes) -> "Backdrop":
        figure, file = ax.figure, io.BytesIO()
        assert isinstance(figure, Figure)
        figure.savefig(file, format="png")
        source = "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
        return cls(source, ax.transData - figure.transFigure, ax.get_xlim(), ax.get_ylim())

    def place(self, x: float, y: float) -> tuple[float, float]:
        across, up = self.to_figure.transform((x, y))
        return round(across * _POINTS[0], 1), round((1 - up) * _POINTS[1], 1)

    def line(self, start: tuple[float, float], end: tuple[float, float], **style: Any) -> ui.Tag:
        (x1, y1), (x2, y2) = self.place(*start), self.place(*end)
        return ui.Tag("line", x1=x1, y1=y1, x2=x2, y2=y2, **style)

    def guess(self, h: float, values: Iterable[float] = ()) -> list[ui.Tag]:
        """A dotted line at h, with a dot at each of the values that is in view."""
        if not self.widths[0] <= h <= self.widths[1]:
            return []
        low, high = self.heights
        dots = [self.place(h, value) for value in values if low <= value <= high]
        return [
            self.line((h, low), (h, high), stroke=GREEN, stroke_width=1.5, stroke_dasharray="2 3"),
            *(ui.Tag("circle", cx=x, cy=y, r=5, fill=GREEN) for x, y in dots),
        ]


def layer(marks: list[ui.Tag]) -> ui.Tag:
    return ui.tags.svg(*marks, viewBox=f"0 0 {_POINTS[0]:g} {_POINTS[1]:g}", font_size=SMALL)


def errors(lesson: Lesson, name: str) -> Backdrop:
    """The values, one to a line, with room on the right for their losses."""
    ax, y = _new(room=0.25), _shown(lesson)
    places, is_labelled = np.arange(len(y)) + 1, len(y) <= _MOST_LABELLED
    ax.plot(y, places, "o", color=INK, markersize=8 if is_labelled else 4)
    ax.set(xlim=padded([*y, *scale_for(lesson.y)[:2]], 0.02), ylim=(len(y) + 0.7, 0.3), yticks=[])
    if is_labelled:
        ax.set_yticks(places, [show(value) for value in y])
    drawn = "value" if len(y) == len(lesson.y) else f"{len(y)} of {len(lesson.y):,} values"
    return Backdrop.of(finish(ax, "Errors of the guess", name, drawn))


def error_bars(backdrop: Backdrop, lesson: Lesson, h: float) -> list[ui.Tag]:
    """Each row's error, as a bar from the guess to its value."""
    y, marks = _shown(lesson), backdrop.guess(h)
    for place, (value, loss) in enumerate(zip(y, lesson.loss(y, h), strict=True), 1):
        colour, width = ORANGE if value < h else BLUE, 2 + 20 / (len(y) + 3)
        marks.append(backdrop.line((h, place), (value, place), stroke=colour, stroke_width=width))
        if len(y) <= _MOST_LABELLED:
            at = {"x": _POINTS[0], "y": backdrop.place(h, place)[1] + SMALL / 3, "text_anchor": "end"}
            marks.append(ui.Tag("text", f"loss {show(loss, 5)}", **at))
    return marks


def risk(lesson: Lesson, answer: bool) -> Backdrop:
    return _curve(plot.risk_curve, "The risk", lesson, answer)


def slope(lesson: Lesson, answer: bool) -> Backdrop:
    return _curve(plot.slope, "The risk's slope", lesson, answer)


def _curve(draw: Callable[..., Axes], title: str, lesson: Lesson, answer: bool) -> Backdrop:
    ax = draw(lesson.y, lesson.loss, answer=answer, weights=lesson.weights, ax=_new())
    ax.title.set_text(title)
    if legend := ax.get_legend():
        legend.remove()  # The numbers above the pictures are their key.
    return Backdrop.of(ax)


def _shown(lesson: Lesson) -> Floats:
    return lesson.y[some_rows(len(lesson.y), FEW)]


def _new(room: float = 0.0) -> Axes:
    figure = Figure(_INCHES, _DOTS_PER_INCH)
    figure.set_layout_engine("tight", rect=(0, 0, 1 - room, 1))
    return figure.add_subplot()
