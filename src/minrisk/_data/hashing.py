"""The distinct values of a large column, by hashing their bytes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from minrisk._compile import compiled, kernel
from minrisk._instructions import prefetch
from minrisk._types import Integers

Words = NDArray[np.uint64]

_BATCH = 64


def distinct(data: NDArray[np.uint8], offsets: Integers) -> tuple[Integers, Integers]:
    """A code for each value `data[offsets[i] : offsets[i + 1]]`, and the first row that has each code."""
    size = len(offsets) - 1
    codes, firsts = np.empty(size, dtype=np.int32), np.empty(size, dtype=np.int64)
    if len(data) < 8:
        data = np.append(data, np.zeros(8, dtype=np.uint8))
    # words[i] is the eight bytes that start at byte i.
    words: Words = np.ndarray(len(data) - 7, np.uint64, data, strides=(1,))
    offsets = offsets.astype(np.int64, copy=False).view()
    for array in (words, offsets):
        array.setflags(write=False)
    return codes, firsts[: compiled(_code_rows)(words, offsets, codes, firsts)].copy()


@kernel(allocates=True)
def _code_rows(words: Words, offsets: Integers, codes: Integers, firsts: Integers) -> int:
    """A slot holds the high half of a value's hash, which also places it, above its code plus one."""
    slots, hashes, count = np.zeros(1 << 12, dtype=np.int64), np.empty(_BATCH, dtype=np.int64), 0
    for start in range(0, len(codes), _BATCH):
        if 4 * (count + _BATCH) > len(slots):
            slots = _grown(slots)
        count = _code_batch(words, offsets, start, hashes, slots, codes, firsts, count)
    return count


@kernel(allocates=True)
def _grown(slots: Integers) -> Integers:
    grown = np.zeros(4 * len(slots), dtype=np.int64)
    for entry in slots:
        if entry:
            slot = entry >> 32
            while grown[slot & (len(grown) - 1)]:
                slot += 1
            grown[slot & (len(grown) - 1)] = entry
    return grown


@kernel()
def _code_batch(
    words: Words,
    offsets: Integers,
    start: int,
    hashes: Integers,
    slots: Integers,
    codes: Integers,
    firsts: Integers,
    count: int,
) -> int:
    """Hashes a batch before it looks any up, so that the lookups' cache misses overlap."""
    end, mask = min(start + _BATCH, len(codes)), len(slots) - 1
    for row in range(start, end):
        hashes[row - start] = _hash(words, offsets[row], offsets[row + 1])
        prefetch(slots, hashes[row - start] & mask)
    for row in range(start, end):
        high = hashes[row - start]
        slot = high & mask
        while slots[slot] != 0:
            code = (slots[slot] & 0xFFFFFFFF) - 1
            if slots[slot] >> 32 == high and _equal(words, offsets, row, firsts[code]):
                break
            slot = (slot + 1) & mask
        if slots[slot] == 0:
            firsts[count] = row
            count += 1
            slots[slot] = high << 32 | count
        codes[row] = (slots[slot] & 0xFFFFFFFF) - 1
    return count


@kernel(inline=True)
def _word(words: Words, start: int, end: int) -> Any:
    """Up to eight bytes from `start`, with none from `end` on. Assumes a little-endian processor."""
    place = min(start, len(words) - 1)
    word = words[np.uintp(place)] >> np.uint64(8 * (start - place))
    return word << np.uint64(8 * max(0, 8 - (end - start)))


@kernel(inline=True)
def _hash(words: Words, start: int, end: int) -> int:
    mixed = np.uint64(end - start)
    while start < end:
        mixed = (mixed ^ _word(words, start, end)) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(32)
        start += 8
    return int(np.int64(mixed * np.uint64(0xD6E8FEB86659FD93) >> np.uint64(33)))


@kernel(inline=True)
def _equal(words: Words, offsets: Integers, row: int, other: int) -> bool:
    start, end, shift = offsets[row], offsets[row + 1], offsets[other] - offsets[row]
    if offsets[other + 1] != end + shift:
        return False
    while start < end and _word(words, start, end) == _word(words, start + shift, end + shift):
        start += 8
    return bool(start >= end)
