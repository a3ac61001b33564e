"""The least-squares line for one predictor, from its two partial derivatives."""

from minrisk._explain.document import Words
from minrisk._explain.numerals import Number, Numerals
from minrisk._explain.worksheet import Worksheet
from minrisk._models.linear import LinearFit


def parameter_names(letter: str) -> tuple[str, str]:
    """What the intercept and the slope are called."""
    return ("a", "b") if letter == "h" else (f"{letter}_0", f"{letter}_1")


class LineRecipe:
    def __init__(self, sheet: Worksheet, fit: LinearFit) -> None:
        assert sheet.rows.X is not None
        self.sheet, self.fit, self.write = sheet, fit, sheet.write
        x = sheet.rows.X[:, 0]
        self.x, self.write_x = sheet.numbers(x), Numerals.suited_to(x)
        self.a, self.b = parameter_names(sheet.letter)
        self.error = f"(y_i - {self.a} - {self.b} x_i)"

    def work(self, guess: tuple[float, float] | None) -> None:
        sheet, a, b = self.sheet, self.a, self.b
        sheet.heading("The least-squares line")
        name = self.fit.names[0]
        named = () if name == "x" else (" The predictor $x$ is ", Words(name), ".")
        sheet.say(sheet.describe_rows() + ".", *named)
        sheet.heading("1. Choose a model")
        sheet.say(f"The linear model has two parameters, an intercept ${a}$ and a slope ${b}$:")
        sheet.show(f"H(x) = {a} + {b} x")
        sheet.heading("2. Choose a loss")
        sheet.say("A row's loss is its squared error, $(y - H(x))²$. The risk is the average loss:")
        sheet.show(f"R({a}, {b}) = {sheet.average(self.error + '²')}", *sheet.written_out(self._term))
        if guess:
            sheet.heading("Try a guess")
            self._evaluate(*map(sheet.number, guess))
        sheet.heading("3. Minimise the risk")
        best = self._minimise()
        sheet.heading("The least risk")
        self._evaluate(*best)

    def _term(self, row: int) -> str:
        terms = [(self.sheet.y[row], ""), (-1, self.a)]
        slope = self.write_x.polynomial([(1, "1"), (-self.x[row], self.b)])[1:]
        return f"({self.write.polynomial(terms)}{slope})²"

    def _minimise(self) -> tuple[Number, Number]:
        sheet, write, a, b = self.sheet, self.write, self.a, self.b
        x_mean, y_mean = sheet.mean(self.x), sheet.mean(sheet.y)
        dx, dy = self.x - x_mean, sheet.y - y_mean
        sxy, sxx = sheet.mean(dx * dy) * sheet.total, sheet.mean(dx * dx) * sheet.total
        sheet.say("At a minimum, both partial derivatives are 0:")
        sheet.show(
            f"∂R/∂{a} = {sheet.average(self.error, -2)} = 0",
            f"∂R/∂{b} = {sheet.average(self.error + ' x_i', -2)} = 0",
        )
        sheet.say(
            f"The first says that the line passes through the {'weighted ' * sheet.is_weighted}means, "
            f"$mean(x) {self.write_x.equals(x_mean)}$ and $mean(y) {write.equals(y_mean)}$:"
        )
        sheet.show(f"{a} = mean(y) - {b}·mean(x)")
        if self.fit.rank < 2:
            sheet.say(
                "Every row has the same $x$, so the second says nothing more: all the lines through that "
                "point tie. The one reported is below."
            )
            return sheet.number(self.fit.intercept), sheet.number(float(self.fit.coef[0]))

        slope = sxy / sxx if sheet.is_exact else float(self.fit.coef[0])
        intercept = y_mean - slope * x_mean if sheet.is_exact else self.fit.intercept
        sheet.say(f"Put that into the second, and solve for ${b}$. It needs these deviations from the means:")
        sheet.tabulate(
            {
                "$u_i = x_i - mean(x)$": dx,
                "$v_i = y_i - mean(y)$": dy,
                "$u_i v_i$": dx * dy,
                "$u_i²$": dx * dx,
            }
        )
        sheet.show(
            f"{b}* = [Σ {sheet.w}u_i v_i] / [Σ {sheet.w}u_i²] = [{write(sxy)}] / [{write(sxx)}] "
            + write.equals(slope),
            f"{a}* = {write(y_mean)} - {write.factor(slope)}·{self.write_x.factor(x_mean)} "
            + write.equals(intercept),
        )
        sheet.say(
            f"The second-derivative test: $∂²R/∂{a}² = 2$, and the determinant of the second derivatives "
            f"is ${sheet.average('u_i²', 4)} {write.equals(4 * sxx / sheet.total)}$. "
            "Both are positive, so this is a minimum, and the only one."
        )
        return intercept, slope

    def _evaluate(self, intercept: Number, slope: Number) -> None:
        sheet = self.sheet
        predictions = intercept + slope * self.x
        errors = sheet.y - predictions
        sheet.say(f"With $H(x) = {self.write.polynomial([(intercept, ''), (slope, 'x')])}$:")
        sheet.tabulate(
            {
                "$x_i$": lambda row: sheet.math(self.write_x(self.x[row])),
                "$y_i$": sheet.y,
                "$H(x_i)$": predictions,
                "error": errors,
                "loss": errors * errors,
            }
        )
        sheet.add_up("R", errors * errors)
