"""The risk of given predictions: at constants, its slopes there, and for one prediction a row."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from minrisk._data.columns import Column, is_lazy, read
from minrisk._data.memory import MemorySource, require_length
from minrisk._data.rows import Rows
from minrisk._data.screen import Screen
from minrisk._data.source import Block, Source, frozen
from minrisk._errors import InputError, RowError
from minrisk._models.question import Question, ask
from minrisk._models.target import Labels
from minrisk._solvers.average import average, losses_at, summed
from minrisk._solvers.piecewise.curve import totals_at
from minrisk._solvers.summation import TIE, larger
from minrisk._types import Data, Floats, NanPolicy
from minrisk.losses import Loss, as_loss
from minrisk.losses._parse import LossLike

_FEW_POINTS = 4
_FEW_LOSSES = 2**22  # Rows times points that NumPy works out before Numba would have loaded.


class Slopes(NamedTuple):
    """The slopes of the risk just left and just right of each point. A minimiser has left <= 0 <= right."""

    left: Any
    right: Any


def risk(
    y: Data, loss: LossLike = "squared", *, at: Data, weights: Data = None, nan_policy: NanPolicy = "raise"
) -> Any:
    """R(h), the average loss of predicting the constant h: for h = `at`, or for each h in that array.

    >>> risk([72, 90, 61, 85, 92], "absolute", at=[80, 85])
    array([10.8,  9.8])
    """
    return Guesses.of(y, loss, at, weights, nan_policy).risk()


def risk_slope(
    y: Data, loss: LossLike = "squared", *, at: Data, weights: Data = None, nan_policy: NanPolicy = "raise"
) -> Slopes:
    """The left and right slopes of R at `at`. They differ where R bends.

    >>> risk_slope([72, 90, 61, 85, 92], "absolute", at=85)
    Slopes(left=-0.2, right=0.2)
    """
    return Guesses.of(y, loss, at, weights, nan_policy).slopes()


def mean_loss(
    y: Data,
    predictions: Data,
    loss: LossLike = "squared",
    *,
    weights: Data = None,
    nan_policy: NanPolicy = "raise",
) -> float:
    """The average loss of one prediction for each row: MSE, MAE and so on.

    >>> mean_loss([72, 90, 61], [70, 95, 63], "absolute")
    3.0
    """
    _require_one(loss)
    if np.isscalar(predictions):
        raise InputError(
            f"predictions must be one for each row; for a constant, use risk(y, at={predictions!r:.50})"
        )
    columns = {"y": y, "weights": weights, "predictions": predictions}
    if is_lazy(columns):
        from minrisk._models import lazy

        columns = lazy.open_arguments(y, loss, weights=weights, predictions=predictions)
    if is_lazy(columns):
        chosen = as_loss(loss)
        source: Source = lazy.source_of(columns, functools.partial(_paired, chosen))
    else:
        question = Question.of(columns["y"], loss, columns["weights"], nan_policy)
        (chosen,) = question.losses
        source = _paired(chosen, columns, question)
    rows = Rows(source, Screen(nan_policy, chosen.domain, names=("predictions",)))
    return float(_risks(rows, chosen, functools.partial(_row_losses, chosen), 1)[0])


@dataclass(frozen=True)
class Guesses:
    """Constants to try on some rows."""

    rows: Rows
    loss: Loss
    points: Floats
    shape: tuple[int, ...]
    ordered: bool  # Labels have no left and right.

    @classmethod
    def of(cls, y: Data, loss: LossLike, at: Data, weights: Data, nan_policy: NanPolicy) -> "Guesses":
        _require_one(loss)
        question = ask(y, loss, weights, nan_policy)
        (chosen,) = question.losses
        target = question.target(chosen)
        guesses = np.asanyarray(at, dtype=object if isinstance(at, list | tuple) else None)
        truth, h = target.pair(guesses.ravel(), "at", chosen, by_row=False)
        points = read(h)
        if not np.isfinite(points).all():
            position = int(np.isfinite(points).argmin())
            raise RowError("at", position, f"is {points[position]}, but a prediction must be finite")
        require_allowed(chosen, points, "at")
        return cls(
            question.rows(truth, chosen), chosen, points, guesses.shape, not isinstance(target, Labels)
        )

    def risk(self) -> Any:
        count, source = len(self.points), self.rows.source
        if self.loss.pieces and count > _FEW_POINTS and (source.streams or count * source.size > _FEW_LOSSES):
            return self._shaped(average(self.rows, functools.partial(_curve, self.loss, self.points, False)))
        return self._shaped(
            _risks(self.rows, self.loss, functools.partial(losses_at, self.loss, self.points), count)
        )

    def slopes(self) -> Slopes:
        loss, points = self.loss, self.points
        if not self.ordered:
            raise InputError("labels have no order, so their risk has no slope; use risk instead")
        if not loss.averaged:
            return Slopes(*map(self._shaped, _slopes_of_largest(self.rows, points)))
        if loss.pieces:
            totals = functools.partial(_curve, loss, points, True)
        else:
            totals = functools.partial(summed, functools.partial(_slopes, loss, points), 6 * len(points) + 1)
        slope, magnitude, curvature = average(self.rows, totals).reshape(-1, 2, 3).T
        # Zero is as near as rounding allows: in the sum, and in h itself where the risk is curved.
        level = np.isfinite(slope) & (
            np.abs(slope) <= TIE * magnitude + curvature * np.spacing(np.abs(points))
        )
        return Slopes(*map(self._shaped, np.where(level, 0.0, slope)))

    def _shaped(self, values: Floats) -> Any:
        return values.reshape(self.shape) if self.shape else float(values[0])


def _require_one(loss: LossLike) -> None:
    if isinstance(loss, list | tuple):
        raise InputError("this takes one loss, not a list; call it once for each")


def _paired(loss: Loss, columns: dict[str, Data], question: Question | None = None) -> MemorySource:
    """Rows in memory, with the predictions as their X."""
    question = question or Question.of(columns["y"], loss, columns.get("weights"), "omit")
    truth, h = question.target(loss).pair(columns["predictions"], "predictions", loss, by_row=True)
    require_length("predictions", len(h), len(truth))
    if loss.prediction_domain is not None:
        require_allowed(loss, read(h), "predictions")
    return MemorySource(truth, question.weights, _OneColumn(h))


def require_allowed(loss: Loss, h: Floats, name: str) -> None:
    domain = loss.prediction_domain
    if domain is not None and (bad := ~domain.allows(h) & ~np.isnan(h)).any():
        raise RowError(name, int(bad.argmax()), f"is {h[bad.argmax()]:.15g}, but {domain.requirement}")


def _risks(rows: Rows, loss: Loss, losses: Callable[[Block], Floats], width: int) -> Floats:
    if loss.averaged:
        return average(rows, functools.partial(summed, losses, max(1, width)))
    return rows.reduce(functools.partial(_largest, losses), larger)


def _largest(losses: Callable[[Block], Floats], block: Block) -> Floats:
    if block.X is None:  # The largest error of a constant is at one end of the data.
        block = frozen(np.array([block.y.min(), block.y.max()]))
    return np.atleast_1d(losses(block).max(axis=-1))


def _slopes_of_largest(rows: Rows, points: Floats) -> tuple[Floats, Floats]:
    high, minus_low = rows.reduce(_ends, larger)
    middle = high / 2 - minus_low / 2
    return np.where(points > middle, 1.0, -1.0), np.where(points < middle, -1.0, 1.0)


def _ends(block: Block) -> Floats:
    return np.array([block.y.max(), -block.y.min()])


def _row_losses(loss: Loss, block: Block) -> Floats:
    assert block.X is not None
    return loss(block.y, block.X[:, 0])


def _slopes(loss: Loss, points: Floats, block: Block) -> Floats:
    sides = np.stack(np.broadcast_arrays(*loss.slopes(block.y, points[:, None])), axis=1)
    return np.stack([sides, np.abs(sides), np.zeros_like(sides)], axis=2)


def _curve(loss: Loss, points: Floats, slopes: bool, block: Block) -> Floats:
    assert loss.pieces is not None
    if (factors := loss.row_weights(block.y)) is not None:
        block = frozen(block.y, factors if block.weights is None else factors * block.weights)
    return totals_at(block, loss.pieces.table, points, slopes=slopes)


@dataclass(frozen=True)
class _OneColumn:
    """A column whose slices are matrices."""

    column: Column

    def __len__(self) -> int:
        return len(self.column)

    def __getitem__(self, rows: Any) -> Floats:
        return read(self.column, rows)[:, None]
