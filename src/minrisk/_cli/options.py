"""The options that several commands share."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from minrisk._cli.inputs import Dataset, load
from minrisk._data.files import ReadOptions, read_columns, typed_table
from minrisk._display import printable
from minrisk._errors import InputError
from minrisk._models.fit import takes_labels


def add_loss_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-l",
        "--loss",
        action="append",
        default=[],
        help="a name such as absolute or pinball:0.9 (see minrisk losses), or a formula in y and h; repeats",
    )


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    def repeated(*flags: str, help: str) -> None:
        parser.add_argument(*flags, action="append", default=[], metavar="COLUMN", help=f"{help}; repeats")

    repeated("--by", help="fit a constant for each group of this column")
    repeated("-x", help="fit a linear model with this predictor")
    repeated("--categorical", help="an -x column whose numbers are categories")


def add_tuning_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--min-rows", type=int, default=1, metavar="N", help="groups with fewer take the overall constant")
    add("--no-intercept", action="store_true", help="fit the line through the origin")
    add("--link", choices=["identity", "log", "logit"], help="the line's link, if not the loss's usual one")


def check_tuning(args: argparse.Namespace) -> None:
    if args.min_rows != 1 and not args.by:
        raise InputError("--min-rows applies to groups. Add --by COLUMN.")
    if (args.no_intercept or args.link) and not args.x:
        raise InputError("--no-intercept and --link apply to a linear model. Add -x COLUMN.")


def add_json_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print strict JSON, with every digit")


def add_scheduler_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scheduler", metavar="ADDRESS", help="work on this Dask cluster: tcp://HOST:8786")


def cluster(args: argparse.Namespace) -> AbstractContextManager[None]:
    """A connection to the cluster that --scheduler names, if it names one."""
    if args.scheduler is None:
        return nullcontext()
    from minrisk._data.parts.cluster import connected

    return connected(args.scheduler)


def chosen_losses(args: argparse.Namespace, default: Sequence[str] = ("squared", "absolute")) -> list[str]:
    return list(args.loss or default)


def load_data(args: argparse.Namespace, losses: Sequence[Any], **how: Any) -> Dataset:
    """Read the data, once the losses are known to be spelt right, and pass on the reader's notes."""
    dataset = args.dataset = load(args, labels=takes_labels(losses), **how)
    for note in dataset.notes:
        print(f"note: {printable(note)}", file=sys.stderr)
    return dataset


def read_guesses(args: argparse.Namespace, data: Dataset) -> Any:
    """The values of --at, if any, which are of y's kind and spelled as y is."""
    if not args.at:
        return None
    if getattr(data.y, "labels", None) is not None:
        return np.array(args.at, dtype=object)
    options = ReadOptions(decimal=args.decimal, date_order=args.date_order, durations=args.durations)
    tables = [typed_table([word], options, source="--at") for word in args.at]
    (guesses,), counts = read_columns(tables, [(tables[0].names[0], "measure")], options)
    if not all(counts):
        raise InputError("--at is empty. Give it a guess, such as --at 80.")
    return guesses
