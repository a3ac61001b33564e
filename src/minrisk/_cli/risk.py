"""Show the average loss of guesses of your own, and which way is downhill.

examples:
  minrisk risk 72 90 61 85 92 --at 80
  minrisk risk tips.csv -y tip -l absolute --at 2.5 --at 3
"""

import argparse
from typing import Any

from minrisk._cli.inputs import Dataset, add_data_arguments
from minrisk._cli.options import (
    add_json_argument,
    add_loss_argument,
    add_scheduler_argument,
    chosen_losses,
    cluster,
    load_data,
    read_guesses,
)
from minrisk._cli.output import print_json
from minrisk._data.progress import progress
from minrisk._display import Report, rows_used
from minrisk._models.risk import Guesses


def configure(parser: argparse.ArgumentParser) -> None:
    add_data_arguments(parser)
    add_loss_argument(parser)
    parser.add_argument("--at", action="append", required=True, metavar="H", help="a guess; repeats")
    add_scheduler_argument(parser)
    add_json_argument(parser)


def run(args: argparse.Namespace) -> None:
    losses = chosen_losses(args)
    with cluster(args):
        data = load_data(args, losses, needs_memory=None, shared=args.scheduler is not None)
        at = read_guesses(args, data)
        with progress("measuring"):
            results = [result for loss in losses for result in _results(data, loss, at)]
    if args.json:
        print_json({"risks": results})
        return
    report = Report(
        f"Risk of predicting h for {data.name}, {rows_used(results[-1]['n'], results[-1]['n_missing'])}",
        ["loss", "h", "risk", "slope left", "slope right", ""],
        [[*list(result.values())[:5], _advice(result["left"], result["right"])] for result in results],
        "<>>>><",
    )
    print(report.text())


def _results(data: Dataset, loss: str, at: Any) -> list[dict[str, Any]]:
    guesses = Guesses.of(data.y, loss, at, data.weights, "omit")
    risks = guesses.risk()
    slopes = zip(*guesses.slopes(), strict=True) if guesses.ordered else [(None, None)] * len(at)
    counts = {"n": guesses.rows.n, "n_missing": guesses.rows.n_missing}
    return [
        {"loss": guesses.loss, "at": h, "risk": risk, "left": left, "right": right} | counts
        for h, risk, (left, right) in zip(at, risks, slopes, strict=True)
    ]


def _advice(left: float | None, right: float | None) -> str:
    if left is None or right is None:
        return ""
    if left > 0 > right:
        return "either way is downhill"
    return (
        "a higher h is better" if right < 0 else "a lower h is better" if left > 0 else "no way is downhill"
    )
