"""y as solvers need it, in floats, and answers back in y's own type: numbers, times or labels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minrisk._data.categories import Categories
from minrisk._data.columns import Column, as_column, holds_numbers, is_missing, only_column, present, read
from minrisk._data.grouping import Grouping
from minrisk._data.keys import canonical, python_keys
from minrisk._data.labels import encode_times, factorize
from minrisk._data.memory import cut, require_length
from minrisk._data.times import MISSING, Clock, Ticks, Times, as_times, holds_times, on_one_clock
from minrisk._errors import InputError
from minrisk._solvers.solution import Solutions
from minrisk._threads import parallel_map
from minrisk._types import Data, Floats
from minrisk.losses import Loss

_EXACT_TICKS = 2**48  # Within this of the origin, seconds in float64 resolve a small part of a tick.


class Answers(NamedTuple):
    """Solutions, with their ends and representative values in y's own type."""

    solutions: Solutions
    ends: NDArray[Any]
    values: NDArray[Any]
    clock: Clock | None = None


Solve = Callable[[Column], Solutions]


@dataclass(frozen=True)
class Numbers:
    column: Column

    def solve(self, solve: Solve, loss: Loss, weights: Column | None, groups: Grouping | None) -> Answers:
        solutions = solve(self.column)
        return Answers(solutions, solutions.ends, solutions.values())

    def pair(self, predictions: Data, name: str, loss: Loss, *, by_row: bool) -> tuple[Column, Column]:
        """y and predictions, as floats that a loss can compare. `by_row` if there is one for each row."""
        return self.column, as_column(predictions, name)


@dataclass(frozen=True)
class Labels:
    """Labels for a loss that asks only whether y equals h. Their codes stand in for them."""

    coded: Categories

    @cached_property
    def column(self) -> Floats:
        return np.where(self.coded.codes < 0, np.nan, self.coded.codes)

    def solve(self, solve: Solve, loss: Loss, weights: Column | None, groups: Grouping | None) -> Answers:
        solutions = solve(self.column)
        labels = self.coded.labels if len(self.coded.labels) else np.array([None])  # Groups may be all empty.
        ends = labels[solutions.ends.astype(np.intp)]
        return Answers(solutions, ends, ends[solutions.first[:-1], 0])

    def pair(self, predictions: Data, name: str, loss: Loss, *, by_row: bool) -> tuple[Column, Column]:
        return self.column, self.codes_of(factorize(predictions, name))

    def codes_of(self, guessed: Categories) -> Floats:
        """Other labels as the codes that they have here: -1 if they have none, and NaN if missing."""
        known, new = (
            python_keys([Categories(np.arange(len(c.labels)), c.labels)]) for c in (self.coded, guessed)
        )
        codes = {canonical(label): code for code, label in enumerate(known)}
        recoded: Floats = np.array([*(codes.get(canonical(label), -1) for label in new), np.nan])
        return recoded[guessed.codes]


