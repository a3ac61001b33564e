"""A column of labels, stored as one small integer a row."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from minrisk._types import Integers


@dataclass(frozen=True)
class Categories:
    """Row i holds `labels[codes[i]]`, or is missing where its code is -1."""

    codes: Integers
    labels: NDArray[Any]

    def __len__(self) -> int:
        return len(self.codes)
