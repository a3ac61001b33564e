"""Draw the risk, the losses, the groups or the fitted lines, to a file.

kinds of picture:
  risk       the risk of every constant, with its minimisers (the default)
  rows       each row's loss, under their average
  slope      the slope of the risk
  histogram  the data, with each best constant
  outlier    each best constant as the largest value is dragged away
  losses     the losses side by side (needs no data)
  groups     each group's best constant (the default with --by)
  lines      the best lines over the data (the default with -x)
  residuals  errors against predictions
  surface    the risk over a line's intercept and slope, in 3-D
  contours   the same from above
  quantiles  each coefficient against the quantile level, with bands

examples:
  minrisk plot 72 90 61 85 92 75 -l absolute --at 70 -o risk.png
  minrisk plot commutes.csv -y minutes -x departure_hour --kind contours -o contours.pdf
"""

import argparse
import functools
import inspect
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from minrisk import plot
from minrisk._cli.inputs import add_data_arguments
from minrisk._cli.lesson import add_lesson_arguments
from minrisk._cli.options import (
    add_loss_argument,
    add_model_arguments,
    chosen_losses,
    load_data,
    read_guesses,
)
from minrisk._data.files.atomic import replacing
from minrisk._errors import InputError, require
from minrisk._models.linear import fit_linear
from minrisk.plot._style import SIZE

_KINDS: dict[str, Callable[..., Any]] = {
    "risk": plot.risk_curve,
    "rows": plot.row_losses,
    "slope": plot.slope,
    "histogram": plot.histogram,
    "outlier": plot.outlier,
    "losses": plot.loss_shapes,
    "groups": plot.groups,
    "lines": plot.fitted_lines,
    "residuals": plot.residuals,
    "surface": plot.loss_surface,
    "contours": plot.loss_contours,
    "quantiles": plot.quantile_path,
}
_PANEL_A_LOSS = ("risk", "rows", "slope", "residuals", "surface", "contours")
_SUFFIXES = (".png", ".svg", ".pdf")
_MOST_PANELS = 12


def configure(parser: argparse.ArgumentParser) -> None:
    add_data_arguments(parser)
    add_loss_argument(parser)
    add_model_arguments(parser)
    add_lesson_arguments(parser)
    add = parser.add_argument
    add("-k", "--kind", choices=_KINDS, metavar="KIND", help="the picture, from the list above")
    add("--hide-answer", action="store_true", help="leave out the minimiser, for a quiz")
    add("--term", action="append", default=[], metavar="NAME", help="a coefficient for quantiles; repeats")
    add("-o", "--output", required=True, metavar="FILE", help="a .png, .svg or .pdf file")


def run(args: argparse.Namespace) -> None:
    if Path(args.output).suffix.lower() not in _SUFFIXES:
        raise InputError(f"a picture's file must end in .png, .svg or .pdf, not {args.output!r}.")
    kind = args.kind or ("lines" if args.x else "groups" if args.by else "risk")
    accepted = set(inspect.signature(_KINDS[kind]).parameters)
    _check(args, kind, accepted)
    # A bare Figure needs no screen, unlike pyplot.
    figure = require("matplotlib.figure", "plot").Figure(layout="constrained")

    losses, given = chosen_losses(args), {"symbol": args.symbol}
    if kind != "losses":
        data = load_data(args, losses, by=args.by, x=args.x, categorical=args.categorical)
        given |= {"y": data.y, "X": data.X, "by": data.by, "name": data.name, "weights": data.weights}
        given |= {"nan_policy": "omit", "at": read_guesses(args, data), "answer": not args.hide_answer}
    draw = functools.partial(_KINDS[kind], **{key: given[key] for key in accepted & set(given)})

    panels: list[dict[str, Any]]
    if kind == "quantiles":
        terms = args.term or fit_linear(data.X, data.y, weights=data.weights, nan_policy="omit").names
        panels = [{"term": term} for term in terms]
    else:
        panels = [{"loss": loss} for loss in (losses if kind in _PANEL_A_LOSS else [losses])]
    for ax, panel in zip(_lay_out(figure, len(panels), kind), panels, strict=True):
        draw(ax=ax, **panel)
    with replacing(args.output) as draft:
        figure.savefig(draft, dpi=150)


def _check(args: argparse.Namespace, kind: str, accepted: set[str]) -> None:
    """Refuse an option that this picture would ignore, or a picture without the option it needs."""
    options = {
        "X": ("-x", args.x),
        "by": ("--by", args.by),
        "at": ("--at", args.at),
        "answer": ("--hide-answer", args.hide_answer),
        "loss": ("-l", args.loss),
        "term": ("--term", args.term),
        "weights": ("data", args.data or args.y or args.weights),
    }
    for parameter, (flag, value) in options.items():
        if value and parameter not in accepted:
            raise InputError(f"the {kind} picture takes no {flag}. Leave it out, or choose another --kind.")
        if not value and parameter in accepted & {"X", "by"}:
            raise InputError(f"the {kind} picture needs {flag} COLUMN.")


def _lay_out(figure: Any, count: int, kind: str) -> list[Any]:
    if count > _MOST_PANELS:
        flag = "--term" if kind == "quantiles" else "-l"
        raise InputError(f"a figure holds {_MOST_PANELS} panels, not {count}. Choose fewer with {flag}.")
    columns = math.ceil(math.sqrt(count))
    rows = math.ceil(count / columns)
    figure.set_size_inches(SIZE[0] * (0.8 * columns if columns > 1 else 1), SIZE[1] * rows)
    projection = "3d" if kind == "surface" else None
    return [figure.add_subplot(rows, columns, place + 1, projection=projection) for place in range(count)]
