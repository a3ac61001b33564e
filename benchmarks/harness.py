"""Times minrisk beside its peers in one run, and checks that they agree."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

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


def best_time(call, budget=1.0):
    """The least time of as many calls as fit in the budget (two at least), and the answer."""
    best, calls, began = math.inf, 0, time.perf_counter()
    while calls < 2 or time.perf_counter() - began < budget:
        start = time.perf_counter()
        answer = call()
        best, calls = min(best, time.perf_counter() - start), calls + 1
    return best, answer


def duration(seconds):
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}"


def run(job):
    """One row of the table."""
    job.ours()  # Compiles.
    ours, answer = best_time(job.ours)
    times = {}
    for name, peer in job.peers.items():
        times[name], theirs = best_time(peer)
        if job.tolerance is not None:
            np.testing.assert_allclose(answer, theirs, rtol=job.tolerance, err_msg=f"{job.name}: {name}")
    ratio = min(times.values()) / ours
    target = "" if job.target is None else f"{job.target:g}x" + ("" if ratio >= job.target else " (missed)")
    read = duration(best_time(lambda: [array.max() for array in job.data], 0.2)[0]) if job.data else ""
    peers = ", ".join(f"{name} {duration(seconds)}" for name, seconds in times.items())
    return f"| {job.name} | {duration(ours)} | {peers} | {ratio:.1f}x | {target} | {read} |"
