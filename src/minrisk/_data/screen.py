"""Which rows are usable, and the errors for those that are not."""

from dataclasses import dataclass
from typing import Protocol, get_args

import numpy as np

from minrisk._data.source import Block
from minrisk._errors import InputError, RowError
from minrisk._types import Flags, Floats, NanPolicy

_POLICIES = get_args(NanPolicy)


class Rule(Protocol):
    """A restriction on y."""

    @property
    def requirement(self) -> str: ...
    def allows(self, y: Floats, /) -> Flags: ...


@dataclass(frozen=True)
class Screen:
    """What makes a row usable, and what to do about one that is not."""

    nan_policy: NanPolicy = "raise"
    rule: Rule | None = None
    names: tuple[str, ...] = ()  # Of the columns of X, for messages.

    def __post_init__(self) -> None:
        if self.nan_policy not in _POLICIES:
            raise InputError(f'nan_policy must be "raise" or "omit", not {self.nan_policy!r}')

    def clean(self, block: Block) -> tuple[Block, int]:
        """The usable rows, and the number of missing ones."""
        usable, missing = self.usable(block)
        return block if usable is None else block.select(usable), int(np.count_nonzero(missing))

    def usable(self, block: Block) -> tuple[Flags | None, Flags | bool]:
        """Flags for the usable rows (None if all are) and for the missing ones. Raises on a bad row."""
        y, weights, X = block
        if (
            np.isfinite(y).all()
            and (weights is None or not len(y) or (weights.min() > 0 and weights.max() < np.inf))
            and (X is None or np.isfinite(X).all())
            and (self.rule is None or self.rule.allows(y).all())
        ):
            return None, False

        counted = np.ones(len(y), dtype=bool)
        columns = [("y", y)]
        if weights is not None:
            _refuse(
                "weights", weights, weights < 0, "but weights cannot be negative; use 0 to leave a row out"
            )
            counted = weights != 0  # Weight 0 is no row, whatever else it holds.
            columns.append(("weights", weights))
        if X is not None:
            names = self.names or [f"column {index} of X" for index in range(X.shape[1])]
            columns += [(names[index], X[:, index]) for index in np.flatnonzero(~np.isfinite(X).all(axis=0))]
        missing = np.zeros(len(y), dtype=bool)
        for name, values in columns:
            _refuse(
                name, values, np.isinf(values) & counted, "but values must be finite; mend or remove the row"
            )
            missing |= np.isnan(values) & counted
            if self.nan_policy == "raise":
                _refuse(
                    name, values, missing, 'a missing value; pass nan_policy="omit" to leave such rows out'
                )
        usable = counted & ~missing
        if self.rule is not None:
            _refuse("y", y, usable & ~self.rule.allows(y), f"but {self.rule.requirement}")
        return usable, missing

    def lenient(self, block: Block) -> Block:
        """The usable rows, without complaint about the others: a full pass will report those in place."""
        y, weights, X = block
        usable = np.isfinite(y)
        if weights is not None:
            usable &= (weights > 0) & (weights < np.inf)
        if X is not None:
            usable &= np.isfinite(X).all(axis=1)
        if self.rule is not None:
            usable &= self.rule.allows(y)
        return block if usable.all() else block.select(usable)


def _refuse(name: str, values: Floats, bad: Flags, reason: str) -> None:
    if bad.any():
        position = int(bad.argmax())
        raise RowError(name, position, f"is {values[position]:.15g}, {reason}")
