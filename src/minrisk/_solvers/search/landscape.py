"""The risk of a loss about which nothing is known, at many points at once."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from minrisk._solvers.distinct import Distinct
from minrisk._solvers.floats import EPSILON, RISK_TIE
from minrisk._types import Flags, Floats, Integers
from minrisk.losses import Formula, Loss
from minrisk.losses._tree import rounding

_CELLS = 2**15  # Losses computed at a time.
_SKETCH = 256  # Rows that are enough to judge rounding.
_NUDGES = (1, -2, 3, -5)  # Several, since rounding can repeat itself by chance.


def spread_by_weight(weights: Floats, count: int) -> Integers:
    """Indices at even steps of the running weight."""
    running = np.cumsum(weights)
    return np.asarray(running[:-1].searchsorted((np.arange(count) + 0.5) * (running[-1] / count)))


class Landscape:
    def __init__(self, data: Distinct, loss: Loss, effort: float = 1.0) -> None:
        self.loss, self._effort = loss, effort
        self.tree = loss.tree if isinstance(loss, Formula) else None
        self.data = self._sketch = data
        self.low, self.high = float(data.values[0]), float(data.values[-1])
        self.size = max(-self.low, self.high)
        self.span = min(self.high - self.low, 1e308)
        self.scale = self.span or self.size or 1.0
        if len(data.values) > _SKETCH:
            values = data.values[spread_by_weight(data.weights, _SKETCH)]
            self._sketch = Distinct(values, np.full(_SKETCH, 1 / _SKETCH))
        # Powers of such data leave float64. Where the platform has a wider type, a formula can use it.
        self._kind: Any = (
            np.longdouble if self.tree and self.size and not 1e-30 < self.size < 1e30 else np.float64
        )

    @functools.cached_property
    def bulk(self) -> float:
        """The width of the middle half of the data, which no outlier stretches."""
        low, high = self.data.values[spread_by_weight(self.data.weights, 2)]
        return float(high - low) or self.scale

    def affordable(self, cells: int, fewest: int, most: int) -> int:
        """How many points cost about this many losses."""
        return min(max(int(cells * self._effort) // len(self.data.values), fewest), most)

    def is_far(self, points: Floats) -> Flags:
        return np.abs(points) > 1024 * (self.size or 1.0)

    def risks(self, points: Floats) -> Floats:
        """Infinite where the loss is undefined."""
        risks = self._average(self.loss.value, self.data, points)
        return np.where(np.isnan(risks), np.inf, risks)

    def noise(self, points: Floats) -> Floats:
        """How far rounding may have moved each risk."""
        noise = self._average(self._rounding, self._sketch, points)
        return np.where(np.isfinite(noise), noise, 0.0)

    def slopes(self, points: Floats) -> Floats:
        """The slope just right of each point, as a share of its terms' sizes: 0 if it is lost in rounding."""

        def parts(y: Floats, h: Floats) -> Floats:
            slopes = self.loss.slopes(y, h)[1]
            return np.array([slopes, np.abs(slopes)])

        slopes, sizes = self._average(parts, self.data, points)
        shares = np.where(np.isinf(slopes), np.sign(slopes), slopes / sizes).astype(np.float64)
        return np.where((sizes == 0) | (np.abs(shares) < EPSILON), 0.0, shares)

    def _rounding(self, y: Floats, h: Floats) -> Floats:
        if self.tree is None:
            value = self.loss.value(y, h)
            noise, far = RISK_TIE / 2 * np.abs(value), self.is_far(h[:, 0])
            # Far from the data, rounding y - h may matter as much as a few steps to the next float.
            for steps in _NUDGES * bool(far.any()):
                blur = np.abs(self.loss.value(y, h[far] + steps * np.spacing(h[far])) - value[far])
                noise[far] += np.where(np.isfinite(blur), blur / 2, 0.0)
            return noise
        value, error = rounding(self.tree, y, h)
        return np.broadcast_to(RISK_TIE / 4 * np.abs(value) + EPSILON * error, (len(h), len(y)))

    def _average(self, terms: Callable[[Floats, Floats], Floats], data: Distinct, points: Floats) -> Floats:
        if not len(points):
            return terms(data.values[:1], np.zeros((1, 1)))[..., :0, 0]
        values, weights = data.values.astype(self._kind, copy=False), data.weights
        step = max(1, _CELLS // len(values))
        averages = []
        for first in range(0, len(points), step):
            h = points[first : first + step, None].astype(self._kind, copy=False)
            runs = (slice(start, start + _CELLS) for start in range(0, len(values), _CELLS))
            averages.append(sum((terms(values[run], h) * weights[run]).sum(axis=-1) for run in runs))
        return np.asarray(np.concatenate(averages, axis=-1) / weights.sum())
