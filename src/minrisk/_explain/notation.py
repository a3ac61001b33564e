"""Mathematics is written once, as a terminal shows it, with h for the constant. LaTeX follows from that."""

import re
import string
from typing import NamedTuple

from minrisk._errors import InputError

_GREEK = {"alpha": "α", "beta": "β", "gamma": "γ", "theta": "θ", "lambda": "λ", "mu": "μ", "phi": "φ"}
_TAKEN = "iLnrRwWxy"

_SIGNS = {
    **{letter: rf"\{name} " for name, letter in _GREEK.items()},
    "Σ": r"\sum_i ",
    "²": "^2",
    "*": "^*",
    "·": r"\cdot ",
    "∂": r"\partial ",
    "∞": r"\infty ",
    "≈": r"\approx ",
    "≤": r"\le ",
    "≥": r"\ge ",
    "≠": r"\ne ",
}
_FRACTION = r"\[([^][]*)\] / \[([^][]*)\]"
_RULES = (
    (r"\b((rows |weight )?(below|above)|variance)\b", r"\\text{\1}"),
    (r"mean\(([xy])\)", r"\\bar{\1}"),
    (r"\b(max|min)(?=[_(])", r"\\\1"),
    (r"\binf\b", "∞"),
    (r"\bnan\b", r"\\text{undefined}"),
    (_FRACTION, r"\\frac{\1}{\2}"),
    (r"\((-(?=\d/[nW]))?([\d.]+)/([\d.]+|[nW])\)(?!²)", r"\1\\frac{\2}{\3}"),
    (r"(?<![\w.])(\d+)/(\d+)(?![\w.])", r"\\frac{\1}{\2}"),
    (r"(\d)e\+?(-?)0*(\d+)", r"\1 \\times 10^{\2\3}"),
    (r"\|([^|]*)\|", r"\\lvert \1\\rvert "),  # A bare bar would end a cell of a Markdown table.
    (r"\.\.\.", r"\\dots "),
    (r"(?<![\w\\])([A-Za-z]'*)_(\d+)", r"\1_{\2}"),
)


class Math(NamedTuple):
    text: str
    latex: str


def letter_for(symbol: str) -> str:
    """The letter that stands for the constant prediction: θ for "theta"."""
    letters = {*string.ascii_letters, *_GREEK.values()} - {*_TAKEN}
    if not isinstance(symbol, str) or _GREEK.get(symbol, symbol) not in letters:
        raise InputError(
            f"symbol must be one of {', '.join(_GREEK)}, or a letter other than {', '.join(_TAKEN)}, "
            f'not {symbol!r:.40}; for example, "theta"'
        )
    return _GREEK.get(symbol, symbol)


def name_loss(loss: object) -> str:
    """A loss as a title names it: "squared loss", but not "log_loss loss"."""
    return str(loss) if str(loss).endswith("loss") else f"{loss} loss"


def typeset(source: str, letter: str = "h") -> Math:
    """Both forms of a formula, with `letter` for h. `[a] / [b]` becomes a built-up fraction."""
    text = latex = re.sub(r"(?:(?<![A-Za-z])|(?<=/d))h(?![A-Za-z])", letter, source)
    for pattern, replacement in _RULES:
        latex = re.sub(pattern, replacement, latex)
    text = re.sub(_FRACTION, lambda parts: " / ".join(map(_bracketed, parts.groups())), text)
    return Math(text, latex.translate(str.maketrans(_SIGNS)).strip())


def _bracketed(text: str) -> str:
    return f"({text})" if " " in text or "/" in text else text