@dataclass(frozen=True)
class Moments:
    """Dates or durations, solved in seconds from an origin that is near enough to lose no tick."""

    times: Times

    @cached_property
    def column(self) -> Floats:
        return self.seconds(self._middle()[0])

    @cached_property
    def span(self) -> tuple[int, int]:
        """The first and last ticks, out of order if there are none."""
        ticks = self.times.ticks
        return int(ticks.min(where=ticks != MISSING, initial=~MISSING)), int(ticks.max(initial=MISSING))

    def seconds(self, origin: Ticks | int) -> Floats:
        return self.times.clock.seconds(self.times.ticks, origin)

    def solve(self, solve: Solve, loss: Loss, weights: Column | None, groups: Grouping | None) -> Answers:
        clock = self.times.clock
        require_loss_of_error(loss)
        middle, reach = self._middle()
        solutions = solve(self.seconds(middle))
        ends, first = clock.ticks(solutions.ends, middle), solutions.first[:-1]
        if reach < _EXACT_TICKS:
            values = clock.ticks(solutions.values(), middle)
            return Answers(solutions, ends.view(clock.dtype), values.view(clock.dtype), clock)

        def solve_near(guesses: Ticks) -> tuple[Solutions, Ticks]:
            origins = np.where(guesses == MISSING, middle, guesses)
            near = solve(self.seconds(origins if groups is None else origins[groups.places]))
            return near, clock.ticks(near.ends, np.repeat(origins, np.diff(near.first))[:, None])

        solutions, ends = solve_near(ends[first, 0])
        first = solutions.first[:-1]
        if (ends[first, 0] != ends[first, 1]).any():
            near, highs = solve_near(ends[first, 1])
            ends[first, 1] = highs[near.first[:-1], 1]
        low, high = ends[first].T
        if (
            loss.pieces is not None
            and len(loss.pieces.knots) < 2
            and all(c[2] for c in loss.pieces.polynomials)
        ):
            low = high = ends[first, 0] = ends[first, 1] = low + self._newton_step(loss, low, weights, groups)
        midpoints = (low >> 1) + (high >> 1) + (low & high & 1)
        values = np.where(low == MISSING, high, np.where(high == MISSING, low, midpoints))
        return Answers(solutions, ends.view(clock.dtype), values.view(clock.dtype), clock)

    def pair(self, predictions: Data, name: str, loss: Loss, *, by_row: bool) -> tuple[Column, Column]:
        require_loss_of_error(loss)
        (truth, clock), (guessed, _) = on_one_clock(self.times, as_times(predictions, name), name)
        if by_row:
            require_length(name, len(guessed), len(truth))
        origin = guessed if by_row else guessed[:1].sum()
        return clock.seconds(truth, origin), clock.seconds(guessed, origin)

    def _middle(self) -> tuple[int, int]:
        low, high = self.span
        return (low + high) // 2, (high - low) // 2

    def _newton_step(self, loss: Loss, at: Ticks, weights: Column | None, groups: Grouping | None) -> Ticks:
        """A mean feels the rounding of even the farthest rows, so its last step is in extended precision."""
        moment, total = self.pulls(loss, at, weights, groups)
        steps: Ticks = np.rint(moment / np.where(total > 0, total, 1)).astype(np.int64)
        return steps

    def pulls(self, loss: Loss, at: Ticks, weights: Column | None, groups: Grouping | None) -> NDArray[Any]:
        """For each group, how hard its rows pull away from `at`, and how stiff they are."""
        assert loss.pieces is not None
        ticks, clock = self.times
        owner = np.zeros(len(ticks), dtype=np.intp) if groups is None else groups.places
        table = loss.pieces.table[:, [0, 2]] * clock.tick[1] / clock.tick[0]
        errors = ticks.astype(np.longdouble) - at[owner]
        pieces = (errors > table[-1, 0]) * (len(table) - 1)
        squares = [np.longdouble(c[2].numerator) / c[2].denominator for c in loss.pieces.polynomials]
        pulls = (
            np.array(squares)[pieces]
            * (ticks != MISSING)
            * (1 if weights is None else np.nan_to_num(read(weights)))
        )
        sums = np.zeros((2, len(at)), dtype=np.longdouble)
        np.add.at(sums[0], owner, pulls * (errors - table[pieces, 1]))
        np.add.at(sums[1], owner, pulls)
        return sums


Target = Numbers | Labels | Moments


def require_loss_of_error(loss: Loss) -> None:
    if not loss.of_error:
        raise InputError(
            f"dates and durations need a loss of y - h alone, such as absolute, and {loss} is not known to be"
            " one; to use it, convert y to numbers"
        )


def target_of(y: Data, labels: bool) -> Target:
    """`labels` is whether the loss would take them."""
    if labels:
        return _labels_or_numbers(y)
    return Moments(as_times(y, "y")) if holds_times(y) else Numbers(as_column(y, "y"))


def _labels_or_numbers(y: Data) -> Target:
    if holds_times(y):
        return Labels(encode_times(y, "y"))
    if holds_numbers(y) and _are_distinct_as_floats(present(only_column(y, "y"), "y")[0]):
        return Numbers(as_column(y, "y"))
    return Labels(factorize(y, "y"))


def _are_distinct_as_floats(values: NDArray[Any]) -> bool:
    if values.dtype.kind == "O":
        return all(is_missing(v) or (type(v) in (int, float) and abs(v) < 2**53) for v in values)
    if values.dtype.kind in "iu" and values.itemsize == 8 and len(values):
        return (
            max(
                parallel_map(
                    lambda rows: max(-int(values[rows].min()), values[rows].max()), cut(len(values), 4)
                )
            )
            <= 2**53
        )
    return values.dtype.kind in "iuf"
