"""A fit's fields in a model file: those that all models share, then its own."""

from typing import Any

from minrisk._errors import InputError
from minrisk._models.constant import ConstantFit
from minrisk._models.fit import Fit
from minrisk._models.group_fit import GroupFit
from minrisk._models.linear import LinearFit
from minrisk._storage.constant import read_constant, write_constant
from minrisk._storage.groups import read_groups, write_groups
from minrisk._storage.linear import read_linear, write_linear
from minrisk._storage.loss import read_loss, write_loss
from minrisk._storage.record import Record

_MODELS: dict[str, tuple[type[Fit], Any, Any]] = {
    "constant": (ConstantFit, write_constant, read_constant),
    "groups": (GroupFit, write_groups, read_groups),
    "linear": (LinearFit, write_linear, read_linear),
}


def write_fit(fit: object) -> dict[str, Any]:
    for model, (kind, write, _) in _MODELS.items():
        if isinstance(fit, kind):
            return {"model": model, "loss": write_loss(fit.loss), **write(fit)}
    raise InputError(
        f"save takes a fit, as from fit_constant, and then a path, but got {type(fit).__name__} first"
    )


def read_fit(record: Record) -> Fit:
    *_, read = _MODELS[record.choice("model", _MODELS)]
    fit: Fit = read(record, read_loss(record))
    return fit
