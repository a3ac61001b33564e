"""A derivation as HTML. Browsers typeset MathML themselves, so no script or font has to be fetched."""

from typing import Any

from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from minrisk._explain import Explanation

# What latex2mathml sets well only under another name.
_SPELLINGS = {"{aligned}": "{align*}", r"\lvert": r"\left|", r"\rvert": r"\right|"}


def _mathml(latex: str, options: dict[str, Any]) -> str:
    for usual, known in _SPELLINGS.items():
        latex = latex.replace(usual, known)
    return convert(latex, display="block" if options["display_mode"] else "inline")


_MARKDOWN = MarkdownIt("zero").enable(["escape", "heading", "table"]).use(dollarmath_plugin, renderer=_mathml)


def to_html(explanation: Explanation) -> str:
    """Only headings, tables and mathematics are markup; the rest is text."""
    html: str = _MARKDOWN.render(explanation.to_markdown())
    return html
