"""What a stretch of tied risks is on paper: a point, an interval, or a slope that never reaches its foot."""

import math

import numpy as np

from minrisk._errors import NoMinimumError
from minrisk._solvers.floats import EPSILON, boundary, root, tidy
from minrisk._solvers.search.descend import Survey
from minrisk._solvers.search.landscape import Landscape
from minrisk._types import Floats

_CLEAR = 100  # A rise of this many times the noise is no rounding.
_UNDERFLOW = 1e-290


class Basin:
    """The surveyed points from `first` to `last`, which all tie, and their surroundings."""

    def __init__(self, landscape: Landscape, marks: Floats, survey: Survey, first: int, last: int) -> None:
        self.landscape, self.marks, self.survey = landscape, marks, survey
        best = first + np.argmin((survey.risks + survey.noise)[first : last + 1])
        self.best, self.risk, self.noise = float(survey.points[best]), survey.risks[best], survey.noise[best]
        self.run = survey.points[first : last + 1]

    def minimizers(self) -> tuple[float, float]:
        low, high = self._edges(2)
        if low == high and self._is_mark(low):
            return low, high
        if self._is_flat(low, high):
            return self._end(low, high), self._end(high, low)
        for edge, outward, way in ((high, math.inf, "rises"), (low, -math.inf, "falls")):
            # A long fade that ends only where the loss overflows has no end on paper.
            is_long = high - low > max(self.landscape.scale, 1.0)
            if math.isinf(edge) or (is_long and np.isinf(self._excess(math.nextafter(edge, outward))[0])):
                raise self._no_minimum(f"as h {way}")
        point = self._point(low, high)
        return point, point

    def _excess(self, *points: float) -> Floats:
        excess: Floats = self.landscape.risks(np.array(points)) - self.risk
        return excess

    def _marks_between(self, low: float, high: float) -> Floats:
        return self.marks[self.marks.searchsorted(low) : self.marks.searchsorted(high, "right")]

    def _is_mark(self, h: float) -> bool:
        return len(self._marks_between(h, h)) > 0

    def _edges(self, noises: float) -> tuple[float, float]:
        """The last floats either side whose risk is within so many noises of the best."""
        points, risks, noise = self.survey
        level = self.risk + noises * self.noise
        higher = points[risks - noise > level]
        below, above = higher[higher < self.run[0]], higher[higher > self.run[-1]]
        inside = self.run[[0, -1]]
        outside = np.array([below[-1] if len(below) else inside[0], above[0] if len(above) else inside[1]])
        edges, _ = boundary(lambda h, _: self.landscape.risks(h) <= level, inside, outside)
        return float(edges[0]) if len(below) else -math.inf, float(edges[1]) if len(above) else math.inf

    def _is_flat(self, low: float, high: float) -> bool:
        """Whether the risk is level between the edges and turns up sharply at them, unlike rounding."""
        width = high - low
        if width <= 16 * EPSILON * max(-low, high, min(self.landscape.size, width * 2**50)) < math.inf:
            return False
        if width < math.inf:
            inner = low + width * np.array([0.1, 0.45, 0.9])
        elif len(self.run) > 1 and low != -high:
            edge, inward = (low, 1) if math.isinf(high) else (high, -1)
            inner = edge + inward * max(self.landscape.scale, abs(edge)) * np.array([0.01, 0.3])
        else:
            return False
        return (
            self._is_sharp(low, -1, width)
            and self._is_sharp(high, 1, width)
            and bool(np.all(self._excess(*inner) <= 2 * self.landscape.noise(inner) + 2 * self.noise))
            and (self.landscape.tree is None or not self.landscape.slopes(inner).any())
        )

    def _is_sharp(self, edge: float, outward: int, width: float) -> bool:
        """Whether the risk climbs clear of rounding just past an edge, rather than fading in from it."""
        if math.isinf(edge) or (math.isinf(width) and self._is_mark(edge)):
            return True
        scale, distance = self.landscape.scale, float(np.abs(self.landscape.data.values - edge).min())
        reach = distance if math.isinf(width) and distance > 1e-3 * scale else max(distance, scale)
        steps = outward * min(width, reach) * np.array([1e-2, 1e-4])
        *near, distant = self._excess(
            math.nextafter(edge, outward * math.inf), *edge + steps, edge + outward * reach
        )
        # A formula's slopes show what its rounded values hide; a function has only the size of the rise.
        visible = 1e-13 * distant if self.landscape.tree is None and distant < math.inf else 0.0
        return bool(max(near) > max(_CLEAR * self.noise, visible, _UNDERFLOW))

    def _end(self, edge: float, other: float) -> float:
        """Where a flat stretch ends on paper. Rounding makes it seem to run on a little."""
        if math.isinf(edge):
            return edge
        scale = min(abs(other - edge), max(self.landscape.span, abs(edge)) or 1.0)
        marks = self._marks_between(*sorted((edge, other)))
        mark = float(marks[0 if edge < other else -1]) if len(marks) else math.inf
        if self.landscape.tree is None:
            overran = abs(mark - edge) <= 1e-6 * scale
        else:  # A formula's slope shows whether it is still falling between the edge and its first kink.
            falling = len(marks) > 0 and self.landscape.slopes(np.array([mark / 2 + edge / 2])).any()
            overran = bool(falling) or abs(mark - edge) <= 1e-12 * scale
        end = mark if overran else tidy(edge, 1e-12 * scale)
        return end if self._excess(end)[0] <= 2 * self.noise else edge

    def _point(self, low: float, high: float) -> float:
        """The bottom of a valley that is too shallow between `low` and `high` for its risks to tell."""
        landscape = self.landscape
        ends = np.array(self._edges(10_000))
        ends = ends if np.isfinite(ends).all() else np.array([low, high])
        choices = []
        if landscape.tree is None:
            # Close to its bottom, a smooth valley is symmetric.
            choices.append(tidy(ends[0] / 2 + ends[1] / 2, 1e-5 * (ends[1] - ends[0])))
        elif (slopes := landscape.slopes(ends))[0] < 0 <= slopes[1]:
            h = root(lambda h: float(landscape.slopes(np.array([h]))[0]), *ends.tolist(), *slopes.tolist())
            doubt = 8 * EPSILON * max(abs(h), min(landscape.span, (ends[1] - ends[0]) * 1e5))
            choices += [*self._marks_between(h - doubt, h + doubt)[:1], tidy(h, doubt), h]
        marks = self._marks_between(low, high)
        if len(marks):
            mark = marks[np.abs(marks - self.best).argmin()]
            if low <= 0 <= high and np.diff(self._excess(0.0, mark))[0] >= 0:
                mark = 0.0
            is_better = landscape.tree is None and np.diff(self._excess(mark, choices[0]))[0] >= 0
            choices.insert(0 if is_better else len(choices), mark)
        else:
            self._require_attained(low, high)
        tied = (h for h in choices if self._excess(h)[0] <= self.noise + landscape.noise(np.array([h]))[0])
        return float(next(tied, self.best)) + 0.0

    def _require_attained(self, low: float, high: float) -> None:
        """Refuse a valley that runs into a landmark at which the risk jumps up or is undefined."""
        for edge, outward in ((low, -math.inf), (high, math.inf)):
            wall = math.nextafter(edge, outward)
            if abs(edge) < 1e-100 * min(self.landscape.size or 1, 1):  # Floats are too dense here to reach 0.
                wall = 0.0
            if self._is_mark(wall):
                jump, climb = self._excess(wall, edge - (wall - edge))
                if jump > _CLEAR * (self.noise + max(climb, 0)):
                    raise self._no_minimum(f"as h nears {wall + 0.0:.15g}, where it jumps or is undefined")

    def _no_minimum(self, where: str) -> NoMinimumError:
        return NoMinimumError(
            f"the risk under {self.landscape.loss} has no minimum: it keeps falling {where}"
        )
