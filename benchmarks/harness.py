"""Times minrisk beside its peers in one run, and checks that they agree."""

import math
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np

ROUNDS = 4
HEADER = "| Job | minrisk | Peers | Ratio to the fastest | Target | One read |\n|---|--:|---|--:|--:|--:|"


@dataclass
class Job:
    """Each call returns its answer. `tolerance=None` marks peers that solve another problem."""

    name: str
    ours: Callable[[], object]
    peers: Mapping[str, Callable[[], object]]
    target: float | None = None
    tolerance: float | None = 1e-9
    data: list[np.ndarray] = field(default_factory=list)
    column: str | None = None  # Jobs that have one make a grid of ratios, with a line for each name.


def best_time(call, budget):
    """The least time of as many calls as fit in the budget (one at least), and the answer."""
    best, began = math.inf, time.perf_counter()
    while best == math.inf or time.perf_counter() - began < budget:
        start = time.perf_counter()
        answer = call()
        best = min(best, time.perf_counter() - start)
    return best, answer


def duration(seconds):
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}"


def measure(job, budget):
    """Our time and each peer's, once the answers are known to agree."""
    best_time(job.ours, min(budget, 0.3))  # Compiles.
    ours, times = math.inf, dict.fromkeys(job.peers, math.inf)
    for _ in range(ROUNDS):  # Taking turns, so that a slow spell of the machine falls on both sides.
        seconds, answer = best_time(job.ours, budget / ROUNDS)
        ours = min(ours, seconds)
        for name, peer in job.peers.items():
            seconds, theirs = best_time(peer, budget / ROUNDS)
            times[name] = min(times[name], seconds)
            if job.tolerance is not None:
                np.testing.assert_allclose(answer, theirs, rtol=job.tolerance, err_msg=f"{job.name}: {name}")
    return ours, times


def table(jobs):
    """The lines of a Markdown table, as they are measured."""
    grid = defaultdict(dict)
    for index, job in enumerate(jobs):
        ours, times = measure(job, 0.2 if job.column else 1)
        ratio = min(times.values()) / ours
        if job.column:
            grid[job.name][job.column] = f"{duration(ours)}, {times_as_fast(ratio)}"
            print(job.column, job.name, grid[job.name][job.column], sep=": ", file=sys.stderr)
            continue
        target = (
            "" if job.target is None else f"{job.target:.3g}x" + ("" if ratio >= job.target else ", missed")
        )
        read = duration(best_time(partial(read_once, job.data), 0.2)[0]) if job.data else ""
        peers = ", ".join(f"{name} {duration(seconds)}" for name, seconds in times.items())
        yield from [HEADER] * (index == 0)
        yield f"| {job.name} | {duration(ours)} | {peers} | {times_as_fast(ratio)} | {target} | {read} |"
    if columns := list(next(iter(grid.values()), [])):
        yield f"| Job | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}"
        yield from (f"| {name} | {' | '.join(cells.values())} |" for name, cells in grid.items())


def read_once(arrays):
    return [array.max() for array in arrays]


def times_as_fast(ratio):
    return f"{ratio:.{0 if ratio >= 10 else 1 if ratio >= 3 else 2}f}x"
