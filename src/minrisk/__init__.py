"""Choose a model, choose a loss, get the minimiser of the average loss."""

import importlib
from typing import TYPE_CHECKING, Any

from minrisk import losses
from minrisk._errors import InputError, NoMinimumError, SolverError
from minrisk._models.constant import ConstantFit, fit_constant
from minrisk._models.risk import mean_loss, risk, risk_slope
from minrisk._threads import set_threads

if TYPE_CHECKING:
    from minrisk._data.scan import scan
    from minrisk._evaluate.compare import Comparison, compare
    from minrisk._evaluate.interval import ConfidenceInterval, confidence_interval
    from minrisk._explain import Explanation, explain
    from minrisk._models.group_fit import GroupFit
    from minrisk._models.groups import fit_groups
    from minrisk._models.linear import LinearFit, fit_linear
    from minrisk._storage import load, save

__version__ = "0.1.0"

__all__ = [
    "Comparison",
    "ConfidenceInterval",
    "ConstantFit",
    "Explanation",
    "GroupFit",
    "InputError",
    "LinearFit",
    "NoMinimumError",
    "SolverError",
    "compare",
    "confidence_interval",
    "explain",
    "fit_constant",
    "fit_groups",
    "fit_linear",
    "load",
    "losses",
    "mean_loss",
    "risk",
    "risk_slope",
    "save",
    "scan",
    "set_threads",
]

# These load when they are first used, so that the main job starts quickly.
_HOMES = {
    "_data.scan": ("scan",),
    "_evaluate.compare": ("Comparison", "compare"),
    "_evaluate.interval": ("ConfidenceInterval", "confidence_interval"),
    "_explain": ("Explanation", "explain"),
    "_models.group_fit": ("GroupFit",),
    "_models.groups": ("fit_groups",),
    "_models.linear": ("LinearFit", "fit_linear"),
    "_storage": ("load", "save"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in ("plot", "sklearn"):
            return importlib.import_module(f"{__name__}.{name}")
        for home, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"{__name__}.{home}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
