"""A formula as a tree of known operations, with its values and one-sided slopes."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from minrisk._types import Floats

COMPARISONS: dict[str, Callable[..., Any]] = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": np.abs,
    "min": np.minimum,
    "max": np.maximum,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "cosh": np.cosh,
}
_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": lambda base, exponent: base**exponent,  # Unlike np.power, this squares quickly.
    "neg": np.negative,
}


def _log_cosh(x: Floats) -> Any:
    return np.where(np.abs(x) < 20, np.log1p(2 * np.sinh(x / 2) ** 2), np.abs(x) - np.log(2))


# Two popular losses whose inner step would overflow on everyday data.
_FUSED: dict[str, Callable[..., Any]] = {"log cosh": _log_cosh, "softplus": lambda x: np.logaddexp(0, x)}
_OPERATIONS = FUNCTIONS | _ARITHMETIC | _FUSED


@dataclass(frozen=True)
class Node:
    """One operation and its arguments.

    | `op` | `args` |
    |---|---|
    | "y", "h", "number" | none; a number is exact, in `number` |
    | "neg", "abs", "sqrt", "exp", "log", "cosh" | one |
    | "+", "-", "*", "/", "^", "min", "max" | two |
    | "if" | a comparison, the value if it holds, and the value if not |
    | "<", "<=", ">", ">=", "==", "!=" | two; found only as the first argument of "if" |
    """

    op: str
    args: tuple["Node", ...] = ()
    number: Fraction = Fraction(0)

    @functools.cached_property
    def variables(self) -> frozenset[str]:
        return frozenset({self.op} & {"y", "h"}).union(*(arg.variables for arg in self.args))

    @functools.cached_property
    def rounded(self) -> np.float64:
        return np.float64(self.number)

    def walk(self) -> Iterator["Node"]:
        yield self
        for arg in self.args:
            yield from arg.walk()

    @property
    def switch(self) -> "Node | None":
        """The expression at whose zeros this operation may bend, jump, bottom out or cease to be defined."""
        if self.op in COMPARISONS or self.op in ("min", "max"):
            return Node("-", self.args)
        if self.op == "/":
            return self.args[1]
        return self.args[0] if self.step[0] in ("^", "abs", "sqrt", "log", "cosh") else None

    @functools.cached_property
    def step(self) -> tuple[str, tuple["Node", ...]]:
        """The operation and arguments with which to compute this node."""
        match self:
            case Node("log", (Node("cosh", inner),)):
                return "log cosh", inner
            case Node("log", (Node("+", (one, Node("exp", inner)) | (Node("exp", inner), one)),)) if (
                one.number == 1
            ):
                return "softplus", inner
        return self.op, self.args


ONE = Node("number", number=Fraction(1))


def evaluate(node: Node, y: Any, h: Any) -> Any:
    """The node's values, NaN where it is undefined. The caller silences NumPy's warnings."""
    if not node.args:
        return y if node.op == "y" else h if node.op == "h" else node.rounded
    if node.op != "if":
        op, args = node.step
        return _OPERATIONS[op](*(evaluate(arg, y, h) for arg in args))
    test, if_so, if_not = node.args
    left, right = (evaluate(side, y, h) for side in test.args)
    return _chosen(test.op, left, right, evaluate(if_so, y, h), evaluate(if_not, y, h))


def _chosen(comparison: str, left: Any, right: Any, if_so: Any, if_not: Any) -> Any:
    chosen = np.where(COMPARISONS[comparison](left, right), if_so, if_not)
    return np.where(np.isnan(left) | np.isnan(right), np.nan, chosen)


def leave(node: Node, y: Any, h: Any, direction: int) -> tuple[Any, Any]:
    """The node's limit as the prediction leaves h upward (1) or downward (-1), and its rate of change."""
    if "h" not in node.variables or node.op == "h":
        return evaluate(node, y, h), np.float64(direction if node.op == "h" else 0)
    if node.op == "if":
        test, *branches = node.args
        (left, left_rate), (right, right_rate) = (leave(side, y, h, direction) for side in test.args)
        level = left == right  # Then the rates tell which side comes out on top.
        sides = np.where(level, left_rate, left), np.where(level, right_rate, right)
        if_so, if_not = (leave(branch, y, h, direction) for branch in branches)
        return _chosen(test.op, *sides, if_so[0], if_not[0]), _chosen(test.op, *sides, if_so[1], if_not[1])
    op, args = node.step
    values, rates = zip(*(leave(arg, y, h, direction) for arg in args), strict=True)
    value = _OPERATIONS[op](*values)
    return value, _RATES[op](value, *values, *rates)


def rounding(node: Node, y: Any, h: Any) -> tuple[Any, Any]:
    """The node's values, and to first order how far rounding may have moved them, in machine epsilons."""
    if not node.args:
        return evaluate(node, y, h), 0.0
    if node.op == "if":
        test, *branches = node.args
        sides = [evaluate(side, y, h) for side in test.args]
        (if_so, so_error), (if_not, not_error) = (rounding(branch, y, h) for branch in branches)
        return _chosen(test.op, sides[0], sides[1], if_so, if_not), _chosen(
            test.op, sides[0], sides[1], so_error, not_error
        )
    op, args = node.step
    values, errors = zip(*(rounding(arg, y, h) for arg in args), strict=True)
    value = _OPERATIONS[op](*values)
    error = np.abs(value)
    for index, arg in enumerate(args):
        if arg.args:
            alone = [each if place == index else 0.0 for place, each in enumerate(errors)]
            passed_on = np.abs(_RATES[op](value, *values, *alone))
            error = error + np.where(np.isfinite(passed_on), passed_on, 0.0)
    return value, error


def _power_rate(value: Floats, a: Floats, b: Floats, da: Floats, db: Floats) -> Any:
    if not (np.ndim(b) or np.ndim(db) or db):  # The usual case: a constant exponent.
        return (a if b == 2 else a ** (b - 1)) * (b * da) if b else np.zeros_like(value)
    through_base = np.where(b == 0, 0.0, b * a ** (b - 1) * da)
    return through_base + np.where(db * value == 0, 0.0, value * np.log(a) * db)


# Each takes the operation's value, its arguments, and their rates of change.
_RATES: dict[str, Callable[..., Any]] = {
    "+": lambda _, a, b, da, db: da + db,
    "-": lambda _, a, b, da, db: da - db,
    "*": lambda _, a, b, da, db: da * b + a * db,
    "/": lambda value, a, b, da, db: (da - value * db) / b,
    "^": _power_rate,
    "neg": lambda _, a, da: -da,
    "abs": lambda _, a, da: np.where(a == 0, np.abs(da), np.sign(a) * da),
    "min": lambda _, a, b, da, db: np.where(a == b, np.minimum(da, db), np.where(a < b, da, db)),
    "max": lambda _, a, b, da, db: np.where(a == b, np.maximum(da, db), np.where(a > b, da, db)),
    "sqrt": lambda value, a, da: da / (2 * value),
    "exp": lambda value, a, da: value * da,
    "log": lambda _, a, da: da / a,
    "cosh": lambda _, a, da: np.sinh(a) * da,
    "log cosh": lambda _, a, da: np.tanh(a) * da,
    "softplus": lambda _, a, da: da / (1 + np.exp(-a)),
}
