"""Choose a model, choose a loss, get the minimiser of the average loss."""

from minrisk._errors import InputError, NoMinimumError

__version__ = "0.1.0"

__all__ = ["InputError", "NoMinimumError"]
