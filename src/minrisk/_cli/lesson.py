"""The options that derivations and pictures share."""

import argparse


def add_lesson_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--at",
        action="append",
        metavar="H",
        help="a guess; repeats; for a line, the intercept then the slope",
    )
    add("--symbol", default="h", metavar="NAME", help="what to call the prediction, such as theta")
