"""A derivation as a list of blocks, each of which can write itself as plain text, Markdown or LaTeX."""

import re
import textwrap
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from minrisk._display import Report, printable
from minrisk._explain.notation import Math, typeset

_WIDTH = 100
_GLUE = "\N{NO-BREAK SPACE}"  # Keeps a formula on one line while a paragraph is wrapped.
_LATEX_ESCAPES = str.maketrans(
    {sign: rf"\{sign}" for sign in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
)


class Words(NamedTuple):
    """Text that is only ever text, such as a user's label."""

    text: str


Span: TypeAlias = Words | Math


def _markdown(span: Span) -> str:
    if isinstance(span, Math):
        return f"${span.latex}$"
    return re.sub(r"[][\\`*_<>#|$~&@]|:(?=//)|(?<=www)\.", r"\\\g<0>", printable(span.text))


def _latex(span: Span) -> str:
    if isinstance(span, Math):
        return f"${span.latex}$"
    escaped = printable(span.text).translate(_LATEX_ESCAPES)
    # LaTeX stops at a character that its fonts lack, so those beyond Latin are given by name.
    return re.sub(r"[^ -~À-ÿ]", lambda match: f"({unicodedata.name(match[0], '?').lower()})", escaped)


@dataclass(frozen=True)
class Heading:
    words: Words
    is_title: bool = False

    def text(self) -> str:
        line = printable(self.words.text)
        return f"{line}\n{('=' if self.is_title else '-') * min(len(line), _WIDTH)}"

    def markdown(self) -> str:
        return f"{'##' if self.is_title else '###'} {_markdown(self.words)}"

    def latex(self) -> str:
        return rf"\{'' if self.is_title else 'sub'}section*{{{_latex(self.words)}}}"


@dataclass(frozen=True)
class Paragraph:
    spans: tuple[Span, ...]

    def text(self) -> str:
        glued = (s.text.replace(" ", _GLUE) if isinstance(s, Math) else printable(s.text) for s in self.spans)
        wrapped = textwrap.fill("".join(glued), _WIDTH, break_long_words=False, break_on_hyphens=False)
        return wrapped.replace(_GLUE, " ")

    def markdown(self) -> str:
        return "".join(map(_markdown, self.spans))

    def latex(self) -> str:
        return "".join(map(_latex, self.spans))


@dataclass(frozen=True)
class Equations:
    """Displayed lines, aligned at their first relation. One that starts with + continues the last."""

    lines: tuple[Math, ...]

    def text(self) -> str:
        sides = [_split(line.text, "[=≈]") for line in self.lines]
        width = max(len(left) for left, _ in sides)
        return "\n".join(
            f"    {left:>{width}}{'    ' * right.startswith('+')}{right}" for left, right in sides
        )

    def markdown(self) -> str:
        return f"$$\n{self._aligned()}\n$$"

    def latex(self) -> str:
        return f"\\[\n{self._aligned()}\n\\]"

    def _aligned(self) -> str:
        sides = [_split(line.latex, r"=|\\approx") for line in self.lines]
        lines = [left + (r"&\qquad " if right.startswith("+") else "&") + right for left, right in sides]
        return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"


def _split(line: str, relation: str) -> tuple[str, str]:
    found = re.search(relation, line)
    start = found.start() if found else 0
    return line[:start], line[start:]


@dataclass(frozen=True)
class Table:
    rows: tuple[tuple[Span, ...], ...]  # The header first.

    def text(self) -> str:
        header, *rows = [[cell.text for cell in row] for row in self.rows]
        return textwrap.indent(Report("", header, rows, ">" * len(header)).text(), "    ")

    def markdown(self) -> str:
        header, *rows = [list(map(_markdown, row)) for row in self.rows]
        return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["--:"] * len(header), *rows])

    def latex(self) -> str:
        header, *rows = [" & ".join(map(_latex, row)) + r" \\" for row in self.rows]
        opening = r"\begin{center}\renewcommand{\arraystretch}{1.3}\begin{tabular}"
        columns = "{" + "r" * len(self.rows[0]) + "}"
        return "\n".join([opening + columns, header, r"\hline", *rows, r"\end{tabular}\end{center}"])


Block: TypeAlias = Heading | Paragraph | Equations | Table


class Document:
    """Collects blocks. In prose and in a table's header, formulas stand between dollar signs."""

    def __init__(self, letter: str) -> None:
        self.letter = letter
        self.blocks: list[Block] = []

    def heading(self, text: str) -> None:
        self.blocks.append(Heading(Words(text), is_title=not self.blocks))

    def say(self, *parts: str | Span) -> None:
        self.blocks.append(Paragraph(tuple(span for part in parts for span in self._spans(part))))

    def show(self, *lines: str | Math) -> None:
        self.blocks.append(Equations(tuple(self.math(line) for line in lines)))

    def table(self, header: Sequence[str], rows: Sequence[Sequence[str | Span]]) -> None:
        """A table whose header cells are each words or one formula, and whose other cells are formulas."""
        top = tuple(self._spans(cell)[0] for cell in header)
        body = [tuple(cell if isinstance(cell, Words) else self.math(cell) for cell in row) for row in rows]
        self.blocks.append(Table((top, *body)))

    def math(self, *parts: str | Math) -> Math:
        """One formula, joined from parts."""
        typed = [typeset(part, self.letter) if isinstance(part, str) else part for part in parts]
        return Math("".join(part.text for part in typed), " ".join(part.latex for part in typed))

    def _spans(self, part: str | Span) -> list[Span]:
        if not isinstance(part, str):
            return [part]
        pieces = enumerate(part.split("$"))
        return [self.math(piece) if index % 2 else Words(piece) for index, piece in pieces if piece]
