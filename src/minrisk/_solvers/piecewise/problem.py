"""A piecewise problem: rows, the table of pieces, and any rows that are already collapsed."""

import functools
from collections.abc import Callable
from typing import NamedTuple

from minrisk._data.rows import Rows, Sample
from minrisk._data.source import Block, Summary
from minrisk._solvers.piecewise.terms import NOTHING_COLLAPSED
from minrisk._types import Floats

Prepare = Callable[[Block], Block]


class Problem(NamedTuple):
    rows: Rows
    table: Floats
    prepare: Prepare | None = None  # Applied to each block on its way to the solver.
    collapsed: Floats = NOTHING_COLLAPSED

    def gather(self) -> Block:
        return self._prepared(self.rows.gather())

    def sample(self, size: int) -> Sample:
        block, stands_for = self.rows.sample(size)
        return Sample(self._prepared(block), stands_for)

    def reduce(
        self,
        step: Callable[[Block], Summary],
        merge: Callable[[Summary, Summary], Summary],
        vouch: Callable[[Summary], bool],
    ) -> Summary:
        if self.prepare is None:
            return self.rows.reduce(step, merge, vouch)
        return self.rows.reduce(functools.partial(_step_prepared, step, self.prepare), merge)

    def _prepared(self, block: Block) -> Block:
        return block if self.prepare is None else self.prepare(block)


def _step_prepared(step: Callable[[Block], Summary], prepare: Prepare, block: Block) -> Summary:
    return step(prepare(block))
