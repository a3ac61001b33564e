"""Any other loss: SciPy's optimisers from several starts, and a proof afterwards if the risk is convex."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from minrisk._errors import InputError, NoMinimumError
from minrisk._solvers.linear import duality
from minrisk._solvers.linear.objective import Objective, newton_step
from minrisk._solvers.linear.problem import LinearSolution, Problem
from minrisk._solvers.linear.view import View
from minrisk._types import Floats
from minrisk.losses import Power

_MOST_RESTARTS = 8
_MOST_SIMPLEX_CELLS = 200_000  # Rows times rank squared, up to which Nelder-Mead is quick.


def solve(problem: Problem, objective: Objective, starts: list[Floats]) -> LinearSolution:
    """The best of the local minima below the starts."""
    if isinstance(objective.loss, Power) and objective.link == "identity":
        objective = _Norm(objective.loss, "identity", unit=_largest_error(problem, starts[0]) or 1)
    usable = [
        start for start in starts if np.isfinite(start).all() and objective.at(problem, start)[0] < np.inf
    ]
    if not usable:
        raise InputError(
            f"{objective.loss} is not finite at any first guess under the {objective.link} link; "
            'choose a link that keeps predictions where the loss is defined, such as link="log"'
        )
    if objective.link == "identity" and objective.loss.convex:
        start = min(usable, key=lambda start: objective.at(problem, start)[0])
        return _solve_convex(problem, objective, start)
    found = [(*_descend(problem, objective, start), start) for start in usable]
    point, risk, start = min(found, key=lambda each: each[1])
    _require_minimum(problem, objective, point, risk, start)
    return LinearSolution(point, _true_size(objective, risk), None, "searched", None)


@dataclass(frozen=True)
class _Norm(Objective):
    """A power of the error, measured in a unit that keeps it from overflowing or underflowing."""

    unit: float = 1.0

    def _arguments(self, view: View, score: Floats) -> tuple[Floats, Floats]:
        return (view.y - score) / self.unit, np.zeros(1)

    def slopes(self, view: View, score: Floats) -> Floats:
        return super().slopes(view, score) / self.unit


def _true_size(objective: Objective, risk: float) -> float:
    if isinstance(objective, _Norm) and isinstance(objective.loss, Power) and risk:
        root = np.float64(objective.unit) ** (objective.loss.p / 2)
        return float(risk * root * root)
    return risk


def _solve_convex(problem: Problem, objective: Objective, start: Floats) -> LinearSolution:
    point = start
    for _ in range(_MOST_RESTARTS):
        point, risk = _descend(problem, objective, point)
        if not isinstance(objective, _Norm) or risk > 1e-30 or not (unit := _largest_error(problem, point)):
            break
        objective = replace(objective, unit=unit)
    if not isinstance(objective, _Norm):
        _require_minimum(problem, objective, point, risk, start)
    # Newton steps win the digits that comparing risks cannot, and the last of them yields the proof.
    best = (np.inf, risk, point)
    for _ in range(4):
        total, gradient, curvature = problem.sum(partial(objective.expansion, point))
        if not (total / problem.basis.weight <= risk * (1 + 1e-12) and np.isfinite(curvature).all()):
            break
        step = newton_step(problem, gradient, curvature)
        gap = duality.gap(problem, objective, point, step)
        best = min((gap, total / problem.basis.weight, point), best, key=lambda each: each[0])
        point = point + step
    gap, risk, point = best
    if not (gap <= 1e-6 * risk or _largest_error(problem, point) <= problem.rounding(point)):
        return LinearSolution(point, _true_size(objective, risk), None, "searched", None)
    unique = isinstance(objective, _Norm) or None  # Powers above 1 are strictly convex.
    return LinearSolution(
        point, _true_size(objective, risk), unique, "global", _true_size(objective, min(gap, risk))
    )


def _descend(problem: Problem, objective: Objective, point: Floats) -> tuple[Floats, float]:
    """BFGS, restarted at each new scale, then Nelder-Mead for kinks that stop it; until neither gains."""
    risk = objective.at(problem, point)[0]
    methods = ["BFGS"]
    if not objective.loss.convex and problem.rows.n * len(point) ** 2 <= _MOST_SIMPLEX_CELLS:
        methods.append("Nelder-Mead")
    for _ in range(_MOST_RESTARTS):
        before = risk
        for method in methods:
            point, risk, is_level = _minimise(problem, objective, point, risk, method)
            if is_level:
                break
        if not risk < before - 1e-10 * abs(before):
            break
    return point, risk


def _minimise(
    problem: Problem, objective: Objective, origin: Floats, risk: float, method: str
) -> tuple[Floats, float, bool]:
    """One run, with moves and risks scaled to 1: the best point seen, its risk, and whether it is level."""
    from scipy.optimize import minimize

    errors = np.abs(problem.sample.residuals(origin))
    errors = errors[errors > problem.rounding(origin)]
    reach = np.median(errors) if len(errors) and objective.link == "identity" else 1
    axes, unit = problem.basis.whitener * reach, abs(risk) or 1
    best = (origin, risk, False)

    def scaled(move: Floats) -> tuple[float, Floats]:
        nonlocal best
        point = origin + axes @ move
        value, gradient = objective.at(problem, point)
        gradient = gradient @ axes / unit
        if value <= best[1] and np.isfinite(point).all():
            best = (point, value, bool(np.abs(gradient).max() < 1e-6))
        return (value / unit, gradient) if np.isfinite(value + gradient.sum()) else (1e10, 0 * move)

    size = len(origin)
    if method == "BFGS":
        minimize(
            scaled,
            np.zeros(size),
            jac=True,
            method=method,
            options={"gtol": 1e-10, "maxiter": 100 + 20 * size},
        )
    else:
        corners = np.vstack([np.zeros(size), np.eye(size) / 10])
        options = {"initial_simplex": corners, "xatol": 1e-10, "fatol": 1e-14, "adaptive": size > 2}
        minimize(lambda move: scaled(move)[0], corners[0], method=method, options=options)
    return best


def _require_minimum(
    problem: Problem, objective: Objective, point: Floats, risk: float, start: Floats
) -> None:
    size = 1 + np.abs(problem.sample.y).max()

    def along(distance: float) -> float:
        return objective.at(problem, start + distance * (point - start))[0]

    if risk == -np.inf or np.abs(point).max() > 1e30 * size or _keeps_falling(along, risk):
        raise NoMinimumError(
            f"{objective.loss} has no minimum: the risk keeps falling as the coefficients grow"
        )
    if all(objective.at(problem, point + move * size)[0] == risk for move in (-1e3, -1, -1e-3, 1e-3, 1, 1e3)):
        raise NoMinimumError(f"{objective.loss} gives every fit the same risk; a loss must depend on h")


def _keeps_falling(along: Callable[[float], float], risk: float) -> bool:
    """Whether the risk along a ray, on which the search went from 0 to 1, is least only at infinity."""
    near, far = 0.0, 1024.0
    if along(2) > risk or (floor := along(far)) > risk:
        return False
    if floor == -np.inf or floor < along(far / 2) - 1e-9 * abs(floor):
        return True
    for _ in range(24):
        middle = (near + far) / 2
        near, far = (middle, far) if along(middle) > floor else (near, middle)
    # A risk that has a floor comes down to it at an angle. One that only nears it fades into rounding.
    return along(0.75 * near) - floor < 1e-10 * (along(0) - floor)


def _largest_error(problem: Problem, point: Floats) -> float:
    return problem.reduce(partial(_largest, point), max)


def _largest(point: Floats, view: View) -> float:
    return float(np.abs(view.residuals(point)).max())
