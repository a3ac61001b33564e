"""Independent answers for linear fits, by exact fractions or a linear program, and small hard problems."""

from fractions import Fraction
from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

import minrisk as mr


def with_ones(X, intercept=True):
    X = np.asarray(X, dtype=float).reshape(len(X), -1)
    return np.column_stack([np.ones(len(X)), X]) if intercept else X


def solve_exactly(rows, targets):
    """The solution of a square system in fractions, or None if it is singular."""
    table = [[*map(Fraction, row), Fraction(target)] for row, target in zip(rows, targets, strict=True)]
    for column in range(len(table)):
        pivot = next((row for row in range(column, len(table)) if table[row][column]), None)
        if pivot is None:
            return None
        table[column], table[pivot] = table[pivot], table[column]
        lead = [value / table[column][column] for value in table[column]]
        table = [[a - row[column] * b for a, b in zip(row, lead, strict=True)] for row in table]
        table[column] = lead
    return tuple(row[-1] for row in table)


def best_vertices(Z, y, weights, loss):
    """The least risk of a loss made of straight pieces, and every vertex that attains it. Z has full rank."""
    pieces = mr.losses.as_loss(loss).pieces
    Z, y, weights = Z.astype(int).tolist(), y.astype(int).tolist(), weights.astype(int).tolist()
    planes = {(tuple(z), value - knot) for z, value in zip(Z, y, strict=True) for knot in pieces.knots}
    points = {solve_exactly(*zip(*chosen, strict=True)) for chosen in combinations(planes, len(Z[0]))} - {
        None
    }

    def risk(point):
        errors = (value - sum(map(Fraction.__mul__, point, z)) for z, value in zip(Z, y, strict=True))
        losses = (max(c0 + c1 * error for c0, c1, _ in pieces.polynomials) for error in errors)
        return sum(map(Fraction.__mul__, losses, weights)) / sum(weights)

    risks = {point: risk(point) for point in points}
    least = min(risks.values())
    return least, [point for point, value in risks.items() if value == least]


def linear_program(Z, y, weights, loss):
    """The least risk by HiGHS, and whether the program's minimiser is the only one."""
    loss, (size, width) = mr.losses.as_loss(loss), Z.shape
    if loss.averaged:
        lines = [(float(c0), float(c1)) for c0, c1, _ in loss.pieces.polynomials]
        own = loss.row_weights(y)
        costs, slack = weights * (1 if own is None else own) / weights.sum(), sparse.eye_array(size)
    else:
        lines, costs, slack = [(0, 1), (0, -1)], np.ones(1), sparse.csr_array(np.ones((size, 1)))
    rows = sparse.vstack([sparse.hstack([sparse.csr_array(-slope * Z), -slack]) for _, slope in lines])
    bounds = np.concatenate([-level - slope * y for level, slope in lines])
    costs = np.append(np.zeros(width), costs)
    least = linprog(costs, rows, bounds, bounds=(None, None)).fun

    def is_unique():
        direction = np.append(np.random.default_rng(0).normal(size=width), np.zeros(slack.shape[1]))
        face = sparse.vstack([rows, sparse.csr_array(costs[None])]), np.append(bounds, least + 1e-13)
        ends = [linprog(sign * direction, *face, bounds=(None, None)) for sign in (1, -1)]
        return all(end.status == 0 for end in ends) and -ends[0].fun - ends[1].fun < 1e-6

    return least, is_unique


def imbalance(Z, y, weights, loss, predictions):
    """How far the rows' slopes are from cancelling, as a share of their size: 0 just at a minimiser."""
    loss, reach = mr.losses.as_loss(loss), 1e-11 * (1 + np.abs(y))
    low, high = loss.slopes(y, predictions - reach)[0], loss.slopes(y, predictions + reach)[1]
    forces, width = (Z * weights[:, None]).T, Z.shape[1]
    found = linprog(
        np.append(np.zeros(len(y)), np.ones(2 * width)),
        A_eq=np.hstack([forces, np.eye(width), -np.eye(width)]),
        b_eq=np.zeros(width),
        bounds=[*zip(low, high, strict=True), *[(0, None)] * (2 * width)],
    )
    return found.fun / (1 + (np.abs(forces) @ np.abs(high)).sum())


def hard_problem(rng, size, width):
    """Whole numbers with ties, repeats, rare dummies, and at times dependent columns or a perfect fit."""
    X = rng.integers(-2, rng.choice([0, 3, 20]), (size, width)).astype(float)
    if rng.random() < 0.3:
        X[:, 0] = rng.random(size) < 2 / size
    if width > 1 and rng.random() < 0.15:
        X[:, -1] = 2 * X[:, 0] - rng.integers(2)
    noise = rng.integers(-1, rng.choice([1, 2, 9]), size) * (rng.random(size) < rng.choice([0, 0.4, 1, 1, 1]))
    y = X @ rng.integers(-1, 2, width) + noise
    return X, y, rng.integers(1, rng.choice([2, 5]), size).astype(float)
