"""Pictures of losses, risks and fits, in Matplotlib.

Each function draws on the axes `ax`, or on a new figure, and returns the axes. Given axes, it touches no
global state. `weights` and `nan_policy` are as in `fit_constant`; `name` is what y is called, by default the
column's own name; `at` marks a guess; `answer=False` hides the minimiser, for a quiz.
"""

from minrisk.plot._constants import histogram, outlier
from minrisk.plot._curves import risk_curve, row_losses, slope
from minrisk.plot._groups import groups
from minrisk.plot._lines import fitted_lines, residuals
from minrisk.plot._losses import loss_shapes
from minrisk.plot._quantiles import quantile_path
from minrisk.plot._surface import loss_contours, loss_surface

__all__ = [
    "fitted_lines",
    "groups",
    "histogram",
    "loss_contours",
    "loss_shapes",
    "loss_surface",
    "outlier",
    "quantile_path",
    "residuals",
    "risk_curve",
    "row_losses",
    "slope",
]
