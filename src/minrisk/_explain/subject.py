"""The usable rows behind a derivation or a picture, as plain numbers, and the way back to y's own type."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from minrisk._data.columns import Column, as_column, read
from minrisk._data.memory import MemorySource, require_length
from minrisk._data.predictors import as_numbers, holds_labels, split
from minrisk._data.rows import Rows
from minrisk._data.screen import Screen
from minrisk._data.source import Block
from minrisk._data.times import MISSING, Times, as_times, on_one_clock
from minrisk._display import show
from minrisk._errors import InputError
from minrisk._models.fit import losses_of
from minrisk._models.target import Labels, Moments, require_loss_of_error, target_of
from minrisk._types import Data, Floats, NanPolicy
from minrisk.losses import Loss
from minrisk.losses._parse import LossLike


@dataclass
class Subject:
    """Rows of numbers. Times count in seconds from `origin`, and labels stand for themselves by position."""

    column: Column  # Every row, usable or not.
    rows: Block
    losses: list[Loss]
    n_missing: int
    origin: Times | None = None
    labels: list[Any] = field(default_factory=list)

    def guesses(self, at: Data) -> Floats:
        """`at`, which is in y's own type, as numbers."""
        if at is not None and self.labels:
            self.labels += [guess for guess in _listed(at) if guess not in self.labels]
            return np.array([self.labels.index(guess) for guess in _listed(at)], dtype=float)
        if at is not None and self.origin:
            origin, times = on_one_clock(self.origin, as_times(_listed(at), "at"), "at")
            at = times.clock.seconds(times.ticks, origin.ticks)
        guesses = guesses_of(at)
        for domain in (loss.prediction_domain for loss in self.losses):
            if domain and not (allowed := domain.allows(guesses)).all():
                raise InputError(f"at is {show(guesses[~allowed][0])}, but {domain.requirement}")
        return guesses

    def restore(self, h: float) -> Any:
        if self.origin is None:
            return self.labels[int(h)] if self.labels else float(h)
        start, clock = self.origin
        return clock.value(clock.ticks(np.array([float(h)]), start).view(clock.dtype)[0])

    def show(self, h: float) -> str:
        return show(self.restore(h))


def subject_of(
    y: Data,
    loss: LossLike | Sequence[LossLike],
    weights: Data,
    nan_policy: NanPolicy,
    *,
    labels: bool = False,
) -> Subject:
    target = target_of(list(y) if isinstance(y, Iterator) else y, labels)
    column, origin = target.column, None
    if isinstance(target, Moments):
        ticks, clock = target.times
        known = ticks[ticks != MISSING]
        origin = Times(np.array([known.min() if clock.dtype.kind == "M" and len(known) else 0]), clock)
        column = clock.seconds(ticks, origin.ticks)
    rows = Rows.of(column, weights, nan_policy)
    losses = losses_of(loss, rows)
    for each in losses:
        if origin:
            require_loss_of_error(each)
        rows = rows.within(each.domain)
        block = rows.gather()  # For each loss, so that a value outside its domain is reported in its place.
    names = list(target.coded.labels) if isinstance(target, Labels) else []
    return Subject(column, block, losses, rows.n_missing, origin, names)


def one_loss(loss: LossLike) -> LossLike:
    if isinstance(loss, list | tuple):
        raise InputError(
            f"this shows one loss at a time, but got a list of {len(loss)}; call it once for each"
        )
    return loss


class Points(NamedTuple):
    """Rows with one predictor, whose name is `x_name`."""

    x: Floats
    y: Floats
    weights: Floats | None
    x_name: str
    n_missing: int


def points_of(X: Data, y: Data, weights: Data, nan_policy: NanPolicy) -> Points:
    """The usable rows for a line, which has exactly one predictor, and a numeric one."""
    (name, values), *others = split(X).columns.items()
    if others:
        raise InputError(f"a line has one predictor, but X has {len(others) + 1} columns; pick one")
    if holds_labels(values, name):
        raise InputError(f"a line needs a numeric predictor, but {name!r} holds labels; group by it instead")
    x, column = read(as_numbers(values, name)), as_column(y, "y")
    require_length("X", len(x), len(column))
    source = MemorySource(column, None if weights is None else as_column(weights, "weights"), x[:, None])
    rows = Rows(source, Screen(nan_policy, names=(name,)))
    block = rows.gather()
    assert block.X is not None
    return Points(block.X[:, 0], block.y, block.weights, name, rows.n_missing)


def guesses_of(at: Data) -> Floats:
    """The guesses in `at`: none, one or several."""
    guesses = read(as_column([] if at is None else _listed(at), "at"))
    if not np.isfinite(guesses).all():
        raise InputError(f"at must hold finite numbers, not {guesses[~np.isfinite(guesses)][0]}")
    return guesses


def line_guess(at: Data) -> tuple[float, float] | None:
    """A guess at a line: its intercept and its slope."""
    guess = guesses_of(at).tolist()
    if len(guess) not in (0, 2):
        raise InputError(
            f"a guess at a line is two numbers, its intercept and its slope, but got {len(guess)}"
        )
    return (guess[0], guess[1]) if guess else None


def _listed(at: Data) -> Data:
    return at if np.iterable(at) and not isinstance(at, str) else [at]
