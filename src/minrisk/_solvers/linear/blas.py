"""One BLAS thread while a fit runs: its passes share out the cores, and two pools of threads would fight."""

import contextlib
import functools
import threading
from collections.abc import Iterator
from typing import Any

_lock = threading.Lock()
_limit = contextlib.ExitStack()
_fits_running = 0


@functools.cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextlib.contextmanager
def single_threaded() -> Iterator[None]:
    """The setting belongs to the process, so the last of several fits at once is the one to restore it."""
    global _fits_running
    with _lock:
        if not _fits_running:
            _limit.enter_context(_libraries().limit(limits=1))
        _fits_running += 1
    try:
        yield
    finally:
        with _lock:
            _fits_running -= 1
            if not _fits_running:
                _limit.close()
