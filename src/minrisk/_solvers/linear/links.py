"""Links: the scale on which a prediction is linear."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from minrisk._types import Floats


class Link(NamedTuple):
    forward: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Floats]
    rate: Callable[[Floats], Floats]  # The slope of the inverse.


def _same(values: Floats) -> Floats:
    return values


def _logit(chance: Floats) -> Floats:
    return np.log(chance / (1 - chance))


def expit(score: Floats) -> Floats:
    chance: Floats = 1 / (1 + np.exp(-score))
    return chance


def _expit_rate(score: Floats) -> Floats:
    return expit(score) * expit(-score)


LINKS = {
    "identity": Link(_same, _same, np.ones_like),
    "log": Link(np.log, np.exp, np.exp),
    "logit": Link(_logit, expit, _expit_rate),
}
