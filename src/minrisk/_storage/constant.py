"""The constant model in a model file."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from minrisk._models.constant import ConstantFit, own_value
from minrisk._storage.record import Record
from minrisk._storage.summary import read_summary, write_summary
from minrisk._storage.times import TimeType
from minrisk._storage.values import ValueType, objects, read_type, read_values, type_of
from minrisk.losses import Loss


def write_constant(fit: ConstantFit) -> dict[str, Any]:
    kind = type_of(answers_of(fit), "predictions")
    return kind.fields() | write_answer(fit, kind) | {"pooled": fit.pooled}


def read_constant(record: Record, loss: Loss) -> ConstantFit:
    return read_answer(record, loss, read_type(record), pooled=record.field("pooled", bool))


def answers_of(fit: ConstantFit) -> NDArray[Any]:
    """The value, then the two ends of each interval."""
    return objects([fit.value, *(end for interval in fit.minimizers for end in interval)])


def write_answer(fit: ConstantFit, kind: ValueType) -> dict[str, Any]:
    value, *ends = kind.write(answers_of(fit))
    return {"value": value, "low": ends[::2], "high": ends[1::2]} | write_summary(fit)


def read_answer(record: Record, loss: Loss, kind: ValueType, *, pooled: bool = False) -> ConstantFit:
    record.require(size := len(record.field("low", list)), "low", "have an entry")
    value = read_values(record, "value", kind, record.cells("value", None))
    low, high = (read_values(record, end, kind, record.cells(end, size)) for end in ("low", "high"))
    check_answers(record, value, low, high, np.zeros(1, dtype=np.intp))
    clock = kind.clock if isinstance(kind, TimeType) else None
    return ConstantFit(
        value=own_value(value[0], clock),
        minimizers=tuple((own_value(a, clock), own_value(b, clock)) for a, b in zip(low, high, strict=True)),
        pooled=pooled,
        loss=loss,
        **read_summary(record),
    )


def check_answers(
    record: Record, values: NDArray[Any], low: NDArray[Any], high: NDArray[Any], first: NDArray[Any]
) -> None:
    """Each value must lie in its first interval, which is at `first`. Labels have no order, only points."""
    if values.dtype.kind in "fmM":
        record.require(~(low > high), "high", "be no less than low")
        inside = np.isfinite(values) & ~(values < low[first]) & ~(values > high[first])
    else:
        record.require(low == high, "high", "equal low, as these are labels")
        inside = values == low[first]
    record.require(inside, "value", "lie in the first interval from low to high")
