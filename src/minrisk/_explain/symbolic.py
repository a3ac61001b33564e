"""Losses as SymPy expressions. Only steps whose cost the size of the tree bounds are taken: never `solve`."""

import functools
import math
import operator
import re
from dataclasses import asdict
from fractions import Fraction
from typing import Any

import numpy as np
import sympy
from sympy.printing.str import StrPrinter

from minrisk._errors import InputError
from minrisk._explain.notation import Math
from minrisk._explain.worksheet import Numbers
from minrisk.losses import Formula, Loss
from minrisk.losses._numbers import spell
from minrisk.losses._tree import COMPARISONS, Node

Expression = Any

# SymPy prints symbols in the order of their names, and y - h reads better than -h + y.
Y, H = sympy.Symbol("a"), sympy.Symbol("b")

_MOST_NODES = 60
_MOST_BRANCHES = 3
_MOST_TERMS = 100
_MOST_DEGREE = 8
_LARGEST_NUMBER = 10**40
_LARGEST_POWER = 1000
_MOST_BITS = 50_000

_NAMED = {
    "power": "abs(y-h)^({p})",
    "poisson": "2*(y*log(y/h) - y + h)",
    "gamma": "2*(log(h/y) + y/h - 1)",
    "log_loss": "-y*log(h) - (1-y)*log(1-h)",
    "capped": "(y-h)^2 if abs(y-h) <= {c} else ({c})^2",
    "welsch": "1 - exp(-((y-h)/({s}))^2)",
    "tukey": "({c})^2/6 * (1 - (1 - (y-h)^2/({c})^2)^3) if abs(y-h) <= {c} else ({c})^2/6",
}

mean, sign = sympy.Function("mean"), sympy.Function("sign")


class _Size(sympy.Function):  # type: ignore[misc]
    """|x| for real x. SymPy's own allows for complex x, and may spend long on finding the sign."""

    def fdiff(self, argindex: int = 1) -> Expression:
        return sign(self.args[0])

    def _sympystr(self, printer: Any) -> str:
        return f"|{printer.doprint(self.args[0])}|"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return rf"\lvert {printer.doprint(self.args[0])}\rvert " + (f"^{{{exp}}}" if exp else "")


def _choose(test: Expression, if_so: Expression, if_not: Expression) -> Expression:
    if test.free_symbols:
        return sympy.Piecewise((if_so, test), (if_not, True), evaluate=False)
    return if_so if COMPARISONS[test.rel_op](as_float(test.lhs), as_float(test.rhs)) else if_not


_OPERATIONS: dict[str, Any] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "neg": operator.neg,
    "abs": _Size,
    "sqrt": sympy.sqrt,
    "exp": sympy.exp,
    "log": sympy.log,
    "cosh": sympy.cosh,
    **{op: functools.partial(sympy.Rel, rop=op, evaluate=False) for op in COMPARISONS},
    "^": lambda base, power: (base.args[0] if isinstance(base, _Size) and power.is_even else base) ** power,
    "if": _choose,
    "min": lambda a, b: _choose(_OPERATIONS["<="](a, b), a, b),
    "max": lambda a, b: _choose(_OPERATIONS[">="](a, b), a, b),
}
_NUMERIC = {_Size: np.abs, sympy.exp: np.exp, sympy.log: np.log, sympy.cosh: np.cosh, sympy.sinh: np.sinh}


@functools.lru_cache(maxsize=32)
def expression_for(loss: Loss) -> Expression | None:
    """L(y, h), unless the loss is a Python function or too large to be worth writing out."""
    try:
        if loss.name in _NAMED:
            loss = Formula(_NAMED[loss.name].format(**{k: spell(v) for k, v in asdict(loss).items()}))
        return _convert(loss.tree) if isinstance(loss, Formula) and _is_modest(loss.tree) else None
    except (InputError, OverflowError):  # Its numbers are beyond a formula's limits, or beyond ours.
        return None


def _is_modest(tree: Node) -> bool:
    nodes = list(tree.walk())
    branches = [node for node in nodes if node.op in ("if", "min", "max")]
    tests = [node.args[0] if node.op == "if" else Node("-", node.args) for node in branches]
    return (
        len(nodes) <= _MOST_NODES
        and len(branches) <= _MOST_BRANCHES
        and not any(part in branches for test in tests for part in test.walk())
    )


def _convert(node: Node) -> Expression:
    if node.op in ("y", "h"):
        return Y if node.op == "y" else H
    args = [_convert(arg) for arg in node.args]
    # SymPy works out powers at once and in full, and takes exp(k log(x)) for one.
    if node.op == "^" or (node.op == "exp" and args[0].has(sympy.log)):
        _require_below(args[-1], _LARGEST_POWER)
    expression = _OPERATIONS[node.op](*args) if args else sympy.Rational(node.number)
    _require_below(expression, _LARGEST_NUMBER)
    return expression


def _require_below(expression: Expression, limit: int) -> None:
    if any(max(abs(number.p), number.q) > limit for number in expression.atoms(sympy.Rational)):
        raise OverflowError


def separate(slope: Expression) -> Expression | None:
    """The average of `slope` over the rows, in h and in means of functions of y, if the two come apart."""
    if slope.has(sympy.Piecewise, sign) or _expanded_terms(slope) > _MOST_TERMS:
        return None
    total = sympy.S.Zero
    for term in sympy.Add.make_args(sympy.expand(slope, power_base=False, log=False)):
        in_h, in_y = term.as_independent(Y, as_Add=False)
        if in_y.has(H):
            return None
        total += in_h * (mean(in_y) if in_y.has(Y) else in_y)
    return total


