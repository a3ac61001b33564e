"""Test whether a model beats a constant on rows that it has not seen.

With no loss named, it compares under squared and absolute loss.

examples:
  minrisk compare tips.csv -y tip --by day -x total_bill
  minrisk compare sales.csv -y sold -l pinball:0.9 -p forecast --order date
"""

import argparse

import minrisk
from minrisk._cli.inputs import add_data_arguments
from minrisk._cli.options import (
    add_json_argument,
    add_loss_argument,
    add_model_arguments,
    add_tuning_arguments,
    check_tuning,
    chosen_losses,
    load_data,
)
from minrisk._cli.output import print_json
from minrisk._models.fit import takes_labels

_SUMMARY = ("n", "n_held_out", "n_missing", "folds", "seed")


def configure(parser: argparse.ArgumentParser) -> None:
    add_data_arguments(parser)
    add_loss_argument(parser)
    add_model_arguments(parser)
    add_tuning_arguments(parser)
    add = parser.add_argument
    add("-p", "--predictions", action="append", default=[], metavar="COLUMN", help="your own; repeats")
    add("--folds", type=int, default=5, metavar="N", help="the number of folds (default 5)")
    add("--order", metavar="COLUMN", help="each row's time; a fold is then predicted from earlier rows only")
    add("--seed", type=int, default=0, metavar="N", help="draws the folds, if there is no --order")
    add_json_argument(parser)


def run(args: argparse.Namespace) -> None:
    check_tuning(args)
    losses = chosen_losses(args)
    own, order = list(dict.fromkeys(args.predictions)), [] if args.order is None else [args.order]
    # Predictions of labels may be text or numbers, as predictors may.
    labels, numbers = (own, []) if takes_labels(losses) else ([], own)
    data = load_data(
        args, losses, by=args.by, x=args.x + labels, categorical=args.categorical, numbers=order + numbers
    )
    result = minrisk.compare(
        data.y,
        losses,
        X=dict(list(data.X.items())[: len(set(args.x))]) or None,
        by=data.by or None,
        predictions=dict(list((data.X if labels else data.numbers).items())[-len(own) :]) if own else None,
        folds=args.folds,
        order=next(iter(data.numbers.values())) if order else None,
        seed=args.seed,
        intercept=not args.no_intercept,
        link=args.link,
        min_rows=args.min_rows,
        weights=data.weights,
        nan_policy="omit",
    )
    if args.json:
        tables = {name: [line._asdict() for line in getattr(result, name)] for name in ("scores", "costs")}
        print_json(tables | {name: getattr(result, name) for name in _SUMMARY})
    else:
        print(result._text(data.name))
