"""What a source of rows has to offer: a sample, and a map-and-merge over its blocks."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from minrisk._types import Flags, Floats, Integers

Summary = TypeVar("Summary")


class Block(NamedTuple):
    """Some rows as read-only, C-contiguous float64. Without weights, every row counts once."""

    y: Floats
    weights: Floats | None = None
    X: Floats | None = None

    def select(self, rows: slice | Flags | Integers) -> "Block":
        return frozen(*(None if column is None else column[rows] for column in self))


def frozen(*columns: Floats | None) -> Block:
    """A block of new arrays. All blocks are read-only, so that each kernel is compiled for one type."""
    for column in columns:
        if column is not None:
            column.setflags(write=False)
    return Block(*columns)  # type: ignore[arg-type]


def join(blocks: list[Block]) -> Block:
    if len(blocks) == 1:
        return blocks[0]
    return frozen(
        *(None if parts[0] is None else np.concatenate(parts) for parts in zip(*blocks, strict=True))
    )


class Source(Protocol):
    """Unchecked rows. `Rows` screens them before a solver sees them."""

    @property
    def size(self) -> int:
        """The number of rows, missing ones included. It may be an estimate until a sample has been drawn."""

    @property
    def streams(self) -> bool:
        """Whether the rows may be too many to gather in memory."""

    def sample(self, size: int, seed: int) -> Block:
        """About `size` rows drawn uniformly: the same ones for the same seed."""

    def reduce(
        self, step: Callable[[Block], Summary], merge: Callable[[Summary, Summary], Summary]
    ) -> Summary:
        """One pass: `step` on every block, of which there is one at least, merged in row order."""
