"""Rows held in this process, cut into blocks for its threads."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from minrisk._data.columns import Column, read
from minrisk._data.source import Block, Summary
from minrisk._errors import InputError
from minrisk._threads import parallel_map, thread_count
from minrisk._types import Integers

# Cells a block: enough to hide the cost of a call, few enough that a converted copy stays small.
_FEWEST_CELLS = 2**17
_MOST_CELLS = 2**20


@dataclass(frozen=True)
class MemorySource:
    y: Column
    weights: Column | None = None
    X: Column | None = None  # Its slices are two-dimensional.

    streams = False

    def __post_init__(self) -> None:
        for name, column in (("weights", self.weights), ("X", self.X)):
            if column is not None:
                require_length(name, len(column), len(self.y))

    @property
    def size(self) -> int:
        return len(self.y)

    @property
    def width(self) -> int:
        return 1 if self.X is None else max(1, self.X[:0].shape[1])

    def block(self, rows: slice | Integers = slice(None)) -> Block:
        weights = None if self.weights is None else read(self.weights, rows)
        return Block(read(self.y, rows), weights, None if self.X is None else read(self.X, rows))

    def sample(self, size: int, seed: int) -> Block:
        return self.block(slice(None) if size >= self.size else stratified_positions(self.size, size, seed))

    def reduce(
        self, step: Callable[[Block], Summary], merge: Callable[[Summary, Summary], Summary]
    ) -> Summary:
        blocks = cut(self.size, self.width)
        return functools.reduce(merge, parallel_map(lambda rows: step(self.block(rows)), blocks))


def require_length(name: str, length: int, expected: int) -> None:
    if length != expected:
        raise InputError(f"{name} has {length:,} rows but y has {expected:,}; rows pair up by position")


def cut(size: int, width: int = 1, most: int = _MOST_CELLS) -> list[slice]:
    """Slices that cover `size` rows of `width` cells, as many for each thread, of about `most` cells at most.

    The first is longer, since the caller starts on it while the other threads wake.
    """
    head = _FEWEST_CELLS // width
    cells = (size - head) * width
    if cells < 2 * _FEWEST_CELLS:
        return [slice(0, size)]
    threads = thread_count()
    count = min(threads * -(-cells // (threads * most)), cells // _FEWEST_CELLS, size - head)
    ends = [head + (size - head) * index // count for index in range(1, count + 1)]
    return [slice(*pair) for pair in pairwise([0, *ends])]


@functools.lru_cache(maxsize=4)
def stratified_positions(population: int, size: int, seed: int) -> Integers:
    """One random row from each of `size` equal stretches: in order, yet safe on periodic data."""
    offsets = np.arange(size) + np.random.default_rng(seed).random(size)
    return np.minimum((offsets * (population / size)).astype(np.intp), population - 1)
