"""The steps that every derivation of a best constant shares. Subclasses know how to minimise."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from minrisk._display import show
from minrisk._errors import InputError
from minrisk._explain.document import Words
from minrisk._explain.notation import name_loss
from minrisk._explain.numerals import Number
from minrisk._explain.subject import Subject
from minrisk._explain.worksheet import MOST_LISTED, Numbers, Worksheet, listed
from minrisk._models.constant import ConstantFit


class Recipe(ABC):
    """Choose a model, choose a loss, minimise the average loss. The fit leads, so the two always agree."""

    def __init__(self, sheet: Worksheet, subject: Subject, fit: ConstantFit) -> None:
        self.sheet, self.subject, self.fit, self.write = sheet, subject, fit, sheet.write

    @abstractmethod
    def define_loss(self) -> None: ...

    @abstractmethod
    def minimise(self) -> Number:
        """Write the steps from R(h) to the best constant, and return it."""

    def term(self, y: str) -> str:
        """The loss of the row whose value is written `y`."""
        return f"L({y}, h)"

    def losses(self, h: Number) -> Numbers:
        return self.fit.loss(self.sheet.rows.y, float(h))

    def interpret(self, best: Number) -> None:
        """Say what the least risk is, where it has a name."""
        self.sheet.say(self._guarantee())

    def work(self, guesses: Sequence[Number]) -> None:
        sheet = self.sheet
        sheet.heading(f"The best constant under {name_loss(self.fit.loss)}")
        sheet.say(sheet.describe_rows(), *self.describe_values())
        if self.subject.origin:
            sheet.say(f"Times are counted in seconds from {self.subject.show(0)}.")
        sheet.heading("1. Choose a model")
        sheet.say("The constant model predicts the same value, $h$, for every row.")
        sheet.heading("2. Choose a loss")
        self.define_loss()
        if self.fit.loss.lean:
            sheet.say(f"Predicting {self.fit.loss.lean}.")
        self.define_risk()
        for guess in guesses:
            sheet.heading("Try a guess")
            self.evaluate(guess, "h")
        sheet.heading("3. Minimise the risk")
        best = self.minimise()
        if self.subject.origin:
            sheet.say(f"As a time, that is {self.subject.show(best)}.")
        sheet.heading("The least risk")
        self.evaluate(best, "h*")
        self.interpret(best)

    def describe_values(self) -> list[str | Words]:
        y = self.sheet.y
        if len(y) <= MOST_LISTED:
            return [f". The values $y_i$ are {self.series(y)}."]
        return [f". The values $y_i$ run from ${self.write(y.min())}$ to ${self.write(y.max())}$."]

    def define_risk(self) -> None:
        sheet = self.sheet
        sheet.say(f"The risk of $h$ is its {'weighted ' * sheet.is_weighted}average loss over the rows:")
        sheet.show(
            f"R(h) = {sheet.average(self.term('y_i'))}",
            *sheet.written_out(lambda row: self.term(self.write(sheet.y[row]))),
        )

    def evaluate(self, h: Number, name: str) -> None:
        """Tabulate each row's error and loss at h, and work out the risk."""
        sheet, losses = self.sheet, self.losses(h)
        if (undefined := losses != losses).any():
            y = self.write(sheet.y[undefined][0])
            raise InputError(
                f"{self.fit.loss} is undefined at {self.write(h)} where y is {y}; try another guess"
            )
        sheet.say(f"With ${name} {self.write.equals(h)}$, each row's error and loss are:")
        sheet.tabulate({"$y_i$": sheet.y, f"$y_i - {name}$": sheet.y - h, f"$L(y_i, {name})$": losses})
        self.combine(losses, f"R({self.write(h) if name == 'h' else name})")

    def combine(self, losses: Numbers, name: str) -> None:
        self.sheet.add_up(name, losses)

    def series(self, values: Sequence[Number] | Numbers) -> str:
        """Numbers in a sentence."""
        return ", ".join("..." if i is None else f"${self.write(values[i])}$" for i in listed(len(values), 5))

    def state_tie(self, low: Number, high: Number) -> Number:
        """Say that a whole interval ties, and return the value that is reported for it."""
        if low == -np.inf or high == np.inf:
            best, side = (high, "less") if low == -np.inf else (low, "more")
            self.sheet.say(
                f"So there is a tie: every $h$ of ${self.write(best)}$ or {side} minimises $R$. "
                f"By convention we report the finite end, $h* {self.write.equals(best)}$."
            )
            return best
        best = low / 2 + high / 2
        self.sheet.say(
            f"So there is a tie: every $h$ from ${self.write(low)}$ to ${self.write(high)}$ minimises $R$. "
            "By convention we report the midpoint:"
        )
        self.sheet.show(
            f"h* = [{self.write(low)} + {self.write.factor(high)}] / [2] {self.write.equals(best)}"
        )
        return best

    def _guarantee(self) -> str:
        if self.fit.guarantee == "searched":
            return "This is the best that a search found, with no proof that nothing is better."
        if self.fit.gap:
            return f"The minimum is global: no $h$ beats this risk by more than ${show(self.fit.gap, 2)}$."
        return "No other constant has a smaller risk."
