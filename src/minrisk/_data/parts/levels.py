"""The labels of text and categorical columns, found a part at a time."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minrisk._data.categories import Categories
from minrisk._data.labels import factorize
from minrisk._errors import InputError
from minrisk._types import Data


class Levels(NamedTuple):
    """Labels, each with whether a usable row has it."""

    used: dict[Any, bool]
    has_order: bool = False  # Whether the column's type puts its labels in an order of its own.

    @classmethod
    def of(cls, values: Data, labels: Iterable[Any]) -> "Levels":
        """These labels of a part's column."""
        if isinstance(values, Categories):
            declared = values.labels
        else:
            declared = np.asarray(getattr(getattr(values, "dtype", None), "categories", ()))
        return cls(dict.fromkeys(declared, False) | dict.fromkeys(labels, True), len(declared) > 0)

    def merge(self, other: "Levels", name: str, most: int) -> "Levels":
        used = self.used | {label: flag or self.used.get(label, False) for label, flag in other.used.items()}
        if sum(used.values()) > most:
            raise InputError(
                f"{name} has over {most:,} categories, too many for data that is not in memory;"
                " merge some, or convert it to numbers"
            )
        return Levels(used, self.has_order or other.has_order)

    def labels(self) -> NDArray[Any]:
        """The used labels, in the order that the whole column would give them."""
        labels = np.fromiter((label for label, flag in self.used.items() if flag), object)
        if len(kinds := set(map(type, labels))) == 1 and issubclass(kinds.pop(), np.generic):
            labels = np.array(labels.tolist())
        return labels if self.has_order else factorize(labels, "labels").labels
