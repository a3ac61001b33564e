"""What every loss offers: its pointwise formula, its domain and the few properties that solvers read."""

import math
import numbers
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from minrisk._errors import InputError
from minrisk._types import Flags, Floats
from minrisk.losses._numbers import spell
from minrisk.losses._pieces import Pieces, to_float

Link: TypeAlias = Literal["identity", "log", "logit"]

# Every loss that has a name, in the order of definition.
CATALOGUE: list[type["Loss"]] = []


@dataclass(frozen=True)
class Domain:
    """The values of y, or of h, that a loss accepts. `requirement` states the rule and the way out."""

    allows: Callable[[Floats], Flags]
    requirement: str


@dataclass(frozen=True)
class Loss(ABC):
    """The cost L(y, h) of predicting h when the truth is y. A subclass's fields are its numbers."""

    name: ClassVar[str]
    aliases: ClassVar[tuple[str, ...]] = ()
    usage: ClassVar[str]  # How to type it, such as "pinball:q".
    example: ClassVar[str] = ""  # The same, with numbers.
    formula: ClassVar[str]  # In r = y - h.
    best: ClassVar[str]  # The best constant, in words.

    averaged: ClassVar[bool] = True  # If not, the risk is the largest loss.
    takes_labels: ClassVar[bool] = False  # Whether L asks only if y equals h, so that y may be text.
    link: ClassVar[Link] = "identity"  # The usual link of a linear model.

    def __init_subclass__(cls) -> None:
        if "usage" in vars(cls):
            cls.name = cls.usage.partition(":")[0]
            CATALOGUE.append(cls)

    def __call__(self, y: ArrayLike, h: ArrayLike) -> Floats:
        """The loss of each prediction, with y and h broadcast together."""
        with np.errstate(all="ignore"):
            return self.value(np.asarray(y, dtype=np.float64), np.asarray(h, dtype=np.float64))

    @abstractmethod
    def value(self, y: Floats, h: Floats) -> Floats: ...

    @abstractmethod
    def slopes(self, y: Floats, h: Floats) -> tuple[Floats, Floats]:
        """dL/dh just left and just right of h: infinite at a jump or a cusp."""

    @property
    def domain(self) -> Domain | None:
        return None

    @property
    def prediction_domain(self) -> Domain | None:
        """The h that are allowed whatever y is. A formula or a function gives NaN where it is undefined."""
        return None

    @property
    def of_error(self) -> bool:
        """Whether L is known to depend on y - h alone."""
        return self.pieces is not None and self.row_weights(np.ones(1)) is None

    @property
    def mean_is_best(self) -> bool:
        """Whether the best constant is known to be the mean, whatever the data."""
        if self.pieces is None or self.pieces.knots or not self.of_error:
            return False
        _, linear, square = self.pieces.polynomials[0]
        return linear == 0 and square > 0

    @property
    def convex(self) -> bool:
        """Whether L is known to be convex in h."""
        return False

    @property
    def pieces(self) -> Pieces | None:
        """Set where L is `row_weights(y)` times a convex, piecewise linear-quadratic function of y - h."""
        return None

    def row_weights(self, y: Floats) -> Floats | None:
        return None

    @property
    def estimate(self) -> str:
        """What this loss's best constant is called, such as "0.9 quantile"."""
        return self.best

    @property
    def lean(self) -> str | None:
        """For a lopsided loss, which way it leans, in plain words."""
        return None

    def __str__(self) -> str:
        numbers = {field.name: spell(getattr(self, field.name)) for field in fields(self)}
        if len(numbers) > 1:
            return f"{self.name}:" + ",".join(f"{name}={text}" for name, text in numbers.items())
        return ":".join([self.name, *numbers.values()])

    def _require(self, name: str, rule: str, allowed: Callable[[float], bool]) -> None:
        """Check one of the loss's numbers, and store it as a float."""
        given: Any = getattr(self, name)
        number = to_float(given) if isinstance(given, numbers.Real) else math.nan  # type: ignore[arg-type]
        if not (math.isfinite(number) and allowed(number)):
            shown = f"{float(given):.15g}" if isinstance(given, float) else repr(given)
            raise InputError(f"{self.usage} needs {rule}, not {shown}; for example, {self.example}")
        object.__setattr__(self, name, number)
