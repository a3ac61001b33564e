"""The rows that a pass sets aside, in bounded memory."""

from typing import NamedTuple

import numpy as np

from minrisk._data.source import Block, frozen, join
from minrisk._types import Floats


class Kept(NamedTuple):
    """Blocks of `held` rows that stand for `total`: all of them, or past a cap a weighted sample."""

    blocks: tuple[Block, ...]
    held: int
    total: int

    @classmethod
    def of(cls, block: Block) -> "Kept":
        return cls((block,), len(block.y), len(block.y))

    def rows(self) -> Block:
        return stack(self.blocks)

    def merge(self, other: "Kept", cap: float) -> "Kept":
        both = Kept(self.blocks + other.blocks, self.held + other.held, self.total + other.total)
        # Once the rows are a sample anyway, a small one will do.
        if both.held <= (cap if both.held == both.total else cap / 4):
            return both
        # Block by block spares a copy of them all, unless they are so many that each would get one row.
        blocks = both.blocks if len(both.blocks) < cap / 1024 else (both.rows(),)
        samples = tuple(resample(block, int(cap / 16 * len(block.y) / both.held) + 1) for block in blocks)
        return Kept(samples, sum(len(sample.y) for sample in samples), both.total)


def first_rows(y: Floats, weights: Floats | None, count: int) -> Kept:
    """A copy of what a kernel wrote to its buffers."""
    return Kept.of(frozen(y[:count].copy(), None if weights is None else weights[:count].copy()))


def stack(blocks: tuple[Block, ...]) -> Block:
    """The rows of blocks, with or without weights, as one block."""
    if all(block.weights is None for block in blocks):
        return join(list(blocks))
    return join([frozen(block.y, weights_of(block)) for block in blocks])


def weights_of(block: Block) -> Floats:
    return np.ones(len(block.y)) if block.weights is None else block.weights


def resample(block: Block, size: int) -> Block:
    """Rows drawn in proportion to their weights, which share the total weight equally."""
    if not len(block.y):
        return block
    reach = np.cumsum(weights_of(block))
    marks = (np.arange(size) + np.random.default_rng(len(reach)).random(size)) * (reach[-1] / size)
    return frozen(block.y[np.searchsorted(reach[:-1], marks)], np.full(size, reach[-1] / size))
