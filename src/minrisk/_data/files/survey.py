"""The rules for a whole column of measures, applied to one that comes in batches.

Those rules ask which kinds of cell occur, and blame the first cell of a kind. So the first cells of each kind
can stand for the column: reading them settles its conventions, or fails just as the whole would.
"""

from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minrisk._data.categories import Categories
from minrisk._data.files.cells import Cells, filled_in
from minrisk._data.files.measures import TRUTHS, MeasureReader
from minrisk._data.files.numerals import Numeral, read_numeral
from minrisk._data.files.times import read_time

_WITNESSES = 1000  # Of each kind: enough to show which kinds are the common ones.


class BatchReader(MeasureReader):
    """After `survey` and `settle`, `read` gives each batch the values that it has in the whole column."""

    def survey(self, batches: Iterable[Cells]) -> bool:
        """Meet every cell. False if the column must be read again with all its cells as text."""
        self._witnesses: dict[str, int] = {}  # Each with the position of its first row.
        self._converted: NDArray[Any] = np.empty(0)  # The extremes of what the table's reader converted.
        kinds: Counter[Hashable] = Counter()
        start = converted = texts = 0
        for cells in batches:
            if cells.values is not None and len(values := self._present(cells.values)):
                both = np.append(values, self._converted.astype(values.dtype))
                self._converted, converted = np.array([both.min(), both.max()]), converted + len(values)
            if cells.text is not None:
                text = self._without_missing(cells.text)
                rows = np.flatnonzero(text.codes >= 0)
                texts += len(rows)
                for row in np.sort(rows[np.unique(text.codes[rows], return_index=True)[1]]).tolist():
                    label = text.labels[text.codes[row]]
                    if label not in self._witnesses and kinds[kind := _kind(label)] < _WITNESSES:
                        self._witnesses[label] = start + row
                        kinds[kind] += 1
            start += len(cells)
        numerals = list(map(read_numeral, self._witnesses))
        return not (converted and texts and super()._is_mixed(self._converted, converted < texts, numerals))

    def settle(self) -> NDArray[Any]:
        """Some values in the column's type, its extremes among them. Raises if any cell is bad."""
        count, labels = len(self._witnesses), np.fromiter(self._witnesses, object)
        values = np.append(np.full(count, None, self._converted.dtype), self._converted)
        codes = np.append(np.arange(count), np.full(len(self._converted), -1))
        return self.read(Cells(values, Categories(codes, labels) if count else None))

    def _present(self, values: NDArray[Any]) -> NDArray[Any]:
        filled = filled_in(values)
        present: NDArray[Any] = filled[~np.isnan(filled)]
        return present

    def _is_mixed(self, values: NDArray[Any], few: bool, numerals: list[Numeral | None]) -> bool:
        return False  # The survey has decided that for the whole column.

    def _position(self, code: int) -> int:
        return self._witnesses[self._text.labels[code]]


def _kind(label: str) -> Hashable:
    """All that the rules ask about a cell."""
    if numeral := read_numeral(label):
        point, comma, unit = numeral
        return point is None, comma is None, point == comma, point == 0, unit, "," in label
    if time := read_time(label):
        readings = time.readings.values()
        digits = [(abs(n) >= 2**63, n % 10**3 == 0, n % 10**6 == 0, n % 10**9 == 0) for n in readings]
        return (
            time.kind,
            time.short_year,
            *time.readings,
            *digits,
            *(a == b for a, b in combinations(readings, 2)),
        )
    return label.lower() in TRUTHS
