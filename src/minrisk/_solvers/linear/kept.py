"""The undecided rows of a pass, in bounded memory."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minrisk._types import Floats, Integers

_FEW_TO_MERGE = 8000


class Kept(NamedTuple):
    """Rows [x, y] and their weights. Past a cap they are a sample, which favours heavy and remote rows."""

    table: Floats
    weights: Floats
    lengths: Floats  # How hard each row pulls on the fit, for its weight.
    floor: float = 0.0

    @property
    def stand_for(self) -> Floats:
        """Each row's weight, with that of the rows dropped in its favour."""
        return np.maximum(self.weights, self.floor / self.lengths)

    def within(self, cap: int) -> "Kept":
        """The same rows with copies merged, then thinned by priority sampling if still over the cap."""
        table, weights, lengths, floor = self
        if len(weights) <= min(cap, _FEW_TO_MERGE) and not floor:
            return self
        firsts, copies = distinct(table)
        weights = np.asarray(np.bincount(copies, weights), dtype=np.float64)
        priorities = weights * lengths[firsts] / ((_hashes(table)[firsts] + 1.0) * 2.0**-64)
        if len(firsts) > cap:
            floor = max(floor, float(np.partition(priorities, -cap - 1)[-cap - 1]))
        chosen = priorities > floor
        return Kept(table[firsts[chosen]], weights[chosen], lengths[firsts[chosen]], floor)

    def join(self, other: "Kept", cap: int) -> "Kept":
        table, weights, lengths = map(np.concatenate, zip(self[:-1], other[:-1], strict=True))
        joined = Kept(table, weights, lengths, max(self.floor, other.floor))
        return joined.within(cap) if len(weights) > cap or joined.floor else joined


def distinct(table: Floats) -> tuple[Integers, Integers]:
    """One position for each distinct row, and for every row the number of the distinct row that it copies."""
    keys = _hashes(table)
    order = np.argsort(keys)
    keys, starts = keys[order], np.ones(len(keys), dtype=bool)
    repeats = np.flatnonzero(keys[1:] == keys[:-1])
    starts[repeats + 1] = (table.take(order[repeats], axis=0) != table.take(order[repeats + 1], axis=0)).any(
        axis=1
    )
    copies = np.empty_like(order)
    copies[order] = np.cumsum(starts) - 1
    return order[starts], copies


def _hashes(table: Floats) -> NDArray[np.uint64]:
    bits = table.view(np.uint64)
    keys: NDArray[np.uint64] = (bits ^ (bits >> np.uint64(32))) @ _multipliers(table.shape[1])
    return (keys ^ (keys >> np.uint64(29))) * _multipliers(1)


@functools.cache
def _multipliers(count: int) -> NDArray[np.uint64]:
    return np.random.default_rng(0).integers(2**64, size=count, dtype=np.uint64) | np.uint64(1)
