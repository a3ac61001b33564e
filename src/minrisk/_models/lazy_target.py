"""The targets of `target` for a y that is never all in memory. Their columns are ways to convert a part."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from minrisk._data.categories import Categories
from minrisk._data.columns import Column, as_column, only_column
from minrisk._data.labels import factorize
from minrisk._data.memory import MemorySource
from minrisk._data.parts import Part, Parts
from minrisk._data.parts.levels import Levels
from minrisk._data.times import Ticks, Times, as_times, holds_times, on_one_clock
from minrisk._errors import InputError
from minrisk._models.target import Labels, Moments, Numbers, Target, target_of
from minrisk._solvers.modes import MOST_STREAMED_VALUES
from minrisk._types import Data
from minrisk.losses import Loss


def lazy_target(parts: Parts, labels: bool) -> Target:
    y = only_column(parts.empty()["y"], "y")
    kind = "O" if isinstance(y, Categories) else getattr(getattr(y, "dtype", None), "kind", "O")
    if labels and kind not in "iuf":
        found = parts.fold(_labels_in, partial(Levels.merge, name="y", most=MOST_STREAMED_VALUES))
        return _LazyLabels(Categories(np.arange(0), found.labels()))
    if not labels and holds_times(y):
        return _LazyMoments(as_times(y, "y"), parts)
    return Numbers(_converter(_distinct_numbers if labels else partial(as_column, name="y")))


def weights_in(part: Part) -> Column | None:
    return as_column(part["weights"], "weights") if "weights" in part else None


def _converter(floats_of: Callable[[Data], Column]) -> Any:
    return partial(_convert, floats_of)


def _convert(floats_of: Callable[[Data], Column], part: Part) -> MemorySource:
    return MemorySource(floats_of(part["y"]), weights_in(part))


def _distinct_numbers(y: Data) -> Column:
    if not isinstance(target := target_of(y, labels=True), Numbers):
        raise InputError("y has labels beyond 2^53, which float64 cannot tell apart; convert them to text")
    return target.column


@dataclass(frozen=True)
class _LazyLabels(Labels):
    @cached_property
    def column(self) -> Any:
        return _converter(partial(_codes, Labels(self.coded)))


def _coded(y: Data) -> Categories:
    target = target_of(y, labels=True)
    return target.coded if isinstance(target, Labels) else factorize(y, "y")


def _labels_in(part: Part) -> Levels:
    return Levels.of(part["y"], _coded(part["y"]).labels)


def _codes(known: Labels, y: Data) -> Column:
    return known.codes_of(_coded(y))


@dataclass(frozen=True)
class _LazyMoments(Moments):
    """`times` has the clock and no ticks."""

    parts: Parts

    def pair(self, predictions: Data, name: str, loss: Loss, *, by_row: bool) -> tuple[Column, Column]:
        guesses = super().pair(predictions, name, loss, by_row=by_row)[1]
        return _converter(partial(_paired, predictions, name, loss)), guesses

    def seconds(self, origin: Ticks | int) -> Any:
        return _converter(partial(_seconds, self.times, origin))

    @cached_property
    def span(self) -> tuple[int, int]:
        return self.parts.fold(partial(_span, self.times), _widest)

    def pulls(self, loss: Loss, at: Ticks, weights: Column | None, groups: object) -> Any:
        return self.parts.fold(partial(_pulls, self.times, loss, at), operator.add)


def _moments(like: Times, y: Data) -> Moments:
    times = on_one_clock(like, as_times(y, "y"), "each part of y")[1]
    if times.clock.dtype != like.clock.dtype:
        raise InputError(f"y is said to be {like.clock.dtype}, but part is {times.clock.dtype}; convert it")
    return Moments(times)


def _paired(predictions: Data, name: str, loss: Loss, y: Data) -> Column:
    return Moments(as_times(y, "y")).pair(predictions, name, loss, by_row=False)[0]


def _seconds(like: Times, origin: Ticks | int, y: Data) -> Column:
    return _moments(like, y).seconds(origin)


def _span(like: Times, part: Part) -> tuple[int, int]:
    return _moments(like, part["y"]).span


def _widest(first: tuple[int, int], second: tuple[int, int]) -> tuple[int, int]:
    return min(first[0], second[0]), max(first[1], second[1])


def _pulls(like: Times, loss: Loss, at: Ticks, part: Part) -> Any:
    return _moments(like, part["y"]).pulls(loss, at, weights_in(part), None)
