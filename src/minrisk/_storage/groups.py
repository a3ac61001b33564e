"""The per-group model in a model file: a list for each field, with a cell for each group."""

from typing import Any

import numpy as np

from minrisk._data.categories import Categories
from minrisk._errors import InputError
from minrisk._models.group_fit import GroupFit, GroupTable
from minrisk._solvers.solution import GUARANTEES
from minrisk._storage.constant import answers_of, check_answers, read_answer, write_answer
from minrisk._storage.record import Record, write_numbers
from minrisk._storage.summary import FRAMES, read_summary, write_summary
from minrisk._storage.times import TimeType
from minrisk._storage.values import ValueType, objects, read_type, read_values, type_of
from minrisk.losses import Loss

MOST_KEY_COLUMNS = 1000


def write_groups(fit: GroupFit) -> dict[str, Any]:
    table, kind = fit.table, _type_of_answers(fit)
    if len(fit.names) > MOST_KEY_COLUMNS:
        raise InputError(f"a saved fit has at most {MOST_KEY_COLUMNS:,} key columns, not {len(fit.names):,}")
    overall = write_answer(fit.overall, kind)
    values, counts = objects(kind.write(table.values)), np.diff(table.first)
    values[table.pooled] = overall["value"]
    low, high = map(kind.write, table.ends[np.flatnonzero(np.repeat(~table.pooled, counts))].T)
    are_points = values[~table.pooled].tolist() == low == high  # As means are; this halves the file.
    groups = {
        "intervals": np.where(table.pooled, 0, counts).tolist(),
        "risk": write_numbers(table.risk),
        "guarantee": objects(GUARANTEES)[table.guarantee].tolist(),
        "gap": write_numbers(table.gap),
        "n": table.n.tolist(),
        "n_missing": table.n_missing.tolist(),
    }
    return {
        **kind.fields(),
        **write_summary(fit),
        "min_rows": fit.min_rows,
        "frame": fit.frame_kind,
        "overall": overall,
        "keys": [_write_key(name, key) for name, key in zip(fit.names, table.keys, strict=True)],
        "groups": {
            "value": values.tolist(),
            "low": None if are_points else low,
            "high": None if are_points else high,
        }
        | {name: cells[0] if len(set(cells)) == 1 else cells for name, cells in groups.items()},
    }


def read_groups(record: Record, loss: Loss) -> GroupFit:
    kind, groups, min_rows = read_type(record), record.record("groups"), record.count("min_rows", least=1)
    groups.require(size := len(groups.field("value", list)), "value", "have an entry")
    names, keys = _read_keys(record, size)
    overall = read_answer(record.record("overall"), loss, kind)

    n, counts = groups.counts("n", size), groups.counts("intervals", size)
    pooled = n < min_rows
    groups.require(pooled == (counts == 0), "intervals", "be 0 just where n is under min_rows")
    values = read_values(groups, "value", kind, groups["value"])
    groups.require(values[pooled] == _overall_value(record, kind), "value", "be the overall one if pooled")
    if groups["low"] is None and groups["high"] is None:
        groups.require(counts <= 1, "intervals", "be at most 1, as low and high are null")
        low = high = values[~pooled]
    else:
        low, high = (read_values(groups, end, kind, groups.field(end, list)) for end in ("low", "high"))
        groups.require(sum(counts.tolist()) == len(low) == len(high), "intervals", "count the lows and highs")
    first = np.append(0, np.cumsum(counts))
    check_answers(groups, values[~pooled], low, high, first[:-1][~pooled])
    # A last, spare interval gives a pooled group's `first` something to point at.
    ends = np.column_stack([np.append(low, values[:1]), np.append(high, values[:1])])

    clock = kind.clock if isinstance(kind, TimeType) else None
    if clock is not None and loss.takes_labels:
        values, ends = (objects(map(clock.value, each.flat)).reshape(each.shape) for each in (values, ends))
        clock = None
    strengths = map(GUARANTEES.index, groups.choices("guarantee", GUARANTEES, size))
    return GroupFit(
        names=names,
        overall=overall,
        min_rows=min_rows,
        table=GroupTable(
            keys=keys,
            values=values,
            ends=ends,
            first=first,
            risk=groups.numbers("risk", size),
            guarantee=np.fromiter(strengths, dtype=np.int8),
            gap=groups.numbers("gap", size),
            n=n,
            n_missing=groups.counts("n_missing", size),
            pooled=pooled,
        ),
        clock=clock,
        frame_kind=record.choice("frame", FRAMES),
        loss=loss,
        **read_summary(record),
    )


def _type_of_answers(fit: GroupFit) -> ValueType:
    if fit.clock is not None:
        return TimeType.of_clock(fit.clock, "predictions")
    ends = fit.table.ends.ravel()
    return type_of(np.append(ends, answers_of(fit.overall)) if ends.dtype == object else ends, "predictions")


def _overall_value(record: Record, kind: ValueType) -> Any:
    return kind.read(record.record("overall").cells("value", None))


def _write_key(name: str, key: Categories) -> dict[str, Any]:
    kind = type_of(key.labels, f"the keys of {name!r}")
    cells = objects([*kind.write(key.labels), None])[key.codes]
    return {"name": name, **kind.fields(), "values": cells.tolist()}


def _read_keys(record: Record, size: int) -> tuple[tuple[str, ...], tuple[Categories, ...]]:
    columns = record.records("keys", most=MOST_KEY_COLUMNS)
    names = tuple(column.field("name", str) for column in columns)
    record.require(len(set(names)) == len(names), "keys", "have distinct names")
    keys = tuple(_read_key(column, size) for column in columns)
    codes = np.array([key.codes for key in keys])
    record.require(np.diff(codes[:, np.lexsort(codes)]).any(axis=0), "keys", "differ from group to group")
    return names, keys


def _read_key(record: Record, size: int) -> Categories:
    kind, cells = read_type(record), record.field("values", list)
    record.require(len(cells) == size, "values", f"have {size:,} entries, one for each group")
    if kind.name == "integer" and None not in cells:
        labels, places = np.unique(read_values(record, "values", kind, cells), return_inverse=True)
        return Categories(places, labels)
    # By their text, as numbers can be chosen so that their hashes collide and a dict of them crawls.
    texts = list(map(repr, cells))
    distinct = dict(zip(texts, cells, strict=True))
    distinct.pop("None", None)
    codes = dict(zip(["None", *distinct], range(-1, len(distinct)), strict=True))
    labels = read_values(record, "values", kind, list(distinct.values()))
    return Categories(np.fromiter(map(codes.__getitem__, texts), dtype=np.intp), kind.as_labels(labels))
