"""Losses that need an argument rather than a derivative: the mode, and the midrange."""

import numpy as np

from minrisk._explain.document import Span, Words
from minrisk._explain.numerals import Number
from minrisk._explain.recipe import Recipe
from minrisk._explain.worksheet import MOST_LISTED, Numbers


class ModeRecipe(Recipe):
    def describe_values(self) -> list[str | Words]:
        return ["."] if self.subject.labels else super().describe_values()

    def define_loss(self) -> None:
        self.sheet.say("A prediction is right or wrong: $L(y, h)$ is 0 if $y = h$, and 1 if not.")

    def define_risk(self) -> None:
        self.sheet.say(f"The risk of $h$ is the share of the {self.sheet.counted} that it gets wrong:")
        self.sheet.show(f"R(h) = {self.sheet.average('L(y_i, h)')}")

    def losses(self, h: Number) -> Numbers:
        return self.sheet.numbers((self.sheet.y != h).astype(float))

    def evaluate(self, h: Number, name: str) -> None:
        sheet, losses = self.sheet, self.losses(h)
        sheet.say(f"When ${name}$ is ", self._value(h), ", each row's loss is:")
        sheet.tabulate({"$y_i$": lambda row: self._value(sheet.y[row]), f"$L(y_i, {name})$": losses})
        sheet.add_up(f"R({name})", losses)

    def minimise(self) -> Number:
        sheet = self.sheet
        values, group = np.unique(sheet.rows.y, return_inverse=True)
        commonest = np.argsort(-np.bincount(group, sheet.rows.weights), kind="stable")[:MOST_LISTED]
        sheet.say(
            "Calculus is no help: $R$ is 1 everywhere but at the data. So count instead"
            + (f", here for the {MOST_LISTED} commonest values:" if len(values) > MOST_LISTED else ":")
        )
        counts = [(values[index], sheet.weights[group == index].sum()) for index in commonest]
        sheet.table(
            ["$h$", f"{sheet.counted} right", "$R(h)$"],
            [[self._value(h), self.write(n), self.write.fraction(1 - n / sheet.total)] for h, n in counts],
        )
        best, ties = sheet.number(self.fit.value), len(self.fit.minimizers)
        tie = f" There is a tie between {ties:,} modes, and we report the smallest." * (ties > 1)
        sheet.say("The risk is least at the commonest value, the mode: ", self._value(best), "." + tie)
        return best

    def _value(self, h: Number) -> Span:
        if self.subject.labels:
            return Words(self.subject.show(h))
        return self.sheet.math(self.write(self.sheet.number(h)))


class MidrangeRecipe(Recipe):
    def define_loss(self) -> None:
        self.sheet.say("A row's loss is the size of its error, $L(y, h) = |y - h|$.")

    def define_risk(self) -> None:
        self.sheet.say("This risk is not the average loss but the largest, so weights make no difference:")
        self.sheet.show("R(h) = max_i |y_i - h|")

    def losses(self, h: Number) -> Numbers:
        return np.asarray(abs(self.sheet.y - h))

    def combine(self, losses: Numbers, name: str) -> None:
        self.sheet.say("The risk is the largest of these:")
        self.sheet.show(f"{name} {self.write.equals(losses.max())}")

    def minimise(self) -> Number:
        sheet, low, high = self.sheet, self.sheet.y.min(), self.sheet.y.max()
        first, last, best = self.write.factor(low), self.write(high), low / 2 + high / 2
        sheet.say("The row farthest from $h$ is either the largest or the smallest:")
        sheet.show(f"R(h) = max({last} - h, h - {first})")
        sheet.say(
            "As $h$ rises the first falls and the second rises, so the larger of them is least where they "
            "are equal. That is the midrange:"
        )
        sheet.show(f"h* = [{last} + {first}] / [2] {self.write.equals(best)}")
        return best
