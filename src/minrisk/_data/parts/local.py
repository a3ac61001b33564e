"""The parts of streamed files, read by this process's threads."""

import functools
from collections.abc import Callable, Mapping
from itertools import pairwise

from minrisk._data.files.streamed import StreamedColumn
from minrisk._data.memory import stratified_positions
from minrisk._data.parts.base import Join, Key, Outcome, Part, Parts, Visit, assemble, take
from minrisk._data.progress import Task
from minrisk._data.source import Summary
from minrisk._threads import parallel_map, thread_count
from minrisk._types import Data

PART_ROWS = 100_000  # At least. Parts this small are still in the cache when the step gets them.
_PARTS_A_THREAD = 16  # Between merges, which bound the summaries held at once.


class FileParts(Parts):
    def __init__(self, columns: Mapping[Key, Data]) -> None:
        sizes = list(map(len, columns.values()))
        super().__init__(columns, sizes[0])
        self._require_equal(sizes)
        self._ranges = ranges_of(self.columns, PART_ROWS)

    def __len__(self) -> int:
        return len(self._ranges)

    def empty(self) -> Part:
        return assemble(self.keys, self._cut(slice(0, 0)))

    def skim(self, step: Callable[[int, Part], Summary], count: int) -> list[Summary]:
        if len(self._ranges) < 3 * count:
            return []
        return parallel_map(
            lambda number: step(number, assemble(self.keys, self._cut(self._ranges[number]))),
            stratified_positions(len(self._ranges), count, 0).tolist(),
        )

    def _pass(self, visit: Visit, join: Join, task: Task) -> Outcome:
        def visit_part(number: int) -> Outcome:
            return visit(number, self._cut(self._ranges[number]))

        task.total, numbers, stride = self.size, range(len(self._ranges)), _PARTS_A_THREAD * thread_count()
        so_far: list[Outcome] = []
        for start in numbers[::stride]:
            outcome = functools.reduce(join, so_far + parallel_map(visit_part, numbers[start:][:stride]))
            task.rows, so_far = outcome.rows, [outcome]
            if outcome.error:
                break
        return outcome

    def _cut(self, rows: slice) -> list[Data]:
        return [take(column, rows) for column in self.columns]


def ranges_of(columns: list[Data], fewest: int) -> list[slice]:
    """Runs of `fewest` rows or a few more, which end where the costliest column to cut has a break."""
    streamed = [column for column in columns if isinstance(column, StreamedColumn)]
    leader, ends = max(streamed, key=lambda column: column.is_packed), [0]
    for end in leader.breaks(fewest):
        if end - ends[-1] >= fewest and end < len(leader):
            ends.append(end)
    return [slice(*pair) for pair in pairwise([*ends, len(leader)])]
