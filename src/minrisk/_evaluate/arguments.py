"""Checks on the arguments that comparisons and intervals share."""

import numbers
from collections.abc import Iterator
from typing import Any

import numpy as np

from minrisk._errors import InputError
from minrisk._types import Data


def rereadable(values: Data) -> Data:
    return list(values) if isinstance(values, Iterator) else values


def require_seed(seed: int) -> None:
    if not isinstance(seed, numbers.Integral) or seed < 0:
        raise InputError(f"seed must be a whole number from 0 up, not {seed!r:.50}")


def require_models(
    X: Data, by: Data, intercept: bool, link: str | None, categorical: Any, min_rows: int
) -> None:
    """Refuse an option for a model that was not asked for, as it would be silently ignored."""
    if X is None and (not intercept or link is not None or np.size(categorical)):
        raise InputError("intercept, link and categorical apply to a linear model; give X (-x COLUMN) too")
    if by is None and min_rows != 1:
        raise InputError("min_rows applies to groups; give by (--by COLUMN) too")
