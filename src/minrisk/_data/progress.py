"""One line on standard error that says what long work is doing, if that is a terminal."""

import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

PATIENCE = 1.0  # Seconds of work that pass in silence.
_REFRESH = 0.1


@dataclass(eq=False)
class Task:
    label: str
    total: int | None = None
    rows: int = 0

    def __str__(self) -> str:
        if self.total:
            return f"{self.label}: {self.rows * 100 // self.total}% of {self.total:,} rows"
        return f"{self.label}: {self.rows:,} rows" if self.rows else self.label


_tasks: list[Task] = []  # The innermost, which is the one shown, comes last.


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Task]:
    """Show a task while the block runs; add to its `rows` as they are done. The line is wiped afterwards."""
    task = Task(label, total)
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    if not on_terminal or threading.current_thread() is not threading.main_thread():
        yield task
        return
    finished = threading.Event()
    painter = None if _tasks else threading.Thread(target=_paint, args=[finished], daemon=True)
    _tasks.append(task)
    try:
        if painter:
            painter.start()
        yield task
    finally:
        finished.set()
        _tasks.remove(task)
        if painter and painter.is_alive():
            painter.join()


def _paint(finished: threading.Event) -> None:
    began, pause, width = time.monotonic(), PATIENCE, 0
    while not finished.wait(pause):
        for task in _tasks[-1:]:
            line = f"{task} ({time.monotonic() - began:.0f} s)"[: shutil.get_terminal_size().columns - 1]
            pause, width = _REFRESH, max(width, len(line))
            print(f"\r{line:<{width}}", end="", file=sys.stderr, flush=True)
    if width:
        print(f"\r{'':<{width}}\r", end="", file=sys.stderr, flush=True)
