"""List the built-in losses."""

import argparse

from minrisk._cli.options import add_json_argument
from minrisk._cli.output import print_json
from minrisk._display import Report
from minrisk.losses._base import CATALOGUE


def configure(parser: argparse.ArgumentParser) -> None:
    add_json_argument(parser)


def run(args: argparse.Namespace) -> None:
    kinds = sorted(CATALOGUE, key=lambda kind: not hasattr(kind, "describe"))  # The piecewise family first.
    if args.json:
        fields = ("name", "usage", "aliases", "formula", "best")
        print_json({"losses": [{field: getattr(kind, field) for field in fields} for kind in kinds]})
        return
    report = Report(
        "Losses, where r = y - h is the error of predicting h",
        ["loss", "also", "L(y, h)", "best constant"],
        [[kind.usage, ", ".join(kind.aliases), kind.formula, kind.best] for kind in kinds],
        "<<<<",
        ['Numbers may be fractions: -l pinball:2/3. A formula in y and h is a loss too: -l "(y-h)^2 / y".'],
    )
    print(report.text())
