"""One pool of threads for every pass over data. Kernels release the GIL, so threads use every core."""

import functools
import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from minrisk._errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

_limit: int | None = None


def set_threads(count: int | None) -> None:
    """Use at most `count` threads. None restores the default: MINRISK_THREADS if set, else every core."""
    global _limit
    _limit = None if count is None else _checked(str(count), "the number of threads")


def thread_count() -> int:
    if _limit:
        return _limit
    if setting := os.environ.get("MINRISK_THREADS"):
        return _checked(setting, "MINRISK_THREADS")
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _checked(count: str, name: str) -> int:
    if not count.isdecimal() or int(count) < 1:
        raise InputError(f"{name} must be a whole number from 1 up, not {count}")
    return int(count)


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max_workers=1024, thread_name_prefix="minrisk")  # Threads start on demand.


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # A child inherits the pool but not its threads.


def parallel_map(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`[function(item) for item in items]`, shared among threads. The earliest item's error is raised."""
    if len(items) < 2:
        return [function(item) for item in items]
    waiting = deque(enumerate(items))
    results: dict[int, Result] = {}
    errors: dict[int, Exception] = {}

    def work() -> None:
        while not errors:
            try:
                index, item = waiting.popleft()
            except IndexError:
                return
            try:
                results[index] = function(item)
            except Exception as error:
                errors[index] = error

    helpers = [_pool().submit(work) for _ in range(min(thread_count(), len(items)) - 1)]
    try:
        work()  # The caller works too, so it never waits for a helper that has yet to wake.
    finally:
        waiting.clear()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    if errors:
        raise errors[min(errors)]
    return [results[index] for index in range(len(items))]
