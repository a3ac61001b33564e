"""What a mistake costs. Throughout, r = y - h is the error of predicting h when the truth is y."""

# isort: off
# The order of these imports is the order of the catalogue.
from minrisk.losses import _piecewise
from minrisk.losses._piecewise import *  # noqa: F403  (It lists its own, so a new one touches no other file.)
from minrisk.losses._power import MaxError, Power, ZeroOne
from minrisk.losses._deviance import Gamma, LogLoss, Poisson
from minrisk.losses._bounded import Capped, Tukey, Welsch
from minrisk.losses._custom import Formula, Function
from minrisk.losses._base import Loss
from minrisk.losses._parse import as_loss

__all__ = [
    "Capped",
    "Formula",
    "Function",
    "Gamma",
    "LogLoss",
    "Loss",
    "MaxError",
    "Poisson",
    "Power",
    "Tukey",
    "Welsch",
    "ZeroOne",
    "as_loss",
]
__all__ += _piecewise.__all__
