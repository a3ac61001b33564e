"""Derive the best constant, or the least-squares line, step by step.

examples:
  minrisk explain 72 90 61 85 92 --at 85
  minrisk explain 20 21 22 29 33 35 -l absolute --symbol theta
  minrisk explain commutes.csv -y minutes -x departure_hour -o handout.tex
"""

import argparse
from pathlib import Path

from minrisk._cli.inputs import add_data_arguments
from minrisk._cli.lesson import add_lesson_arguments
from minrisk._cli.options import add_loss_argument, chosen_losses, load_data, read_guesses
from minrisk._data.files.atomic import replacing
from minrisk._errors import InputError
from minrisk._explain import Explanation, explain

_FORMATS = {".md": "markdown", ".tex": "latex"}


def configure(parser: argparse.ArgumentParser) -> None:
    add_data_arguments(parser)
    add_loss_argument(parser)
    add = parser.add_argument
    add("-x", action="append", default=[], metavar="COLUMN", help="derive the line with this predictor")
    add_lesson_arguments(parser)
    add("--format", choices=["text", *_FORMATS.values()], help="by default text, or as FILE's name says")
    add("-o", "--output", metavar="FILE", help="write to a file: .md is Markdown, and .tex is LaTeX")


def run(args: argparse.Namespace) -> None:
    suffix = Path(args.output or "").suffix.lower()
    if args.format is None and suffix not in ("", ".txt", *_FORMATS):
        raise InputError(f"cannot write {suffix}. End the name in .txt, .md or .tex, or add --format.")
    losses = chosen_losses(args, ["squared"])
    data = load_data(args, losses, x=args.x)
    shared = {"at": read_guesses(args, data), "X": data.X or None, "symbol": args.symbol}
    first, *others = (
        explain(data.y, loss, weights=data.weights, nan_policy="omit", **shared) for loss in losses
    )
    text = _written(sum(others, first), args.format or _FORMATS.get(suffix))
    if args.output is None:
        print(text)
        return
    with replacing(args.output) as draft:
        draft.write_text(text + "\n", encoding="utf-8")


def _written(explanation: Explanation, form: str | None) -> str:
    if form == "latex":
        return explanation.to_latex(document=True)
    return explanation.to_markdown() if form == "markdown" else str(explanation)
