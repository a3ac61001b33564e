"""The distinct values of a large column, by hashing their bytes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from minrisk._compile import compiled, kernel
from minrisk._instructions import prefetch
from minrisk._types import Integers

Words = NDArray[np.uint64]

# A slot's TAG is its value's hash above its code plus one. HEAD and NECK are the value's first 15 bytes and
# its length, or _LONG; so a short value is recognised without reading the row that first had it.
TAG, HEAD, NECK = range(3)
_LONG = 0xFF
_BATCH = 64
_LARGE = 2**20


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
    slots, batch, count = np.zeros((1 << 10, 3), dtype=np.int64), np.empty((_BATCH, 3), dtype=np.int64), 0
    for start in range(0, len(codes), _BATCH):
        # A sparse table probes less, until it is so large that memory is the greater cost.
        if (3 if len(slots) < _LARGE else 2) * (count + _BATCH) > len(slots):
            slots = _grown(slots)
        count = _code_batch(words, offsets, start, batch, slots, codes, firsts, count)
    return count


@kernel(allocates=True)
def _grown(slots: Integers) -> Integers:
    grown = np.zeros(((4 if len(slots) < _LARGE else 2) * len(slots), 3), dtype=np.int64)
    for old in range(len(slots)):
        if slots[old, TAG]:
            new = (slots[old, TAG] >> 32) & (len(grown) - 1)
            while grown[new, TAG]:
                new = (new + 1) & (len(grown) - 1)
            for column in range(3):
                grown[new, column] = slots[old, column]
    return grown


@kernel()
def _code_batch(
    words: Words,
    offsets: Integers,
    start: int,
    batch: Integers,
    slots: Integers,
    codes: Integers,
    firsts: Integers,
    count: int,
) -> int:
    """Hashes a batch before it looks any up, so that the lookups' cache misses overlap."""
    size, mask = min(_BATCH, len(codes) - start), len(slots) - 1
    for index in range(size):
        row = np.uintp(start + index)
        hashed, batch[index, HEAD], batch[index, NECK] = _digest(
            words, offsets[row], offsets[row + np.uintp(1)]
        )
        batch[index, TAG] = hashed
        prefetch(slots, 3 * (hashed & mask))
        prefetch(slots, 3 * (hashed & mask) + 2)
    for index in range(size):
        hashed, head, neck = batch[index, TAG], batch[index, HEAD], batch[index, NECK]
        slot = np.uintp(hashed & mask)
        while slots[slot, TAG] != 0:
            if (slots[slot, HEAD] == head) & (slots[slot, NECK] == neck) & (slots[slot, TAG] >> 32 == hashed):
                code = (slots[slot, TAG] & 0xFFFFFFFF) - 1
                if neck & 0xFF != _LONG or _equal(words, offsets, start + index, firsts[code]):
                    break
            slot = (slot + np.uintp(1)) & np.uintp(mask)
        if slots[slot, TAG] == 0:
            firsts[count] = start + index
            count += 1
            slots[slot, TAG], slots[slot, HEAD], slots[slot, NECK] = hashed << 32 | count, head, neck
        codes[np.uintp(start + index)] = (slots[slot, TAG] & 0xFFFFFFFF) - 1
    return count


@kernel(inline=True)
def _word(words: Words, start: int, end: int) -> Any:
    """Up to eight bytes from `start`, with none from `end` on. Assumes a little-endian processor."""
    place = min(start, len(words) - 1)
    word = words[np.uintp(place)] >> np.uint64(8 * (start - place) & 63)
    return word << np.uint64(8 * max(0, 8 - (end - start)) & 63) if start < end else np.uint64(0)


@kernel(inline=True)
def _digest(words: Words, start: int, end: int) -> tuple[Any, Any, Any]:
    """A value's hash of 31 bits, its HEAD and its NECK."""
    head, second = _word(words, start, end), _word(words, start + 8, end)
    mixed = _mix(_mix(head) ^ second)
    for place in range(start + 16, end, 8):
        mixed = _mix(mixed ^ _word(words, place, end))
    neck = second | np.uint64(end - start if end - start < 16 else _LONG)
    return np.int64(_mix(mixed) >> np.uint64(33)), np.int64(head), np.int64(neck)


@kernel(inline=True)
def _mix(word: Any) -> Any:
    return (word ^ (word >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)


@kernel(inline=True)
def _equal(words: Words, offsets: Integers, row: int, other: int) -> bool:
    start, end, shift = offsets[row], offsets[row + 1], offsets[other] - offsets[row]
    if offsets[other + 1] != end + shift:
        return False
    while start < end and _word(words, start, end) == _word(words, start + shift, end + shift):
        start += 8
    return bool(start >= end)
