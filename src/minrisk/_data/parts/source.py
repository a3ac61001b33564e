"""Parts as a source of rows for the solvers."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np

from minrisk._data.memory import MemorySource, stratified_positions
from minrisk._data.parts.base import Part, Parts
from minrisk._data.source import Block, Summary, join
from minrisk._types import Integers

Convert: TypeAlias = Callable[[Part], MemorySource]

# The one sample that is drawn: as large as any that a solver asks for, without X and with it.
_SAMPLE, _SAMPLE_WITH_X = 2**18, 2**15
_SKIMMED = 32  # Parts that stand for all, if they look alike.
_CELLS = 2**20  # To a block.


class _Drawn(NamedTuple):
    """Blocks that hold each of `rows` rows with the same `chance`."""

    blocks: tuple[Block, ...]
    rows: int
    chance: float


@dataclass
class PartSource:
    parts: Parts
    convert: Convert
    _samples: dict[int, Block] = field(default_factory=dict, repr=False)

    streams = True

    @property
    def size(self) -> int:
        if self.parts.size is None:
            self.sample(0, 0)  # The rows cannot be counted without a pass, so let it draw the sample too.
        assert self.parts.size is not None
        return self.parts.size

    def sample(self, size: int, seed: int) -> Block:
        if seed not in self._samples:
            self._samples[seed] = self._skim(seed) or self._draw(seed)
        return MemorySource(*self._samples[seed]).sample(size, seed) if size else self._samples[seed]

    def reduce(
        self, step: Callable[[Block], Summary], merge: Callable[[Summary, Summary], Summary]
    ) -> Summary:
        return self.parts.fold(functools.partial(_reduce_part, self.convert, step, merge), merge)

    def _draw(self, seed: int) -> Block:
        most = _SAMPLE_WITH_X if any(argument == "X" for argument, _ in self.parts.keys) else _SAMPLE
        # Of rows not yet counted, a part gives many times its fair share, since it may be a large one.
        share = most if self.parts.size else min(most, max(16 * most // len(self.parts), most // 64))
        step = functools.partial(_draw_part, self.convert, share, self.parts.size or 0, seed)
        return join(list(self.parts.fold_numbered(step, functools.partial(_merge_drawn, most)).blocks))

    def _skim(self, seed: int) -> Block | None:
        """A sample of a lone column from a few parts, unless they differ, as in a sorted file."""
        if len(self.parts.keys) > 1:
            return None
        blocks = self.parts.skim(
            lambda number, part: self.convert(part).sample(_SAMPLE // _SKIMMED, seed + number), _SKIMMED
        )
        return join(blocks) if blocks and _look_alike(blocks) else None


def _look_alike(blocks: list[Block]) -> bool:
    """Whether the blocks' shares of rows below some quantiles vary no more than chance would make them."""
    pooled = np.sort(np.concatenate([block.y[::16] for block in blocks]))
    marks = pooled[(np.array([0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99]) * len(pooled)).astype(int)]
    shares = np.array([(block.y <= marks[:, None]).mean(axis=1) for block in blocks])
    by_chance = shares.mean(axis=0) * (1 - shares.mean(axis=0)) * _SKIMMED / _SAMPLE
    return bool((shares.var(axis=0) <= 2.5 * by_chance).all())


def _reduce_part(
    convert: Convert,
    step: Callable[[Block], Summary],
    merge: Callable[[Summary, Summary], Summary],
    part: Part,
) -> Summary:
    source = convert(part)
    stride = max(1, _CELLS // source.width)
    blocks = (source.block(slice(start, start + stride)) for start in range(0, source.size or 1, stride))
    return functools.reduce(merge, map(step, blocks))


def _draw_part(convert: Convert, most: int, size: int, seed: int, number: int, part: Part) -> _Drawn:
    source = convert(part)
    chance = most / max(most, size, source.size)
    return _Drawn((source.block(_picks(source.size, chance, seed + number)),), source.size, chance)


def _merge_drawn(most: int, first: _Drawn, second: _Drawn) -> _Drawn:
    rows = first.rows + second.rows
    chance = min(first.chance, second.chance, most / max(most, rows))
    return _Drawn(_thinned(first, chance) + _thinned(second, chance), rows, chance)


def _thinned(drawn: _Drawn, chance: float) -> tuple[Block, ...]:
    if chance == drawn.chance:
        return drawn.blocks
    block = join(list(drawn.blocks))
    return (block.select(_picks(len(block.y), chance / drawn.chance, drawn.rows)),)


def _picks(size: int, chance: float, seed: int) -> Integers:
    if chance == 1:
        return np.arange(size)
    count = int(size * chance + np.random.default_rng([seed, size]).random())
    return stratified_positions(size, count, seed) if count else np.arange(0)
