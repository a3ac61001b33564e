"""Derivations: the modelling recipe, worked on the user's own numbers."""

from dataclasses import dataclass

import numpy as np

from minrisk._data.source import Block as RowBlock
from minrisk._errors import InputError, require
from minrisk._explain.classic import AbsoluteRecipe, SquaredRecipe
from minrisk._explain.counting import MidrangeRecipe, ModeRecipe
from minrisk._explain.document import Block
from minrisk._explain.line import LineRecipe
from minrisk._explain.notation import letter_for
from minrisk._explain.numeric import NumericRecipe
from minrisk._explain.piecewise import PiecewiseRecipe
from minrisk._explain.recipe import Recipe
from minrisk._explain.subject import line_guess, one_loss, points_of, subject_of
from minrisk._explain.worksheet import Worksheet
from minrisk._models.constant import fit_constant
from minrisk._models.fit import takes_labels
from minrisk._models.linear import fit_linear
from minrisk._types import Data, NanPolicy
from minrisk.losses import Absolute, Function, Loss, MaxError, Squared, ZeroOne, as_loss
from minrisk.losses._parse import LossLike

__all__ = ["Explanation", "explain"]

_PREAMBLE = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage{amsmath}
\usepackage[margin=2.5cm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.5em}
\begin{document}"""


@dataclass(frozen=True, repr=False)
class Explanation:
    """A worked derivation. It prints as plain text, and a notebook typesets it."""

    _blocks: tuple[Block, ...]

    def __repr__(self) -> str:
        return "\n\n".join(block.text() for block in self._blocks)

    def __add__(self, other: "Explanation") -> "Explanation":
        """One derivation after the other, for a handout."""
        return Explanation(self._blocks + other._blocks)

    def to_markdown(self) -> str:
        """Markdown with pipe tables, and mathematics between dollar signs."""
        return "\n\n".join(block.markdown() for block in self._blocks)

    def to_latex(self, *, document: bool = False) -> str:
        """LaTeX to include in a handout that loads amsmath or, with `document=True`, a whole document."""
        body = [block.latex() for block in self._blocks]
        return "\n\n".join([_PREAMBLE, *body, r"\end{document}"] if document else body)

    def _repr_markdown_(self) -> str:
        return self.to_markdown()


def explain(
    y: Data,
    loss: LossLike = "squared",
    *,
    at: Data = None,
    X: Data = None,
    symbol: str = "h",
    weights: Data = None,
    nan_policy: NanPolicy = "raise",
) -> Explanation:
    """Derive the best constant for `y` step by step or, given one predictor `X`, the least-squares line.

    `at` is a guess to try first: one constant or several, or for a line, (intercept, slope).
    `symbol` names the constant; "theta" writes θ.

    >>> print(explain([72, 90, 61, 85, 92], "squared"))
    The best constant under squared loss
    ...
        h* = (1/n) Σ y_i = 400 / 5 = 80
    ...
    """
    letter, loss = letter_for(symbol), one_loss(loss)
    with np.errstate(all="ignore"):
        if X is None:
            sheet = _derive_constant(y, loss, at, letter, weights, nan_policy)
        else:
            sheet = _derive_line(X, y, as_loss(loss), at, letter, weights, nan_policy)
    if not sheet.is_exact:
        sheet.say(
            "With this many rows, the work is done in floating point and the numbers shown are rounded."
        )
    elif sheet.write.has_rounded:
        sheet.say("Numbers that have no short exact form are shown rounded.")
    return Explanation(tuple(sheet.blocks))


def _derive_constant(
    y: Data, loss: LossLike, at: Data, letter: str, weights: Data, nan_policy: NanPolicy
) -> Worksheet:
    subject = subject_of(y, loss, weights, nan_policy, labels=takes_labels(loss))
    guesses, sheet = subject.guesses(at), Worksheet(subject.rows, subject.n_missing, letter)
    fit = fit_constant(subject.rows.y, subject.losses[0], weights=subject.rows.weights)
    _recipe_for(fit.loss)(sheet, subject, fit).work([sheet.number(guess) for guess in guesses])
    return sheet


def _recipe_for(loss: Loss) -> type[Recipe]:
    if isinstance(loss, ZeroOne | MaxError):
        return ModeRecipe if isinstance(loss, ZeroOne) else MidrangeRecipe
    if loss.pieces is not None:
        classics = {Squared().pieces: SquaredRecipe, Absolute().pieces: AbsoluteRecipe}
        return classics.get(loss.pieces, PiecewiseRecipe) if loss.of_error else PiecewiseRecipe
    if isinstance(loss, Function):
        return NumericRecipe
    require("sympy", "explain")
    from minrisk._explain.calculus import CalculusRecipe
    from minrisk._explain.symbolic import expression_for

    return NumericRecipe if expression_for(loss) is None else CalculusRecipe


def _derive_line(
    X: Data, y: Data, loss: Loss, at: Data, letter: str, weights: Data, nan_policy: NanPolicy
) -> Worksheet:
    if loss.pieces != Squared().pieces:
        raise InputError(
            f"a line can be derived by hand only under squared loss, not {loss}; use squared, or just fit it"
        )
    points = points_of(X, y, weights, nan_policy)
    sheet = Worksheet(RowBlock(points.y, points.weights, points.x[:, None]), points.n_missing, letter)
    fit = fit_linear({points.x_name: points.x}, points.y, loss, weights=points.weights)
    LineRecipe(sheet, fit).work(line_guess(at))
    return sheet
