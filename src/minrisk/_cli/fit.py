"""Find the best constant, the best constant for each group, or the best line.

With no loss named, it shows squared and absolute loss side by side.

examples:
  minrisk fit 72 90 61 85 92 75
  minrisk fit tips.csv -y tip -l pinball:0.9 -l cost:under=4,over=1
  minrisk fit tips.csv -y tip --by day -o by-day.csv
  minrisk fit tips.csv -y tip -x total_bill -x day --interval --save model.json
"""

import argparse
import os
from contextlib import suppress
from typing import Any

import minrisk
from minrisk._cli import tables
from minrisk._cli.inputs import Dataset, add_data_arguments
from minrisk._cli.options import (
    add_json_argument,
    add_loss_argument,
    add_model_arguments,
    add_scheduler_argument,
    add_tuning_arguments,
    check_tuning,
    chosen_losses,
    cluster,
    load_data,
)
from minrisk._cli.output import print_json
from minrisk._data.files import write_table
from minrisk._data.progress import progress
from minrisk._errors import InputError
from minrisk._models.choose import needs_every_row
from minrisk.losses._parse import MissingNumberError, as_loss


def configure(parser: argparse.ArgumentParser) -> None:
    add_data_arguments(parser)
    add_loss_argument(parser)
    add_model_arguments(parser)
    add_tuning_arguments(parser)
    add = parser.add_argument
    add("--interval", action="store_true", help="add confidence intervals")
    add("--level", type=float, metavar="P", help="the intervals' confidence level; 0.95 by default")
    add("--seed", type=int, default=0, help="for intervals that need a bootstrap")
    add("-o", "--output", metavar="FILE", help="write the table as CSV or Parquet")
    add("--save", metavar="FILE", help="save the model as JSON, for minrisk predict")
    add_scheduler_argument(parser)
    add_json_argument(parser)


def run(args: argparse.Namespace) -> None:
    _check(args)
    losses = chosen_losses(args)
    needs_memory, shared = _what_needs_memory(args, losses), args.scheduler is not None
    if needs_memory and shared:
        raise InputError(f"{needs_memory} needs all the data in one machine's memory. Leave out --scheduler.")
    with cluster(args):
        columns = {"by": args.by, "x": args.x, "categorical": args.categorical}
        data = load_data(args, losses, needs_memory=needs_memory, shared=shared, **columns)
        with progress("fitting"):
            fits, intervals = _fit(args, data, losses)
    if args.save:
        minrisk.save(fits[0] if len(fits) == 1 else fits, args.save)
    if args.output:
        write_table(args.output, tables.table(fits, intervals))
    if args.json:
        pairs = zip(fits, intervals, strict=True)
        print_json({"fits": [record for pair in pairs for record in tables.records(*pair)]})
        return
    most = 20 if args.output else 1000
    print(tables.text(fits, data.name, most))
    for interval in filter(None, intervals):
        print(f"\n{interval._report(data.name, most).text()}")


def _check(args: argparse.Namespace) -> None:
    if args.x and args.by:
        raise InputError(
            "-x and --by choose different models. For a line with a level for each group, use"
            f" -x {args.by[0]} --categorical {args.by[0]}; for a constant for each group, leave out -x."
        )
    check_tuning(args)
    if args.level is not None and not args.interval:
        raise InputError("--level applies to confidence intervals. Add --interval.")
    for target in filter(None, (args.output, args.save)):
        if any(
            os.path.exists(path) and os.path.realpath(path) == os.path.realpath(target) for path in args.data
        ):
            raise InputError(
                f"{target} holds the data, which writing there would destroy. Choose another name."
            )


def _what_needs_memory(args: argparse.Namespace, losses: list[str]) -> str | None:
    if args.interval:
        return "--interval"
    if args.by and args.scheduler is None:
        return "--by"
    for name in [] if args.x else losses:
        with suppress(MissingNumberError):  # Reported later, with a number that suits the data.
            if needs_every_row(loss := as_loss(name)):
                return f"the loss {loss}"
    return None


def _fit(args: argparse.Namespace, data: Dataset, losses: list[str]) -> tuple[list[Any], list[Any]]:
    """The fits, and for each its interval or None."""
    options: dict[str, Any] = {"loss": losses, "weights": data.weights, "nan_policy": "omit"}
    if args.x:
        options |= {"X": data.X, "intercept": not args.no_intercept, "link": args.link}
    if args.by:
        options |= {"by": data.by, "min_rows": args.min_rows}
    if args.interval:
        level = 0.95 if args.level is None else args.level
        intervals = minrisk.confidence_interval(data.y, level=level, seed=args.seed, **options)
        return [interval.fit for interval in intervals], intervals
    model: Any = minrisk.fit_linear if args.x else minrisk.fit_groups if args.by else minrisk.fit_constant
    return model(y=data.y, **options), [None] * len(losses)
