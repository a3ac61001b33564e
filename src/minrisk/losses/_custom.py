"""The user's own losses: formulas and Python functions."""

import functools
import reprlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from minrisk._errors import InputError
from minrisk._types import Flags, Floats
from minrisk.losses._algebra import convex_pieces, factor, is_of_error
from minrisk.losses._base import Domain, Loss
from minrisk.losses._convexity import is_bowl
from minrisk.losses._pieces import Pieces
from minrisk.losses._syntax import parse
from minrisk.losses._tree import ONE, Node, evaluate, leave

_EPSILON = float(np.finfo(np.float64).eps)


@dataclass(frozen=True)
class Formula(Loss):
    """L as text in y and h (or theta). It is parsed into `tree`, and never run as code.

    >>> Formula("(y-h)^2 / y")([64, 100], 80)
    array([4., 4.])
    """

    text: str

    name, best = "formula", "minimiser"

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise InputError(f'a formula is text such as "abs(y-h)", not {reprlib.repr(self.text)}')
        self.tree  # noqa: B018  (Bad text is refused now, not at first use.)
        object.__setattr__(self, "text", " ".join(self.text.split()))

    def __str__(self) -> str:
        return self.text

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.text,)

    @functools.cached_property
    def tree(self) -> Node:
        return parse(self.text)

    def value(self, y: Floats, h: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return _filled(evaluate(self.tree, y, h), y, h)

    def slopes(self, y: Floats, h: Floats) -> tuple[Floats, Floats]:
        with np.errstate(all="ignore"):
            return self._slope(y, h, -1), self._slope(y, h, 1)

    def _slope(self, y: Floats, h: Floats, direction: int) -> Floats:
        value = self.value(y, h)
        limit, rate = leave(self.tree, y, h, direction)
        # Branches that meet on paper may differ in their last digits.
        jumps = np.abs(limit - value) > 64 * _EPSILON * np.abs(value)
        slope = direction * np.where(jumps, np.copysign(np.inf, limit - value), rate)
        if np.isnan(slope).any():  # The chain rule met 0 times infinity, as in sqrt((y-h)^2) at h = y.
            slope = np.where(np.isnan(slope), _difference(self, y, h, direction), slope)
        return np.where(np.isnan(value), np.nan, slope)

    @functools.cached_property
    def pieces(self) -> Pieces | None:
        return convex_pieces(self.tree)

    @functools.cached_property
    def is_bowl(self) -> bool:
        """Whether L is proved smooth and strictly convex in h, and to rise at both ends."""
        return is_bowl(self.tree)

    @property
    def convex(self) -> bool:
        return self.pieces is not None

    @functools.cached_property
    def of_error(self) -> bool:
        return convex_pieces(self.tree) is not None or is_of_error(self.tree)

    @functools.cached_property
    def domain(self) -> Domain | None:
        if self.of_error or not any(part.args for part in _parts_in_y(self.tree)):
            return None
        return Domain(
            self._is_defined, f"the formula {self.text} is not finite there; mend or remove the row"
        )

    def _is_defined(self, y: Floats) -> Flags:
        with np.errstate(all="ignore"):
            parts = [evaluate(part, y, 0.0) for part in _parts_in_y(self.tree)]
        return np.asarray(np.isfinite(parts).all(axis=0))

    @functools.cached_property
    def factored(self) -> Loss | None:
        """The same loss as `row_weights(y)` times `pieces`, for use where those weights are positive."""
        factored = _Factored(self.text)
        return factored if factored.pieces is not None else None


@dataclass(frozen=True)
class _Factored(Formula):
    @functools.cached_property
    def pieces(self) -> Pieces | None:
        return convex_pieces(factor(self.tree)[1])

    def row_weights(self, y: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return _filled(evaluate(factor(self.tree)[0], y, 0.0), y, y)


def _parts_in_y(node: Node) -> Iterator[Node]:
    """The largest parts that hold y alone, and that no condition or bound can keep out of the result."""
    if node.variables == {"y"}:
        yield node
    elif node.op == "/" and node.args[1].variables == {"y"}:
        yield Node("/", (ONE, node.args[1]))
        yield from _parts_in_y(node.args[0])
    elif node.op not in ("if", "min", "max"):
        for arg in node.args:
            yield from _parts_in_y(arg)


def _filled(values: Any, y: Floats, h: Floats) -> Floats:
    """A new array with a value for each pair, even if the formula lacks y or h."""
    shape = np.broadcast_shapes(np.shape(y), np.shape(h))
    is_whole = np.shape(values) == shape and values is not y and values is not h
    return np.asarray(values) if is_whole else np.full(shape, values)


@dataclass(frozen=True)
class Function(Loss):
    """L as a Python function f(y, h) of two arrays of one length, which returns the loss of each pair.

    >>> Function(lambda y, h: abs(y - h) ** 3)([72, 90], 80)
    array([ 512., 1000.])
    """

    function: Callable[[Any, Any], Any]

    name, best = "function", "minimiser"

    def __str__(self) -> str:
        return str(getattr(self.function, "__name__", type(self.function).__name__))

    def __hash__(self) -> int:
        return hash(str(self))  # The function itself may be an object without a hash.

    def value(self, y: Floats, h: Floats) -> Floats:
        y, h = np.broadcast_arrays(y, h)
        rule = f"the loss function {self} must take arrays y and h and return a real number for each row"
        try:
            with np.errstate(all="ignore"):
                values = np.asarray(self.function(y.flatten(), h.flatten()))  # Copies, which it may change.
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{rule} (use np.where for if, and np.exp for math.exp), but: {error}"
            ) from error
        if values.shape != (y.size,) or values.dtype.kind not in "biuf":
            raise InputError(f"{rule}, but for {y.size:,} it returned {reprlib.repr(values)}; do not average")
        return values.astype(np.float64, copy=False).reshape(y.shape)

    def slopes(self, y: Floats, h: Floats) -> tuple[Floats, Floats]:
        """Estimated from nearby values, to about eight digits."""
        with np.errstate(all="ignore"):
            return _difference(self, y, h, -1), _difference(self, y, h, 1)


def _difference(loss: Loss, y: Floats, h: Floats, direction: int) -> Floats:
    """A one-sided, second-order estimate of dL/dh, with a step too short to reach a kink at y."""
    size, error = np.abs(h), np.abs(y - h)
    scale = np.where(error == 0, size, np.where(size == 0, error, np.clip(size, 1e-3 * error, error)))
    step = np.maximum(2.0**-18 * np.where(scale == 0, 1.0, scale), 2 * np.spacing(size))
    step = (h + direction * step) - h
    here = loss.value(y, h)
    slope: Floats = (4 * (loss.value(y, h + step) - here) - (loss.value(y, h + 2 * step) - here)) / (2 * step)
    return slope
