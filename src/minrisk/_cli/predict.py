"""Add a saved model's predictions to a table, row for row.

examples:
  minrisk fit tips.csv -y tip --by day -l absolute --save model.json
  minrisk predict model.json new.csv
  minrisk predict model.json new.csv --unseen overall -o predicted.csv
"""

import argparse
import datetime
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minrisk._cli.inputs import add_reading_arguments, read_options
from minrisk._data.categories import Categories
from minrisk._data.files import ReadOptions, Table, open_table, read_columns
from minrisk._data.files.cells import quoted
from minrisk._data.files.extending import Extension, distinct_names
from minrisk._data.files.matching import match_keys
from minrisk._data.keys import python_keys
from minrisk._data.times import as_times
from minrisk._display import count, printable, show
from minrisk._errors import InputError, RowError
from minrisk._models.fit import Fit
from minrisk._models.group_fit import GroupFit
from minrisk._models.linear import LinearFit
from minrisk._storage import load


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a file from minrisk fit --save, or from minrisk.save")
    add("data", nargs="*", metavar="FILE", help="the new rows; - or nothing is standard input")
    add_reading_arguments(parser)
    add(
        "-x",
        "--by",
        dest="columns",
        action="append",
        default=[],
        metavar="COLUMN",
        help="the model's columns in its own order, if the file has other names for them; repeats",
    )
    add("--unseen", choices=["raise", "overall"], help="overall gives a new group the overall constant")
    add("-o", "--output", metavar="FILE", help="write CSV, TSV or Parquet, rather than print")


def run(args: argparse.Namespace) -> None:
    loaded = load(args.model)
    fits = loaded if isinstance(loaded, list) else [loaded]
    if len(args.data) > 1 or not (args.data or (sys.stdin and not sys.stdin.isatty())):
        raise InputError("name one file of new rows after the model, or pipe one in.")
    options = read_options(args)
    wanted = args.columns or [name for fit in fits for name in _inputs(fit)]
    table = open_table((args.data or ["-"])[0], wanted, options)
    extension = Extension(table)
    rows = _NewRows(extension, options, args.columns, args.unseen == "overall")
    labels = ["prediction" if len(fits) == 1 else f"prediction_{fit.loss}" for fit in fits]
    added = {}
    for name, fit in zip(distinct_names(labels, table.names), fits, strict=True):
        column = rows.predict(fit)
        added[name] = Categories(np.where(extension.footnotes, -1, column.codes), column.labels)
        if blank := int(np.count_nonzero(added[name].codes < 0)):
            table.notes.append(f"Left the prediction blank in {count(blank, 'row')} with a blank input.")
    extension.write(added, args.output, options.decimal)
    for note in dict.fromkeys(table.notes):
        print(f"note: {printable(note)}", file=sys.stderr)


def _inputs(fit: Fit) -> Sequence[str]:
    if isinstance(fit, LinearFit):
        return [term.name for term in fit.coding.terms]
    return fit.names if isinstance(fit, GroupFit) else ()


def _is_unnamed(fit: Fit) -> bool:
    """Whether the fit made up its columns' names, as it does for lists and arrays."""
    if isinstance(fit, LinearFit):
        return not fit.coding.named
    return all(re.fullmatch(r"group(_\d+)?", name) for name in _inputs(fit))


