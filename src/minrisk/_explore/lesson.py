"""What the page is about: the data and the loss as typed, checked and fitted."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from minrisk._data.files import ReadOptions, read_columns, typed_table
from minrisk._errors import InputError, NoMinimumError, RowError
from minrisk._explain.subject import subject_of
from minrisk._models.constant import ConstantFit, fit_constant
from minrisk._models.risk import risk, risk_slope
from minrisk._types import Floats
from minrisk.losses import Loss
from minrisk.plot._marks import bulk

MOST_VALUES = 100_000
MOST_CHARACTERS = 30 * MOST_VALUES


class Start(NamedTuple):
    """What the boxes hold when the page opens."""

    values: str = "72 90 61 85 92"
    weights: str = ""
    loss: str = "squared"
    name: str = "commute time in minutes"


class Scale(NamedTuple):
    """The slider's range, in round steps."""

    low: float
    high: float
    step: float

    def nearest(self, h: float) -> float:
        return _round(min(max(h, self.low), self.high), self.step)


class Guess(NamedTuple):
    """A prediction, with the risk there and its slope on each side."""

    h: float
    risk: float
    left: float
    right: float


@dataclass(frozen=True)
class Lesson:
    y: Floats
    weights: Floats | None
    loss: Loss
    fit: ConstantFit | NoMinimumError  # A risk with no minimum still has a curve to look at.

    @classmethod
    def of(cls, y: Floats, weights: Floats | None, loss: str) -> "Lesson":
        if not loss.strip():
            raise InputError("choose a loss, or type a formula in y and h such as abs(y-h)^3.")
        try:
            subject = subject_of(y, loss, weights, "omit")
        except RowError as error:
            noun = "weight" if error.argument == "weights" else "value"
            raise InputError(f"{noun} {error.position + 1} {error.problem}") from None
        rows, (checked,) = subject.rows, subject.losses
        fit: ConstantFit | NoMinimumError
        try:
            fit = fit_constant(rows.y, checked, weights=rows.weights)
        except NoMinimumError as error:
            fit = error
        return cls(rows.y, rows.weights, checked, fit)

    def guess(self, h: float) -> Guess:
        left, right = risk_slope(self.y, self.loss, at=h, weights=self.weights)
        return Guess(h, float(risk(self.y, self.loss, at=h, weights=self.weights)), float(left), float(right))


def read_numbers(text: str, what: str) -> Floats:
    """The numbers in a box, read as the command line reads them."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"{what} have over {MOST_CHARACTERS:,} characters. Use fewer values.")
    options = ReadOptions()
    (values,), _ = read_columns([typed_table([text], options, what)], [("y", "measure")], options)
    assert isinstance(values, np.ndarray)
    return require_explorable(values, what)


def require_explorable(values: np.ndarray, what: str) -> Floats:
    if values.dtype.kind != "f":
        raise InputError(f"{what} must be numbers on this page. For dates and durations, use minrisk plot.")
    if not 0 < len(values) <= MOST_VALUES:
        raise InputError(f"{what} must be from 1 to {MOST_VALUES:,} numbers, but there are {len(values):,}.")
    return values


def write_numbers(values: Floats) -> str:
    return " ".join(repr(value).removesuffix(".0") for value in values.tolist())


def scale_for(values: Floats) -> Scale:
    """A hundred or more round steps that span the values as the pictures do, with some room."""
    low, high = _span(np.array(bulk(values[np.isfinite(values)])) if np.isfinite(values).any() else values)
    room = (high - low) / 10
    step = 10.0 ** math.floor(math.log10(max(room / 10, 1e-14 * max(-low, high))))
    step = step if step < 1 or room > 20 else 0.5  # The midpoint of a tie is often a half.
    return Scale(_round(low - room, step), _round(high + room, step), step)


def outlier_for(values: Floats) -> float:
    """A round value far above the others."""
    low, high = _span(values)
    return _round(high + 3 * (high - low), 10.0 ** math.floor(math.log10(high - low)))


def _span(values: Floats) -> tuple[float, float]:
    finite = np.clip(values[np.isfinite(values)], -1e300, 1e300)
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
    if high - low > 1e-300:
        return low, high
    return low - max(abs(low) / 2, 1), high + max(abs(high) / 2, 1)


def _round(value: float, step: float) -> float:
    return float(f"{round(value / step) * step:.15g}")
