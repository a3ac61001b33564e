"""Kernels: plain Python loops that Numba compiles only once the work is worth the wait."""

import threading
import zlib
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# Loading Numba costs about as much as interpreting this many rows. A call counts for more than its rows,
# since many calls suggest a loop with many more to come.
_INTERPRETED_ROWS = 100_000
_ROWS_A_CALL = 1000

_options: dict[Any, dict[str, Any]] = {}
_emitters: dict[Any, Callable[..., Any]] = {}
_registered: set[Any] = set()
_dispatchers: dict[Any, Any] = {}
_rows_interpreted: Counter[Any] = Counter()
_lock = threading.Lock()


def kernel(
    *, reorder: bool = False, allocates: bool = False, inline: bool = False
) -> Callable[[Function], Function]:
    """Mark a function of arrays and scalars as compilable. Kernels may call one another.

    `reorder` lets the compiler regroup sums so that they vectorise; without it, a kernel gives the same bits
    compiled or not. A kernel that creates or returns arrays says `allocates`; the others skip reference
    counting, which would cost more than a small group's whole solve. A helper that is called for each row
    says `inline`.
    """

    def mark(function: Function) -> Function:
        _options[function] = {
            "fastmath": {"reassoc", "nsz", "contract"} if reorder else False,
            "error_model": "numpy",
            "_nrt": allocates,
            "forceinline": inline,
        }
        return function

    return mark


def instruction(emit: Callable[..., Any]) -> Callable[[Function], Function]:
    """Mark a function that compiles to the LLVM code that `emit` builds, which gives an int64."""

    def mark(function: Function) -> Function:
        _emitters[function] = emit
        return kernel(inline=True)(function)

    return mark


def compiled(function: Function) -> Function:
    """The machine code for a kernel. It releases the GIL and is cached on disk where that is possible."""
    if function not in _dispatchers:
        with _lock:
            if function not in _dispatchers:
                _dispatchers[function] = _dispatcher(cast(FunctionType, function))
    return cast(Function, _dispatchers[function])


def tiered(function: Function, rows: int) -> Function:
    """The kernel as it is while it has done little work; compiled for big inputs and long loops."""
    _rows_interpreted[function] += rows + _ROWS_A_CALL
    if _rows_interpreted[function] >= _INTERPRETED_ROWS:
        return compiled(function)
    return np.errstate(all="ignore")(function)  # Machine code overflows in silence too.


def _reachable(function: FunctionType, found: dict[FunctionType, None]) -> dict[FunctionType, None]:
    found[function] = None
    for name in function.__code__.co_names:
        callee = function.__globals__.get(name)
        if isinstance(callee, FunctionType) and callee in _options and callee not in found:
            _reachable(callee, found)
    return found


def _dispatcher(function: FunctionType) -> Any:
    from minrisk import _numba

    callees = _reachable(function, {})
    for callee in callees.keys() - _registered:
        if callee in _emitters:
            _numba.register_instruction(callee, _emitters[callee])
        else:
            _numba.register(callee, _options[callee])
        _registered.add(callee)
    # Numba's cache notices edits to the entry's own file only, so the name covers the callees' files too.
    files = dict.fromkeys(callee.__code__.co_filename for callee in callees)
    checksum = zlib.crc32(b"".join(Path(file).read_bytes() for file in files))
    return _numba.dispatcher(function, _options[function], f"{function.__name__}_{checksum:08x}")