def _expanded_terms(expression: Expression) -> float:
    """A bound on the work of multiplying an expression out."""
    sizes = [min(_expanded_terms(arg), 2 * _MOST_TERMS) for arg in expression.args]
    if expression.is_Pow:
        power = abs(expression.exp.as_coeff_Add()[0])
        if power > _MOST_DEGREE or sizes[1] > _MOST_TERMS:
            return math.inf
        return math.comb(int(sizes[0]) + math.ceil(power) - 1, math.ceil(power))
    return math.prod(sizes) if expression.is_Mul else max(1, sum(sizes))


def roots(slope: Expression) -> list[Expression]:
    """The zeros that come from linear or quadratic factors in h, or in one power, log or exponential of h."""
    top = sympy.numer(sympy.together(slope))
    kernels = [part for part in top.atoms(sympy.Pow, sympy.Function) if part.has(H)]
    kernels = [k for k in kernels if not (k.is_Pow and k.exp.is_Integer)] or [H]
    unknown = sympy.Dummy()
    if all(kernel.is_Pow and kernel.base == H and kernel.exp.is_Rational for kernel in kernels):
        inverse = unknown ** math.lcm(*(kernel.exp.q for kernel in kernels))
        top = sympy.powdenest(top.subs(H, inverse), force=True)
    else:
        inverse = {H: unknown, sympy.log(H): sympy.exp(unknown), sympy.exp(H): sympy.log(unknown)}.get(
            kernels[0]
        )
        top = top.subs(kernels[0], unknown)
    if inverse is None or top.has(H) or _expanded_terms(top) > _MOST_TERMS or not top.is_polynomial(unknown):
        return []
    polynomial = sympy.Poly(top, unknown).terms_gcd()[1]
    is_numeric = polynomial.domain.is_QQ or polynomial.domain.is_ZZ
    if is_numeric and 0 < polynomial.degree() <= _MOST_DEGREE:
        factors = [factor.all_coeffs() for factor, _ in polynomial.factor_list()[1]]
    else:
        factors = [polynomial.all_coeffs()]
    zeros = [-b / a for a, b in (factor for factor in factors if len(factor) == 2)]
    for a, b, c in (factor for factor in factors if len(factor) == 3 and is_numeric):
        zeros += [(-b + side * sympy.sqrt(b * b - 4 * a * c)) / (2 * a) for side in (-1, 1)]
    return [inverse.subs(unknown, zero) for zero in zeros]


def at_rows(expression: Expression, y: Numbers, h: Any = 0) -> Numbers:
    """An expression without branches at each y: in fractions, if y is and their sum will stay short."""
    if y.dtype == object and _expanded_terms(expression) <= _MOST_TERMS:
        values = np.broadcast_to(_evaluate(expression, y, h), y.shape)
        if values.dtype != object or _bits_below(values) < _MOST_BITS:
            return values
    return np.broadcast_to(_evaluate(expression, y.astype(float), float(h)), y.shape)


def _bits_below(values: Numbers) -> int:
    return sum(bottom.bit_length() for bottom in {getattr(value, "denominator", 1) for value in values})


def _evaluate(expression: Expression, y: Numbers, h: Any) -> Any:
    if expression in (Y, H):
        return y if expression == Y else h
    if expression.is_number:
        is_exact = expression.is_Rational and y.dtype == object
        return Fraction(expression.p, expression.q) if is_exact else as_float(expression)
    args = [_evaluate(arg, y, h) for arg in expression.args]
    if expression.is_Add or expression.is_Mul:
        return functools.reduce(operator.add if expression.is_Add else operator.mul, args)
    if expression.is_Pow and expression.exp.is_Integer and abs(expression.exp) <= _MOST_DEGREE:
        return args[0] ** int(expression.exp)
    return _NUMERIC.get(expression.func, np.power)(*(np.asarray(arg, dtype=float) for arg in args))


def as_float(number: Expression) -> float:
    """A constant's value, or NaN if it is not real."""
    value = number.evalf(20)
    return float(value) if value.is_Number else math.nan


class _Plain(StrPrinter):  # type: ignore[misc]
    def _print_Piecewise(self, expression: Expression) -> str:
        *cases, (otherwise, _) = expression.args
        tests = "".join(f"{self._print(value)} if {self._print(test)}, else " for value, test in cases)
        return f"({tests}{self._print(otherwise)})"

    def _print_Relational(self, test: Expression) -> str:
        return f"{self._print(test.lhs)} {test.rel_op} {self._print(test.rhs)}"


def written(expression: Expression, y: Math, h: Math) -> Math:
    """An expression as mathematics, with the given names for y and h."""
    expression = expression.xreplace({x: sympy.Float(x, 6) for x in expression.atoms(sympy.Float)})
    printer = _Plain({"full_prec": False})
    printer._print_Symbol = {Y: y.text, H: h.text}.get
    text = printer.doprint(expression).replace("**", "^").replace("*", "·")
    return Math(
        re.sub(r"\^2(?![\d.])", "²", text), sympy.latex(expression, symbol_names={Y: y.latex, H: h.latex})
    )