@dataclass
class _NewRows:
    extension: Extension
    options: ReadOptions
    given: Sequence[str]  # The names that the user gave for the model's columns.
    takes_overall: bool

    @property
    def table(self) -> Table:
        return self.extension.table

    def predict(self, fit: Any) -> Categories:
        """Each row's prediction; missing where the row lacks an input."""
        columns = self._columns(fit)
        if isinstance(fit, LinearFit):
            values = self._linear(fit, columns)
            return Categories(np.where(np.isnan(values), -1, np.arange(len(values))), values)
        if isinstance(fit, GroupFit):
            return self._groups(fit, columns)
        return Categories(np.zeros(len(self.extension.positions), dtype=np.intp), _writable(fit.predict(1)))

    def _columns(self, fit: Fit) -> dict[str, int]:
        """The table's column for each of the model's."""
        names, table = _inputs(fit), self.table
        if self.given and len(self.given) != len(names):
            raise InputError(
                f"the model takes {count(len(names), 'column')} ({', '.join(names):.200}), but -x and --by"
                f" name {len(self.given)}. Name them all, in that order."
            )
        try:
            return dict(zip(names, map(table.find, self.given or names), strict=True))
        except InputError as error:
            if self.given:
                raise
            if len(names) == len(table.names) and (_is_unnamed(fit) or not table.has_header):
                table.notes.append(f"Took the columns of {table.source} in order as {', '.join(names):.200}.")
                return {name: column for column, name in enumerate(names)}
            raise InputError(
                f"{error} The model takes {', '.join(names):.200}; to use columns of other names, give each"
                f" in that order with {'-x' if isinstance(fit, LinearFit) else '--by'}."
            ) from None

    def _keys(self, column: int, known: Sequence[Any]) -> Categories:
        keys = match_keys(self.table, column, known, self.options)
        return Categories(np.append(keys.codes, -1)[self.extension.positions], keys.labels)

    def _linear(self, fit: LinearFit, columns: dict[str, int]) -> NDArray[Any]:
        terms = fit.coding.terms
        X: dict[str, Any] = {t.name: self._keys(columns[t.name], t.levels) for t in terms if t.levels}
        if numeric := [term.name for term in terms if not term.levels]:
            wanted: Any = [(_name_of(self.table, columns[name]), "measure") for name in numeric]
            for name, values in zip(
                numeric, read_columns([self.table], wanted, self.options)[0], strict=True
            ):
                assert isinstance(values, np.ndarray)
                X[name] = np.append(values, np.full(1, None, values.dtype))[self.extension.positions]
        try:
            return fit.predict({name: X[name] for name in columns})
        except RowError as error:
            raise InputError(
                f"{self._place(columns[error.argument], error.position)} {error.problem}"
            ) from None

    def _groups(self, fit: GroupFit, columns: dict[str, int]) -> Categories:
        by = {
            name: self._keys(column, python_keys([Categories(np.arange(len(key.labels)), key.labels)]))
            for (name, column), key in zip(columns.items(), fit.table.keys, strict=True)
        }
        places = fit._locate(by)
        # A blank key has a prediction only if the model has a group for it.
        blank = (places < 0) & np.any([keys.codes < 0 for keys in by.values()], axis=0)
        if (unseen := np.flatnonzero((places < 0) & ~blank)).size:
            row, rows = int(unseen[0]), count(len(unseen), "row")
            if not self.takes_overall:
                shown = " and ".join(quoted(show(keys.labels[keys.codes[row]])) for keys in by.values())
                raise InputError(
                    f"{self._place(next(iter(columns.values())), row)}"
                    f" {'is' if len(by) == 1 else 'starts the key'} {shown}, which the model has not seen"
                    f" ({rows} in all). Add --unseen overall to give such rows the overall constant."
                )
            self.table.notes.append(
                f"Gave the overall constant to {rows} with a key that is new to the model."
            )
        _, examples, codes = np.unique(places, return_index=True, return_inverse=True)
        one_of_each = {name: Categories(keys.codes[examples], keys.labels) for name, keys in by.items()}
        return Categories(np.where(blank, -1, codes), _writable(fit.predict(one_of_each, unseen="overall")))

    def _place(self, column: int, row: int) -> str:
        return self.table.place(column, int(self.extension.positions[row]))


def _name_of(table: Table, column: int) -> str:
    name = table.names[column]
    return name if table.names.count(name) == 1 else f"column{column + 1}"


def _writable(values: NDArray[Any]) -> NDArray[Any]:
    """Python's dates and durations as NumPy's, so that all are written alike. A time zone needs an object."""
    first = values[0] if values.dtype == object and len(values) else None
    if not isinstance(first, datetime.date | datetime.timedelta) or getattr(first, "tzinfo", None):
        return values
    ticks, clock = as_times(values, "prediction")
    return ticks.view(clock.dtype)
