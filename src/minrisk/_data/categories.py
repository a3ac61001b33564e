"""A column of labels, stored as one small integer a row."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minrisk._types import Integers


@dataclass(frozen=True)
class Categories:
    """Row i holds `labels[codes[i]]`, or is missing where its code is -1."""

    codes: Integers
    labels: NDArray[Any]

    def __len__(self) -> int:
        return len(self.codes)

    def decoded(self, rows: slice = slice(None), missing: object = None) -> NDArray[Any]:
        """Each row's label. A missing one is `missing`; by default NaN or NaT, if the type has one."""
        codes = self.codes[rows]
        labels = self.labels[codes[codes >= 0]]
        if len(labels) == len(codes):
            return labels
        typed = missing is None and labels.dtype.kind in "fmM"
        decoded = np.full(len(codes), missing).astype(labels.dtype if typed else object)
        decoded[codes >= 0] = list(labels) if labels.dtype.kind in "mM" else labels
        return decoded
