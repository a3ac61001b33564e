"""What a mistake costs. Throughout, r = y - h is the error of predicting h when the truth is y."""

from minrisk.losses._base import Loss
from minrisk.losses._parse import as_loss
from minrisk.losses._piecewise import *  # noqa: F403
from minrisk.losses._piecewise import __all__ as _piecewise_names

__all__ = ["Loss", "as_loss"]
__all__ += _piecewise_names
