"""Any loss at all: show the minimiser that the fit found, and check it against its neighbours."""

import numpy as np

from minrisk._explain.document import Words
from minrisk._explain.numerals import Number
from minrisk._explain.recipe import Recipe
from minrisk._explain.worksheet import MOST_LISTED
from minrisk._models.risk import risk, risk_slope
from minrisk.losses import Function


class NumericRecipe(Recipe):
    def define_loss(self) -> None:
        loss = self.fit.loss
        kind = "Python function" if isinstance(loss, Function) else "loss"
        self.sheet.say(
            f"$L(y, h)$ is the {kind} ", Words(str(loss)), ", which is worked with in numbers only."
        )

    def minimise(self) -> Number:
        self.sheet.say("The derivative of an average is the average of the derivatives:")
        self.sheet.show(f"R'(h) = {self.sheet.average('dL(y_i, h)/dh')}")
        return self.search()

    def search(self) -> Number:
        self.sheet.say("No closed form was found for the minimiser, so it is computed numerically.")
        low, high = self.fit.minimizers[0]
        if low < high:
            self.state_tie(low, high)
        else:
            self.sheet.show(f"h* ≈ {self.write.rounded(self.fit.value)}")
            self.check(self.fit.value)
        self.name_rivals()
        return self.fit.value

    def check(self, best: float) -> None:
        """Tabulate the risk and its slope on both sides of the answer."""
        rows, loss, write = self.sheet.rows, self.fit.loss, self.write
        # A round step, small beside the gaps that valleys usually lie in.
        reach = abs(rows.y - best).max() or abs(best) or 1
        step = max(10 ** np.floor(np.log10(reach) - 2), 4 * np.spacing(abs(best)))
        h = best + step * np.array([-1.0, 0.0, 1.0])
        if loss.prediction_domain:
            h = h[loss.prediction_domain.allows(h)]
        risks = risk(rows.y, loss, at=h, weights=rows.weights)
        left, right = risk_slope(rows.y, loss, at=h, weights=rows.weights)
        noise = 1e-3 * np.nanmax(abs(np.where(np.isfinite(left), left, 0)))

        def cell(number: float, noise: float = 0) -> str | Words:
            if np.isnan(number):
                return Words("undefined")
            return "≈ 0" if 0 < abs(number) < noise else write(number)

        lines = [
            [write(point), cell(value), *(cell(slope, noise) for slope in slopes)]
            for point, value, *slopes in zip(h, risks, left, right, strict=True)
        ]
        self.sheet.say("As a check, here are the risk and its slope there and a small step to each side:")
        self.sheet.table(["$h$", "$R(h)$", "slope on the left", "slope on the right"], lines)
        if len(h) == 3 and right[0] < 0 < left[2] and max(abs(left[1]), abs(right[1])) < noise:
            rate = float(f"{(left[2] - right[0]) / (2 * step):.2g}")
            self.sheet.say(
                "The second-derivative test: the slope rises through 0 at the rate "
                f"$R''(h*) ≈ {write(rate)}$, which is positive, so this is a minimum."
            )
        elif left[h == best] < 0 < right[h == best]:
            self.sheet.say(
                "The slope jumps across 0, so there is no second-derivative test: this is a corner."
            )

    def name_rivals(self) -> None:
        others = self.fit.minimizers[1:]
        if others:
            named = [
                " to ".join(f"${self.write(end)}$" for end in dict.fromkeys(interval))
                for interval in others[:MOST_LISTED]
            ]
            more = ", ..." * (len(others) > MOST_LISTED)
            self.sheet.say(f"There is a tie: the risk is just as small at {', '.join(named)}{more}.")
