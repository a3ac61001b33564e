"""The models in a comparison. Each learns from some rows and predicts others."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from minrisk._evaluate.cases import Cases
from minrisk._evaluate.folds import Folds
from minrisk._models.constant import fit_constant
from minrisk._models.groups import fit_groups
from minrisk._models.linear import fit_linear
from minrisk._types import Flags, Floats, Integers
from minrisk.losses import Loss


class Predicted(NamedTuple):
    values: Floats
    unseen: Flags | bool = False  # Rows with a key or category that the training rows lacked.


class Trained(NamedTuple):
    risk: float
    predict: Callable[[Flags], Predicted]


Model: TypeAlias = Callable[[Loss, Flags], Trained]


@dataclass(frozen=True)
class Constant:
    cases: Cases

    def __call__(self, loss: Loss, training: Flags) -> Trained:
        y, weights, _ = self.cases.rows.select(training)
        fit = fit_constant(y, loss, weights=weights)
        return Trained(fit.risk, lambda rows: Predicted(fit.predict(int(rows.sum()))))


@dataclass(frozen=True)
class Groups:
    cases: Cases
    places: Integers  # Each case's group.
    min_rows: int

    def __call__(self, loss: Loss, training: Flags) -> Trained:
        y, weights, _ = self.cases.rows.select(training)
        fit = fit_groups(y, self.places[training], loss, min_rows=self.min_rows, weights=weights)

        def predict(rows: Flags) -> Predicted:
            keys = self.places[rows]
            return Predicted(fit.predict(keys, unseen="overall"), ~np.isin(keys, self.places[training]))

        return Trained(fit.risk, predict)


@dataclass(frozen=True)
class Linear:
    cases: Cases
    intercept: bool
    link: str | None

    def __call__(self, loss: Loss, training: Flags) -> Trained:
        y, weights, _ = self.cases.rows.select(training)
        fit = fit_linear(
            self.cases.X(training), y, loss, intercept=self.intercept, link=self.link, weights=weights
        )

        def predict(rows: Flags) -> Predicted:
            design = fit.coding.apply(self.cases.X(rows), allow_unseen=True)
            return Predicted(fit.predict_coded(design[:]), design.unseen)

        return Trained(fit.risk, predict)


def cross_validate(model: Model, loss: Loss, folds: Folds) -> Predicted:
    """For each held-out row, the prediction of a fit that never saw it."""
    values, unseen = np.zeros(len(folds.of_row)), np.zeros(len(folds.of_row), dtype=bool)
    for fold in range(folds.size):
        training, held_out = folds.split(fold)
        values[held_out], unseen[held_out] = model(loss, training).predict(held_out)
    return Predicted(values[folds.scored], unseen[folds.scored])
