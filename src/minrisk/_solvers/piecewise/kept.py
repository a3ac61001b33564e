"""The rows that a pass sets aside, in bounded memory."""

from typing import NamedTuple

import numpy as np

from minrisk._data.source import Block, frozen, join
from minrisk._types import Floats


class Kept(NamedTuple):
    """Blocks that stand for `count` rows: the rows themselves up to a cap, and past it a weighted sample."""

    blocks: tuple[Block, ...]
    count: int

    @property
    def held(self) -> int:
        return sum(len(block.y) for block in self.blocks)

    def rows(self) -> Block:
        if all(block.weights is None for block in self.blocks):
            return join(list(self.blocks))
        return join([frozen(block.y, weights_of(block)) for block in self.blocks])

    def merge(self, other: "Kept", cap: int) -> "Kept":
        both = Kept(self.blocks + other.blocks, self.count + other.count)
        # Once the rows are a sample anyway, a small one will do.
        limit = cap if both.held == both.count else cap // 4
        if both.held <= limit:
            return both
        share = cap / 16 / both.held
        blocks = both.blocks if len(both.blocks) < 256 and limit == cap else (both.rows(),)
        return Kept(tuple(resample(block, int(share * len(block.y)) + 1) for block in blocks), both.count)


def first_rows(y: Floats, weights: Floats | None, count: int) -> Kept:
    """A copy of what a kernel wrote to its buffers."""
    return Kept((frozen(y[:count].copy(), None if weights is None else weights[:count].copy()),), count)


def weights_of(block: Block) -> Floats:
    return np.ones(len(block.y)) if block.weights is None else block.weights


def resample(block: Block, size: int) -> Block:
    """Rows drawn in proportion to their weights, which share the total weight equally."""
    if not len(block.y):
        return block
    reach = np.cumsum(weights_of(block))
    marks = (np.arange(size) + np.random.default_rng(len(reach)).random(size)) * (reach[-1] / size)
    return frozen(block.y[np.searchsorted(reach[:-1], marks)], np.full(size, reach[-1] / size))
