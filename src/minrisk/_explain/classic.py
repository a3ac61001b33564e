"""The derivations that every course gives: the mean from squared loss, the median from absolute loss."""

from minrisk._explain.numerals import Number
from minrisk._explain.piecewise import PiecewiseRecipe, Stretch


class SquaredRecipe(PiecewiseRecipe):
    def term(self, y: str) -> str:
        return f"({y} - h)²"

    def define_loss(self) -> None:
        self.sheet.say("A row's error is $y - h$. Squaring it makes too high and too low cost the same:")
        self.sheet.show(f"L(y, h) = {self.term('y')}")

    def minimise(self) -> Number:
        sheet, write = self.sheet, self.write
        mean = sheet.mean(sheet.y) if sheet.is_exact else self.fit.value
        sheet.say("Take the derivative, one term at a time:")
        sheet.show(
            f"R'(h) = {sheet.average('(y_i - h)', -2)}",
            f"= 2h - {sheet.average('y_i', 2)}",
            f"= {write.polynomial([(2, 'h'), (-2 * mean, '')])}",
        )
        sheet.say(f"Set it to 0 and solve. The answer is the {'weighted ' * sheet.is_weighted}mean:")
        sheet.show(
            f"h* = {sheet.average('y_i')} = [{write(mean * sheet.total)}] / [{write(sheet.total)}] "
            + write.equals(mean)
        )
        sheet.say(
            "The second-derivative test: $R''(h) = 2$, which is positive everywhere, "
            "so this is a minimum, and the only one."
        )
        return mean

    def interpret(self, best: Number) -> None:
        sheet = self.sheet
        sheet.say(
            f"This least risk is the variance of the data (with ${sheet.size}$ as the divisor): "
            "the mean squared distance from the mean."
        )
        sheet.heading("The same answer without calculus")
        sheet.say(
            "Write each error as $(y_i - mean(y)) + (mean(y) - h)$ and expand its square. "
            "The deviations from the mean add up to 0, so the middle term drops out:"
        )
        sheet.show(
            f"R(h) = {sheet.average('(y_i - mean(y))²')} + 2 (mean(y) - h) {sheet.average('(y_i - mean(y))')}"
            " + (mean(y) - h)²",
            "= variance + (mean(y) - h)²",
            f"= {self.write(sheet.mean(self.losses(best)))} + {self.term(self.write(best))}",
        )
        sheet.say("The variance does not depend on $h$, and the square is least, at 0, when $h$ is the mean.")


class AbsoluteRecipe(PiecewiseRecipe):
    def term(self, y: str) -> str:
        return f"|{y} - h|"

    def define_loss(self) -> None:
        self.sheet.say("A row's error is $y - h$. Its loss is the size of that error, whatever the sign:")
        self.sheet.show(f"L(y, h) = {self.term('y')}")

    def differentiate(self) -> None:
        sheet = self.sheet
        sheet.say("Each term is made of two straight pieces, and has no derivative where they meet:")
        sheet.table(
            ["where", "$|y_i - h|$", "slope"],
            [["y_i > h", "y_i - h", "-1"], ["y_i < h", "h - y_i", "+1"]],
        )
        sheet.say(f"Averaging those slopes counts the {self.sheet.counted} on each side of $h$:")
        sheet.show(f"R'(h) = [{self.sheet.counted} below - {self.sheet.counted} above] / [{sheet.size}]")
        sheet.say(f"So $R$ is straight between the data, and its bends are at {self.series(self.bends)}.")

    def tabulate(self, stretches: list[Stretch]) -> None:
        sheet, write, lines = self.sheet, self.write, []
        for stretch in stretches:
            is_below = sheet.y <= stretch.low
            below, above = sheet.weights[is_below].sum(), sheet.weights[~is_below].sum()
            constant = sheet.mean(sheet.y * (1 - 2 * is_below))
            total = write.polynomial([(constant * sheet.total, ""), (stretch.slope * sheet.total, "h")])
            formula = f"[{total}] / [{write(sheet.total)}]"
            slope = write.fraction(stretch.slope)
            lines.append(
                [self.span(stretch), formula, write(below), write(above), slope, self.trend(stretch)]
            )
        counts = [f"{self.sheet.counted} {side}" for side in ("below", "above")]
        sheet.table(["piece", "$R(h)$", *counts, "slope", "$R$"], lines)

    def minimise(self) -> Number:
        best = super().minimise()
        self.sheet.say(
            f"This is the {'weighted ' * self.sheet.is_weighted}median: "
            f"neither side of it holds more than half of the {self.sheet.counted}."
        )
        return best

    def interpret(self, best: Number) -> None:
        self.sheet.say("This least risk is the mean absolute deviation from the median.")
