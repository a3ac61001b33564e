"""Formulas and smooth losses: SymPy takes the derivative, and solves it where a closed form is near."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
import sympy

from minrisk._explain import symbolic
from minrisk._explain.notation import Math
from minrisk._explain.numerals import Number
from minrisk._explain.numeric import NumericRecipe
from minrisk._explain.symbolic import Expression, H
from minrisk._explain.worksheet import Numbers
from minrisk.losses._pieces import to_float

_LONGEST_FRACTION = 10**12
_AGREEMENT = 1e-6


class CalculusRecipe(NumericRecipe):
    @property
    def loss(self) -> Expression:
        return symbolic.expression_for(self.fit.loss)

    def define_loss(self) -> None:
        self.sheet.say("The loss of predicting $h$ when the truth is $y$ is:")
        tidy = self.loss if self.loss.has(sympy.Piecewise) else sympy.factor_terms(self.loss)
        self.sheet.show(self._line("L(y, h) = ", tidy))

    def define_risk(self) -> None:
        super().define_risk()
        if not self.loss.has(sympy.Function):
            y = self.sheet.y[0]
            term = symbolic.written(self.loss, self.sheet.math(self.write.factor(y)), self.sheet.math("h"))
            self.sheet.say("The first term, for example, is ", term, ".")

    def losses(self, h: Number) -> Numbers:
        rounded = super().losses(h)
        is_rational = not self.loss.has(sympy.Function, sympy.Piecewise) and np.isfinite(rounded).all()
        if is_rational and isinstance(h, Fraction):
            return symbolic.at_rows(self.loss, self.sheet.y, h)
        return rounded

    def minimise(self) -> Number:
        sheet, slope = self.sheet, sympy.diff(self.loss, H)
        if slope == 0:
            sheet.say("The derivative is 0 wherever there is one, so the risk changes only by jumps.")
            return self.search()
        where = ", wherever it has one" * slope.has(sympy.Piecewise, symbolic.sign)
        sheet.say(f"Take the derivative of one row's loss{where}. That of the risk is its average:")
        of_row, average = self._line("dL/dh = ", sympy.factor_terms(slope)), symbolic.separate(slope)
        if average is None:
            sheet.show(of_row, f"R'(h) = {sheet.average('dL(y_i, h)/dh')}")
            return self.search()
        sheet.show(of_row, self._line("R'(h) = ", average))
        means = self._work_out_means(average)
        if means is None:
            return self.search()
        numeric = average.xreplace(means)
        sheet.say("Then set the derivative to 0:")
        sheet.show(sheet.math(self._line("", numeric), " = 0"))
        if (top := sympy.numer(sympy.together(numeric))) != 0 and not top.has(H):
            sheet.say("This has no solution, so the least risk is at an edge of the possible predictions.")
            return self.search()
        # A formula in the means teaches more than a number, so it is tried first.
        for equation in (average, numeric):
            for formula in symbolic.roots(equation):
                if self._agrees(root := formula.xreplace(means)):
                    return self._solve(formula, root, sympy.diff(numeric, H))
        return self.search()

    def _work_out_means(self, average: Expression) -> dict[Expression, Expression] | None:
        """The value of each mean in the derivative, unless one is not finite."""
        sheet, wanted = self.sheet, sorted(average.atoms(symbolic.mean), key=str)
        try:
            means = {each: sheet.mean(symbolic.at_rows(each.args[0], sheet.y)) for each in wanted}
        except ZeroDivisionError:
            return None
        if not all(math.isfinite(to_float(value)) for value in means.values()):
            return None
        if means:
            sheet.say(f"Put in the {'weighted ' * sheet.is_weighted}means of the data:")
            sheet.show(*(sheet.math(self._line("", m), f" {self.write.equals(means[m])}") for m in means))
        return {each: _constant(value) for each, value in means.items()}

    def _solve(self, formula: Expression, root: Expression, second: Expression) -> Number:
        sheet, best = self.sheet, self._number(root, self.fit.value)
        sheet.say("The solution with the least risk is:")
        start = sheet.math("h*") if formula.is_Number else self._line("h* = ", formula)
        sheet.show(sheet.math(start, " " + self.write.equals(best)))
        curvature = second.xreplace({H: root})
        if symbolic.as_float(curvature) > 0:
            sheet.say("The second-derivative test: this is positive, so we have a minimum.")
            value = self._number(curvature, symbolic.as_float(curvature))
            general = [self._line("R''(h) = ", second)] * second.has(H)
            sheet.show(*general, f"R''(h*) {self.write.equals(value)}")
        else:
            self.check(self.fit.value)
        self.name_rivals()
        return best

    def _agrees(self, root: Expression) -> bool:
        (low, high), value = self.fit.minimizers[0], symbolic.as_float(root)
        tolerance = _AGREEMENT * min(self.write.spread or math.inf, max(self.write.size, abs(low)))
        return bool(low == high and abs(value - low) <= tolerance + 4 * math.ulp(low))

    def _number(self, constant: Expression, rounded: float) -> Number:
        return Fraction(constant.p, constant.q) if constant.is_Rational and self.sheet.is_exact else rounded

    def _line(self, start: str, expression: Expression) -> Math:
        return self.sheet.math(
            start, symbolic.written(expression, self.sheet.math("y"), self.sheet.math("h"))
        )


def _constant(number: Any) -> Expression:
    """A number for SymPy: exact only if short, since SymPy factorises what it finds under a root."""
    is_short = (
        isinstance(number, Fraction) and max(abs(number.numerator), number.denominator) < _LONGEST_FRACTION
    )
    return sympy.Rational(number) if is_short else sympy.Float(float(number))
