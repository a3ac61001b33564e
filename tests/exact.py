"""An oracle for the piecewise family, in exact fractions, that shares nothing with the solver."""

from fractions import Fraction as F
from itertools import pairwise

# Each loss's knots in r = y - h, and its formula as the catalogue gives it.
LOSSES = {
    "squared": ([], lambda y, r: r * r),
    "absolute": ([0], lambda y, r: abs(r)),
    "pinball:0.1": ([0], lambda y, r: max(r / 10, -9 * r / 10)),
    "pinball:2/3": ([0], lambda y, r: max(2 * r / 3, -r / 3)),
    "cost:under=4,over=1": ([0], lambda y, r: 4 * r if r > 0 else -r),
    "expectile:0.8": ([0], lambda y, r: r * r * (F(4, 5) if r >= 0 else F(1, 5))),
    "huber:0.3": ([F(-3, 10), F(3, 10)], lambda y, r: huber(r, F(3, 10))),
    "huber:4": ([-4, 4], lambda y, r: huber(r, 4)),
    "insensitive:1.5": ([F(-3, 2), F(3, 2)], lambda y, r: max(abs(r) - F(3, 2), 0)),
    "percentage": ([0], lambda y, r: abs(r) / abs(y)),
}


def huber(r, d):
    return r * r / 2 if abs(r) <= d else d * (abs(r) - F(d) / 2)


def as_typed(numbers):
    return [F(repr(float(number))) for number in numbers]


def exact_risk(y, loss, weights=None):
    rows = list(zip(as_typed(y), [1] * len(y) if weights is None else as_typed(weights), strict=True))
    formula, total = LOSSES[loss][1], sum(w for _, w in rows)
    return lambda h: sum(w * formula(value, value - h) for value, w in rows if w) / F(total)


def exact_fit(y, loss, weights=None):
    """(low, high, risk), from the risk at every bend and at the vertex of the parabola between each two."""
    risk, values = exact_risk(y, loss, weights), as_typed(y)
    bends = sorted({value - knot for value in values for knot in [0, *LOSSES[loss][0]]})
    candidates = set(bends)
    for a, b in pairwise(bends):
        left, middle, right = risk(a), risk((a + b) / 2), risk(b)
        if bend := left - 2 * middle + right:
            candidates.add((a + b) / 2 - (b - a) / 4 * (right - left) / bend)
    risks = {h: risk(h) for h in candidates}
    least = min(risks.values())
    best = [h for h, value in risks.items() if value == least]
    return float(min(best)), float(max(best)), float(least)


def random_problem(random):
    """A few rows of short decimals, so that ties are common."""
    n = int(random.integers(1, 11))
    y = (
        random.integers(1, random.choice([4, 30, 1000]), n)
        * random.choice([-1, 1], n)
        / random.choice([1, 10])
    )
    weights = random.integers(0, 5, n) / random.choice([1, 10])
    weights[random.integers(n)] = 0.3
    return y, weights if random.random() < 0.6 else None
