"""Find the best constant, the best constant for each group, or the best line.

With no loss named, it shows squared and absolute loss side by side.

examples:
  minrisk fit 72 90 61 85 92 75
  minrisk fit tips.csv -y tip -l pinball:0.9 -l cost:under=4,over=1
  minrisk fit tips.csv -y tip --by day -o by-day.csv
  minrisk fit tips.csv -y tip -x total_bill -x day
"""

import argparse
from collections.abc import Iterator
from typing import Any

import numpy as np

import minrisk
from minrisk._cli.inputs import Dataset, add_data_arguments
from minrisk._cli.options import (
    add_json_argument,
    add_loss_argument,
    add_model_arguments,
    chosen_losses,
    load_data,
)
from minrisk._cli.output import print_json
from minrisk._data.categories import Categories
from minrisk._data.files import write_table
from minrisk._errors import InputError
from minrisk._models import constant, linear
from minrisk._models.constant import ConstantFit
from minrisk._models.group_fit import GroupFit

_SHARED = ("loss", "risk", "guarantee", "gap", "n", "n_missing")


def configure(parser: argparse.ArgumentParser) -> None:
    add_data_arguments(parser)
    add_loss_argument(parser)
    add_model_arguments(parser)
    add = parser.add_argument
    add("--min-rows", type=int, metavar="N", help="groups with fewer rows take the overall constant")
    add("--no-intercept", action="store_true", help="fit the line through the origin")
    add("--link", choices=["identity", "log", "logit"], help="the line's link, if not the loss's usual one")
    add("-o", "--output", metavar="FILE", help="write the table as CSV or Parquet")
    add_json_argument(parser)


def run(args: argparse.Namespace) -> None:
    _check(args)
    losses = chosen_losses(args)
    data = load_data(args, losses, by=args.by, x=args.x, categorical=args.categorical)
    fits = _fit(args, data, losses)
    if args.output:
        write_table(args.output, _stacked([_table(fit) for fit in fits]))
    if args.json:
        print_json({"fits": [record for fit in fits for record in _records(fit)]})
    elif isinstance(fits[0], ConstantFit):
        print(constant.side_by_side(fits, data.name).text())
    elif isinstance(fits[0], GroupFit):
        print("\n\n".join(fit._report(data.name, most=20 if args.output else 1000).text() for fit in fits))
    else:
        print(linear.side_by_side(fits, data.name).text())


def _check(args: argparse.Namespace) -> None:
    if args.x and args.by:
        raise InputError(
            "-x and --by choose different models. For a line with a level for each group, use"
            f" -x {args.by[0]} --categorical {args.by[0]}; for a constant for each group, leave out -x."
        )
    if args.min_rows is not None and not args.by:
        raise InputError("--min-rows applies to groups. Add --by COLUMN.")
    if (args.no_intercept or args.link) and not args.x:
        raise InputError("--no-intercept and --link apply to a linear model. Add -x COLUMN.")


def _fit(args: argparse.Namespace, data: Dataset, losses: list[str]) -> list[Any]:
    shared: dict[str, Any] = {"weights": data.weights, "nan_policy": "omit"}
    if args.x:
        return minrisk.fit_linear(
            data.X, data.y, losses, intercept=not args.no_intercept, link=args.link, **shared
        )
    if args.by:
        min_rows = 1 if args.min_rows is None else args.min_rows
        return minrisk.fit_groups(data.y, data.by, losses, min_rows=min_rows, **shared)
    return minrisk.fit_constant(data.y, losses, **shared)


def _records(fit: Any) -> Iterator[dict[str, Any]]:
    if isinstance(fit, GroupFit):
        for key, group in fit.items():
            keys = dict(zip(fit.names, key if len(fit.names) > 1 else [key], strict=True))
            yield {"group": keys, **next(_records(group)), "pooled": group.pooled}
        return
    shared = {field: getattr(fit, field) for field in _SHARED}
    if isinstance(fit, ConstantFit):
        yield {"loss": fit.loss, "value": fit.value, "minimizers": fit.minimizers} | shared
    else:
        line = {"intercept": fit.intercept, "coef": dict(zip(fit.names, fit.coef, strict=True))}
        yield {"loss": fit.loss, **line, "names": fit.names, "link": fit.link, "unique": fit.unique} | shared


def _table(fit: Any) -> dict[str, Any]:
    if isinstance(fit, linear.LinearFit):
        terms, values = zip(*fit._terms(), strict=True)
        columns = {"term": np.array(terms, dtype=object), "coef": np.array(values)}
    else:
        columns = fit._columns()
    size = len(next(iter(columns.values())))
    return {
        "loss": Categories(np.zeros(size, dtype=np.intp), np.array([str(fit.loss)], dtype=object)),
        **columns,
    }


def _stacked(tables: list[dict[str, Any]]) -> dict[str, Any]:
    def stack(parts: list[Any]) -> Any:
        if not isinstance(parts[0], Categories):
            return np.concatenate(parts)
        starts = np.cumsum([0, *(len(part.labels) for part in parts)])
        codes = [
            np.where(part.codes < 0, -1, part.codes + start)
            for part, start in zip(parts, starts, strict=False)
        ]
        return Categories(np.concatenate(codes), np.concatenate([part.labels for part in parts]))

    return {name: stack([table[name] for table in tables]) for name in tables[0]}
