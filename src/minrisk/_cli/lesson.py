"""The options that derivations and pictures share."""

import argparse
from typing import Any

from minrisk._cli.inputs import Dataset
from minrisk._cli.options import read_guesses


def add_lesson_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--at",
        action="append",
        metavar="H",
        help="a guess; repeats; for a line, the intercept then the slope",
    )
    add("--symbol", default="h", metavar="NAME", help="what to call the prediction, such as theta")


def chosen_guesses(args: argparse.Namespace, data: Dataset) -> Any:
    return read_guesses(args.at, data) if args.at else None
