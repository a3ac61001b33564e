"""All that minrisk asks of Numba. Importing this loads it."""

import contextlib
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numba
from numba import extending
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


def register(function: FunctionType, options: dict[str, Any]) -> None:
    """Let compiled code call a function that stays plain Python for everyone else."""
    extending.register_jitable(**options)(function)


def register_instruction(function: FunctionType, emit: Callable[..., Any]) -> None:
    extending.type_callable(function)(lambda context: lambda first, second=None: numba.int64)
    extending.lower_builtin(function, numba.types.VarArg(numba.types.Any))(emit)


def dispatcher(function: FunctionType, options: dict[str, Any], cache_name: str) -> Any:
    entry = FunctionType(function.__code__, function.__globals__, argdefs=function.__defaults__)
    entry.__qualname__ = cache_name
    machine_code = numba.njit(entry, nogil=True, **options)
    with contextlib.suppress(RuntimeError):  # No cache folder is writable, so each process compiles.
        machine_code._cache = _Cache(entry)
    return machine_code


class _Cache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import all that it needs to compile, SciPy too: most of its start-up.
        rtsys.initialize(context)
        with contextlib.suppress(OSError):
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(OSError):  # A full disk costs the next process some time, and no more.
            super().save_overload(signature, result)
