"""What exact algebra can tell about a formula: whether it depends on y - h alone, and its pieces."""

import functools
import itertools
import math
from collections import defaultdict
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from minrisk.losses._numbers import on_paper
from minrisk.losses._pieces import Pieces, Polynomial
from minrisk.losses._tree import COMPARISONS, ONE, Node, evaluate

# The non-zero coefficients of a polynomial of degree two at most, by their powers of y and of r = y - h.
Terms: TypeAlias = dict[tuple[int, int], Fraction]

_MOST_KNOTS = 40
_MOST_BITS = 8192


class _NotPiecewiseError(Exception):
    """The formula is not piecewise linear-quadratic in r, or not plainly so."""


class _Expansion:
    """Expands a formula as it stands at one value of r, and notes the switches on which that depends."""

    def __init__(self, r: Fraction) -> None:
        self.r = r
        self.switches: list[Polynomial] = []

    def terms(self, node: Node) -> Terms:
        match node.op, node.args:
            case "number", _:
                return _constant(node.number)
            case "y", _:
                return {(1, 0): Fraction(1)}
            case "h", _:
                return {(1, 0): Fraction(1), (0, 1): Fraction(-1)}
            case "if", (test, if_so, if_not):
                sign = self._sign(self.terms(Node("-", test.args)))
                return self.terms(if_so if COMPARISONS[test.op](sign, 0) else if_not)
        first, second, *_ = [*map(self.terms, node.args), {}]
        match node.op:
            case "+" | "-":
                return _sum(first, second, 1 if node.op == "+" else -1)
            case "neg" | "abs":
                return _sum({}, first, -1 if node.op == "neg" or self._sign(first) < 0 else 1)
            case "min" | "max":
                return first if (self._sign(_sum(first, second, -1)) > 0) == (node.op == "max") else second
            case "*":
                return _product(first, second)
            case "/" if second.keys() == {(0, 0)}:
                return _product(first, _constant(1 / second[0, 0]))
            case "^" if second in ({(0, 0): 1}, {(0, 0): 2}):
                return first if second[0, 0] == 1 else _product(first, first)
        if node.variables:
            raise _NotPiecewiseError
        with np.errstate(all="ignore"):
            return _constant(on_paper(float(evaluate(node, 0.0, 0.0))))

    def _sign(self, terms: Terms) -> int:
        self.switches.append(_in_r(terms))
        value = _at(self.switches[-1], self.r)
        return (value > 0) - (value < 0)


def _constant(number: Fraction) -> Terms:
    return {(0, 0): number} if number else {}


def _sum(first: Terms, second: Terms, sign: int) -> Terms:
    return _tidy({key: first.get(key, Fraction(0)) + sign * second.get(key, 0) for key in first | second})


def _product(first: Terms, second: Terms) -> Terms:
    terms: Terms = defaultdict(Fraction)
    for ((i, j), a), ((k, m), b) in itertools.product(first.items(), second.items()):
        terms[i + k, j + m] += a * b
    return _tidy(terms)


def _tidy(terms: Terms) -> Terms:
    for powers, number in terms.items():
        if sum(powers) > 2 or max(abs(number.numerator), number.denominator).bit_length() > _MOST_BITS:
            raise _NotPiecewiseError
    return {powers: number for powers, number in terms.items() if number}


def _in_r(terms: Terms) -> Polynomial:
    if any(power_of_y for power_of_y, _ in terms):
        raise _NotPiecewiseError
    c0, c1, c2 = (terms.get((0, power), Fraction(0)) for power in range(3))
    return c0, c1, c2


def _at(polynomial: Polynomial, r: Fraction) -> Fraction:
    return polynomial[0] + r * (polynomial[1] + r * polynomial[2])


def _roots(polynomial: Polynomial) -> list[Fraction]:
    c0, c1, c2 = polynomial
    if not c2:
        return [-c0 / c1] if c1 else []
    if (square := c1 * c1 - 4 * c0 * c2) < 0:
        return []
    root = Fraction(math.isqrt(square.numerator), math.isqrt(square.denominator))
    if root * root != square:
        raise _NotPiecewiseError
    return [(-c1 - root) / (2 * c2), (-c1 + root) / (2 * c2)]


def _split(tree: Node) -> tuple[list[Fraction], list[Polynomial]]:
    """From left to right, cut the line at each switch's roots until every stretch has one polynomial."""
    knots: list[Fraction] = []
    polynomials: list[Polynomial] = []
    while (index := len(polynomials)) <= len(knots):
        low, high = knots[index - 1 : index] if index else [], knots[index : index + 1]
        ends = low + high or [Fraction(0)]
        expansion = _Expansion((ends[0] + ends[-1]) / 2 + bool(low) - bool(high))
        terms = expansion.terms(tree)
        roots = {root for switch in set(expansion.switches) for root in _roots(switch)}
        inside = [root for root in roots if (not low or root > low[0]) and (not high or root < high[0])]
        knots[index:index] = sorted(inside)
        if len(knots) > _MOST_KNOTS:
            raise _NotPiecewiseError
        if not inside:
            polynomials.append(_in_r(terms))
    return knots, polynomials


@functools.lru_cache(maxsize=64)
def convex_pieces(tree: Node) -> Pieces | None:
    """The pieces of a formula that is continuous, convex and piecewise linear-quadratic in r."""
    try:
        knots, polynomials = _split(tree)
        heights = [_at(_in_r(_Expansion(knot).terms(tree)), knot) for knot in knots]
    except _NotPiecewiseError:
        return None
    bends = []
    for knot, height, (below, above) in zip(knots, heights, itertools.pairwise(polynomials), strict=True):
        turn = above[1] - below[1] + 2 * knot * (above[2] - below[2])
        if turn < 0 or not _at(below, knot) == height == _at(above, knot):
            return None
        if below != above:
            bends.append(knot)
    if any(square < 0 for _, _, square in polynomials):
        return None
    pieces = Pieces(tuple(bends), tuple(polynomial for polynomial, _ in itertools.groupby(polynomials)))
    numbers = [abs(number) for number in itertools.chain(pieces.knots, *pieces.polynomials) if number]
    return pieces if all(1e-300 < number < 1e300 for number in numbers) else None


def is_of_error(node: Node) -> bool:
    """Whether y and h plainly appear only as y - h."""
    if not node.variables:
        return True
    if node.args and all(map(is_of_error, node.args)):
        return True
    expansion = _Expansion(Fraction(0))
    try:
        _in_r(expansion.terms(Node("-", node.args) if node.op in COMPARISONS else node))
    except _NotPiecewiseError:
        return False
    return not expansion.switches


def factor(node: Node) -> tuple[Node, Node]:
    """Two formulas whose product is this one: the factors that hold y but not h, and the rest."""
    if node.variables == {"y"}:
        return node, ONE
    if node.op in ("*", "/", "abs") or (node.op == "^" and node.args[1].number == 2):
        parts = [factor(arg) for arg in node.args]
        if node.op == "^":
            parts[1] = node.args[1], node.args[1]
        of_y, rest = zip(*parts, strict=True)
        return Node(node.op, of_y), Node(node.op, rest)
    return ONE, node
