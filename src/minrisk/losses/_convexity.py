"""A proof, from its parts, that a formula is a smooth bowl in h: strictly convex, and rising at both ends."""

import math
from typing import NamedTuple

import numpy as np

from minrisk.losses._tree import Node, evaluate


class _Slopes(NamedTuple):
    """A slope in h that climbs from `left` to `right`: strictly if they differ, and on a line not at all."""

    left: float
    right: float
    doubt: float  # Far more than rounding can have moved either.

    def times(self, factor: float) -> "_Slopes":
        if not (0 < abs(factor) < math.inf and (factor > 0 or self.left == self.right)):
            raise _UnprovedError
        return _Slopes(self.left * factor, self.right * factor, self.doubt * abs(factor))

    def plus(self, other: "_Slopes") -> "_Slopes":
        return _Slopes(self.left + other.left, self.right + other.right, self.doubt + other.doubt)


class _UnprovedError(Exception):
    """No rule covers this part of the formula."""


# The slopes at the two ends of each smooth, strictly convex function.
_CURVES = {
    "exp": (0.0, math.inf),
    "softplus": (0.0, 1.0),
    "cosh": (-math.inf, math.inf),
    "log cosh": (-1.0, 1.0),
}


def is_bowl(tree: Node) -> bool:
    """If so, the risk on any data has one minimiser, where its slope is 0."""
    try:
        left, right, doubt = _slopes(tree)
    except _UnprovedError:
        return False
    return left < -doubt and doubt < right


def _slopes(node: Node) -> _Slopes:
    if "h" not in node.variables:
        return _Slopes(0.0, 0.0, 0.0)
    match node.step:
        case "h", _:
            return _Slopes(1.0, 1.0, 1e-6)
        case "neg", (a,):
            return _slopes(a).times(-1)
        case "+" | "-" as sign, (a, b):
            return _slopes(a).plus(_slopes(b).times(1 if sign == "+" else -1))
        case "*", (a, b):
            return _slopes(a).times(_number(b)) if a.variables else _slopes(b).times(_number(a))
        case "/", (a, b) if _number(b):
            return _slopes(a).times(1 / _number(b))
        case "^", (Node("abs", (line,)), power) if _number(power) > 1:
            return _curve(line, -math.inf, math.inf)
        case "^", (line, power) if _number(power) > 1 and _number(power) % 2 == 0:
            return _curve(line, -math.inf, math.inf)
        case "sqrt", (Node("+", (a, b)),) if _number(b if a.variables else a) > 0:
            return _hyperbola(a if a.variables else b)
        case name, (line,) if name in _CURVES:
            return _curve(line, *_CURVES[name])
    raise _UnprovedError


def _hyperbola(square: Node) -> _Slopes:
    """The root of a positive number plus this."""
    match square:
        case Node("^", (line, power)) if _number(power) == 2:
            return _curve(line, -1.0, 1.0)
    raise _UnprovedError


def _curve(line: Node, left: float, right: float) -> _Slopes:
    """A curve with these slopes at its ends, applied to what must be a sloping line in h."""
    slope, other, doubt = _slopes(line)
    if slope != other or not abs(slope) > doubt:
        raise _UnprovedError
    low, high = sorted((left * slope, right * slope))
    return _Slopes(low, high, doubt)


def _number(node: Node) -> float:
    if node.variables:
        raise _UnprovedError
    with np.errstate(all="ignore"):
        return float(evaluate(node, 0.0, 0.0))
