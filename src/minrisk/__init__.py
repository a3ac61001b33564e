"""Choose a model, choose a loss, get the minimiser of the average loss."""

from minrisk import losses
from minrisk._errors import InputError, NoMinimumError, SolverError
from minrisk._models.constant import ConstantFit, fit_constant
from minrisk._models.risk import mean_loss, risk, risk_slope
from minrisk._threads import set_threads

__version__ = "0.1.0"

__all__ = [
    "ConstantFit",
    "InputError",
    "NoMinimumError",
    "SolverError",
    "fit_constant",
    "losses",
    "mean_loss",
    "risk",
    "risk_slope",
    "set_threads",
]
