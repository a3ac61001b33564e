"""The rows that solvers see: finite, of positive weight and inside the loss's domain, from any source."""

import functools
import operator
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Generic, NamedTuple

import numpy as np

from minrisk._data.columns import as_column
from minrisk._data.memory import MemorySource
from minrisk._data.screen import Rule, Screen
from minrisk._data.source import Block, Source, Summary, join
from minrisk._errors import InputError, RowError
from minrisk._types import Data, NanPolicy


class Sample(NamedTuple):
    block: Block
    stands_for: float  # Rows of the source to each row drawn.


class _Tally(NamedTuple, Generic[Summary]):
    summary: Summary | None
    read: int
    used: int = 0
    missing: int = 0
    error: RowError | None = None


@dataclass
class Rows:
    """Screened rows. Each pass leaves the counts of rows used and missing in `n` and `n_missing`."""

    source: Source
    screen: Screen
    n: int = 0
    n_missing: int = 0
    _samples: dict[tuple[int, int], Sample] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, y: Data, weights: Data = None, nan_policy: NanPolicy = "raise") -> "Rows":
        source = MemorySource(as_column(y, "y"), None if weights is None else as_column(weights, "weights"))
        return cls(source, Screen(nan_policy))

    def within(self, rule: Rule | None) -> "Rows":
        return self if rule is self.screen.rule else Rows(self.source, replace(self.screen, rule=rule))

    def sample(self, size: int, seed: int = 0) -> Sample:
        """The usable rows among about `size` drawn uniformly. There may be none."""
        if (size, seed) not in self._samples:
            drawn = self.source.sample(size, seed)
            self._samples[size, seed] = Sample(
                self.screen.lenient(drawn), self.source.size / max(1, len(drawn.y))
            )
        return self._samples[size, seed]

    def gather(self) -> Block:
        """Every usable row at once: for memory, a view where none is dropped."""
        if isinstance(self.source, MemorySource):
            return join(self._settle(_screened_step(self.screen, _listed, None, self.source.block())))
        blocks: list[Block] = self.reduce(_listed, operator.add)
        return join(blocks)

    def reduce(
        self,
        step: Callable[[Block], Summary],
        merge: Callable[[Summary, Summary], Summary],
        vouch: Callable[[Summary], bool] | None = None,
    ) -> Summary:
        """One pass: `step` on each non-empty block, merged in row order. Neither may change its arguments.

        A step that notices unusable rows for itself saves a read of the data: given `vouch`, it first gets
        each block unscreened, and gets it again, screened, unless `vouch` accepts its summary.
        """
        screened_step = functools.partial(_screened_step, self.screen, step, vouch)
        tally: _Tally[Summary] = self.source.reduce(screened_step, functools.partial(_merge_tallies, merge))
        return self._settle(tally)

    def _settle(self, tally: _Tally[Summary]) -> Summary:
        if tally.error is not None:
            raise tally.error
        self.n, self.n_missing = tally.used, tally.missing
        if not tally.used:
            raise InputError(_why_empty(tally))
        return tally.summary  # type: ignore[return-value]


def _listed(block: Block) -> list[Block]:
    return [block]


def _screened_step(
    screen: Screen, step: Callable[[Block], Summary], vouch: Callable[[Summary], bool] | None, block: Block
) -> _Tally[Summary]:
    size = len(block.y)
    # Threads and workers do not inherit NumPy's error state; solvers look for overflow in the sums instead.
    with np.errstate(all="ignore"):
        if vouch is not None and size and screen.rule is None and vouch(summary := step(block)):
            return _Tally(summary, size, size)
        try:
            block, missing = screen.clean(block)
        except RowError as error:
            return _Tally(None, size, error=error)
        return _Tally(step(block) if len(block.y) else None, size, len(block.y), missing)


def _merge_tallies(
    merge: Callable[[Summary, Summary], Summary], first: _Tally[Summary], second: _Tally[Summary]
) -> _Tally[Summary]:
    error = first.error
    if error is None and second.error is not None:
        error = second.error.after(first.read)
    if first.summary is None or second.summary is None:
        summary = second.summary if first.summary is None else first.summary
    else:
        with np.errstate(all="ignore"):
            summary = merge(first.summary, second.summary)
    return _Tally(
        summary, first.read + second.read, first.used + second.used, first.missing + second.missing, error
    )


def _why_empty(tally: _Tally[Any]) -> str:
    if not tally.read:
        return "y has no rows; at least one is needed"
    if tally.missing == tally.read:
        return f"all {tally.read:,} rows have a missing value; at least one whole row is needed"
    return "every row has weight 0 or a missing value; at least one row of positive weight is needed"
