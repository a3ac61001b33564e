"""A fit's loss in a model file: a name, a formula, or only what a function was called."""

from dataclasses import dataclass
from typing import NoReturn

from minrisk._errors import InputError
from minrisk._storage.record import DamageError, Record
from minrisk._types import Floats
from minrisk.losses import Formula, Function, Loss, as_loss


@dataclass(frozen=True)
class AbsentFunction(Loss):
    """Stands for a function whose code was not saved. Predictions do not need it."""

    label: str

    name, best = Function.name, Function.best

    def __str__(self) -> str:
        return self.label

    def value(self, y: Floats, h: Floats) -> NoReturn:
        raise InputError(f"the loss function {self} was saved by name only; pass the function itself")

    def slopes(self, y: Floats, h: Floats) -> NoReturn:
        self.value(y, h)


def write_loss(loss: Loss) -> dict[str, str]:
    if isinstance(loss, Formula):
        return {"formula": loss.text}
    is_named = type(loss).__module__.startswith("minrisk.losses.") and not isinstance(loss, Function)
    return {"name" if is_named else "function": str(loss)}


def read_loss(fit: Record) -> Loss:
    record = fit.record("loss")
    fit.require(
        sum(kind in record for kind in ("name", "formula", "function")) == 1,
        "loss",
        "have one of name, formula and function",
    )
    if "function" in record:
        return AbsentFunction(record.field("function", str))
    try:
        if "formula" in record:
            return Formula(record.field("formula", str))
        record.require(len(name := record.field("name", str)) <= 1000, "name", "be short")
        return as_loss(name)
    except InputError as error:
        raise DamageError(f"its loss is unusable ({error})") from None
