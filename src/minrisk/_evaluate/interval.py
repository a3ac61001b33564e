"""How sure a fit is: an interval for the constant, for each group or for each coefficient."""

import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minrisk._data.categories import Categories
from minrisk._data.columns import Column, read, require_in_memory
from minrisk._data.frames import frame_kind
from minrisk._data.grouping import Grouping
from minrisk._data.memory import MemorySource
from minrisk._data.rows import Rows
from minrisk._data.screen import Screen
from minrisk._errors import InputError
from minrisk._evaluate import choose
from minrisk._evaluate.arguments import require_models, require_seed, rereadable
from minrisk._evaluate.bounds import Bounds, Doubt
from minrisk._evaluate.confidence import ConfidenceInterval
from minrisk._models.constant import ConstantFit, fit_question
from minrisk._models.group_fit import GroupFit
from minrisk._models.groups import fit_groups
from minrisk._models.linear import LinearFit, fit_linear
from minrisk._models.question import Question
from minrisk._models.target import Moments
from minrisk._types import Data, Flags, Floats, Integers, NanPolicy
from minrisk.losses import Loss
from minrisk.losses._parse import LossLike

__all__ = ["ConfidenceInterval", "confidence_interval"]


def confidence_interval(
    y: Data,
    loss: LossLike | Sequence[LossLike] = "squared",
    *,
    X: Data = None,
    by: Data = None,
    level: float = 0.95,
    seed: int = 0,
    intercept: bool = True,
    link: str | None = None,
    categorical: Any = (),
    min_rows: int = 1,
    weights: Data = None,
    nan_policy: NanPolicy = "raise",
) -> Any:
    """A `ConfidenceInterval` for the best constant, each group of `by` or each coefficient of `X`.

    A list of losses gives a list. Rows are taken to be independent, and weights to be sampling weights: a
    row of weight 10 is still one observation. `seed` matters only where `method` is "bootstrap".

    >>> interval = confidence_interval([72, 90, 61, 85, 92, 75, 68, 79, 88], "absolute")
    >>> interval.low, interval.estimate, interval.high, interval.method
    (68.0, 79.0, 90.0, 'order statistics')
    """
    if not isinstance(level, numbers.Real) or not 0 < float(level) < 1:
        raise InputError(f"level must be between 0 and 1, such as 0.95, not {level!r:.50}")
    if X is not None and by is not None:
        raise InputError("X and by choose different models; give one, or put the groups in X as a category")
    require_seed(seed)
    require_models(X, by, intercept, link, categorical, min_rows)
    y, X, by, weights = map(rereadable, (y, X, by, weights))
    require_in_memory(X, "X")
    require_in_memory(by, "by")
    question = Question.of(y, loss, weights, nan_policy)
    request, losses = _Request(question, float(level), seed), list(question.losses)
    for each in losses:
        choose.require_regular(each)
    shared: dict[str, Any] = {"weights": weights, "nan_policy": nan_policy}
    with np.errstate(all="ignore"):
        if X is not None:
            lines = fit_linear(
                X, y, losses, intercept=intercept, link=link, categorical=categorical, **shared
            )
            intervals = [request.for_line(fit, X) for fit in lines]
        elif by is not None:
            fits = fit_groups(y, by, losses, min_rows=min_rows, **shared)
            places = fits[0]._locate(by)
            intervals = [request.for_groups(fit, places) for fit in fits]
        else:
            intervals = [request.for_constant(fit_question(question, each)) for each in losses]
    return intervals if isinstance(loss, list | tuple) else intervals[0]


@dataclass(frozen=True)
class _Request:
    """Brings a fit and its usable rows to the method that suits them."""

    question: Question
    level: float
    seed: int

    def for_line(self, fit: LinearFit, X: Data) -> ConfidenceInterval:
        y, design = self.question.target(fit.loss).column, fit.coding.apply(X, allow_unseen=True)
        rows = Rows(MemorySource(y, self.question.weights, design), Screen("omit")).gather()
        bounds = choose.for_line(fit, rows, self.level, self.seed)
        return ConfidenceInterval(fit=fit, level=self.level, bounds=bounds, frame_kind=fit.frame_kind)

    def for_groups(self, fit: GroupFit, places: Integers) -> ConfidenceInterval:
        bounds = self._bounds(fit.loss, fit.table.values, places, fit.table.pooled)
        return ConfidenceInterval(
            fit=fit, level=self.level, bounds=bounds, clock=fit.clock, frame_kind=fit.frame_kind
        )

    def for_constant(self, fit: ConstantFit) -> ConfidenceInterval:
        target = self.question.target(fit.loss)
        clock = target.times.clock if isinstance(target, Moments) else None
        values = np.array([fit.value if clock is None else clock.moment(fit.value)])
        bounds = self._bounds(fit.loss, values, np.zeros(self.question.size, np.int32), np.zeros(1, bool))
        return ConfidenceInterval(
            fit=fit, level=self.level, bounds=bounds, clock=clock, frame_kind=frame_kind(self.question.y)
        )

    def _bounds(self, loss: Loss, values: NDArray[Any], places: Integers, pooled: Flags) -> Bounds:
        """Bounds in y's own type, for groups whose best constants are `values`."""
        target, weights = self.question.target(loss), self.question.weights
        groups = Grouping(places, [Categories(np.arange(len(values)), values)])

        def around(y: Column, estimates: Floats) -> Bounds:
            block = MemorySource(y, weights).block()
            rows = groups.scatter(block, Screen("omit").usable(block)[0])
            return choose.for_groups(rows, loss, estimates, self.level, self.seed).unbounded(
                pooled, Doubt.POOLED
            )

        if not isinstance(target, Moments):
            return around(target.column, values)
        (ticks, clock), origins = target.times, values.view(np.int64)
        y = clock.seconds(ticks, origins[places])
        # The fit was rounded to a tick, which for whole days may be coarse beside its error.
        exact = fit_groups(
            y, places, loss, weights=None if weights is None else read(weights), nan_policy="omit"
        )
        bounds = around(y, exact.table.values)
        outward = 0.499 * clock.tick[0] / clock.tick[1]  # Rounding to ticks must not shorten the interval.
        low, high = clock.ticks(np.array([bounds.low - outward, bounds.high + outward]), origins).view(
            clock.dtype
        )
        return bounds._replace(low=low, high=high)
