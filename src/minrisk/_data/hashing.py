"""The distinct rows of a table of integers, by open addressing."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from minrisk._compile import compiled, kernel
from minrisk._data.memory import cut
from minrisk._threads import parallel_map
from minrisk._types import Integers


def distinct_words(words: NDArray[Any]) -> tuple[Integers, Integers]:
    """A code for each row, and for each code a row that has it. Threads may give one value several codes."""
    codes, blocks = np.empty(len(words), dtype=np.int32), cut(len(words), most=len(words))
    words = words.view()
    words.setflags(write=False)
    firsts = parallel_map(lambda rows: compiled(_code_rows)(words[rows], codes[rows]) + rows.start, blocks)
    for rows, start in zip(blocks[1:], np.cumsum([len(first) for first in firsts]), strict=False):
        codes[rows] += start
    return codes, np.concatenate(firsts)


@kernel(allocates=True)
def _code_rows(words: NDArray[Any], codes: Integers) -> Integers:
    firsts, count, row, bits = np.empty(len(words), dtype=np.int64), 0, 0, 12
    while row < len(words):
        slots = np.full(1 << bits, -1, dtype=np.int32)
        for code in range(count):
            slots[_slot(words, firsts[code], slots, firsts, bits)] = code
        row, count = _fill(words, codes, slots, firsts, bits, row, count)
        bits += 2
    return firsts[:count].copy()


@kernel()
def _fill(
    words: NDArray[Any], codes: Integers, slots: Integers, firsts: Integers, bits: int, row: int, count: int
) -> tuple[int, int]:
    """Code rows until they end or the table is a quarter full."""
    while row < len(words) and count < len(slots) // 4:
        slot = _slot(words, row, slots, firsts, bits)
        if slots[slot] < 0:
            slots[slot], firsts[count] = count, row
            count += 1
        codes[row] = slots[slot]
        row += 1
    return row, count


@kernel()
def _slot(words: NDArray[Any], row: int, slots: Integers, firsts: Integers, bits: int) -> int:
    """Where this row's code is, or the empty place where it belongs."""
    mixed = np.uint64(0)
    for word in words[row]:
        mixed = (mixed ^ (mixed >> np.uint64(29)) ^ np.uint64(word)) * np.uint64(0x9E3779B97F4A7C15)
    slot = int(np.int64(mixed >> np.uint64(64 - bits)))
    while slots[slot] >= 0:
        first, differences = firsts[slots[slot]], 0
        for column in range(words.shape[1]):
            differences += words[first, column] != words[row, column]
        if not differences:
            break
        slot = (slot + 1) & (len(slots) - 1)
    return slot
