"""The share of the constant's risk that a model removes, and whether that could be chance."""

import math
from typing import NamedTuple

import numpy as np

from minrisk._data.source import Block
from minrisk._evaluate.bounds import critical_value
from minrisk._evaluate.folds import stretches
from minrisk._models.risk import mean_loss
from minrisk._types import Floats
from minrisk.losses import Loss

_LEVEL = 0.95  # Of the verdict.
_ROUNDING = 1e-9  # A skill this small is two routes to the same predictions.


class Skill(NamedTuple):
    held_out_risk: float
    skill: float = math.nan
    skill_standard_error: float = math.nan
    note: str = ""  # A verdict, or the reason why there is none.


def skill_of(loss: Loss, rows: Block, order: Floats | None, predictions: Floats, constant: Floats) -> Skill:
    """`predictions` against those of the `constant`, on the same held-out rows."""
    risk, baseline = (risk_of(loss, rows, h) for h in (predictions, constant))
    if math.isnan(risk):
        return Skill(risk, note="the loss is undefined at some held-out predictions")
    if not 0 < baseline < math.inf:
        return Skill(risk, note=f"no skill can be measured: the constant's held-out risk is {baseline:g}")
    if predictions is constant:
        return Skill(risk, 0.0, 0.0)
    skill = 1 - risk / baseline
    if math.isinf(risk):
        return Skill(risk, skill, note="a held-out row has infinite loss")
    if not loss.averaged:
        return Skill(risk, skill, note="no standard error: the largest error rests on one row")
    # Each row's first-order effect on the ratio of the risks. Pairing cancels what the models share.
    own, constants = (loss(rows.y, h) / baseline for h in (predictions, constant))
    error, _ = _error_of_mean(own - (1 - skill) * constants, rows.weights, order)
    # The verdict tests the plain difference, which is that effect if there is no skill.
    noise, freedom = _error_of_mean(own - constants + skill, rows.weights, order)
    if not abs(skill) > _ROUNDING + critical_value(_LEVEL, freedom) * noise:
        return Skill(risk, skill, error, "no clear difference")
    return Skill(risk, skill, error, "beats the constant" if skill > 0 else "worse than the constant")


def risk_of(loss: Loss, rows: Block, predictions: Floats) -> float:
    """`mean_loss`, but NaN where a model has predicted something that the loss does not allow."""
    if not np.isfinite(predictions).all() or np.isnan(loss(rows.y, predictions)).any():
        return math.nan
    return mean_loss(rows.y, predictions, loss, weights=rows.weights)


def _error_of_mean(effects: Floats, weights: Floats | None, order: Floats | None) -> tuple[float, float]:
    """The standard error, and its degrees of freedom."""
    shares = np.ones(len(effects)) if weights is None else weights / weights.max()
    shares /= shares.sum()
    samples = [(shares, effects)]
    if order is not None:
        # Neighbours in time err together, so runs of them count as one observation, if that is less sure.
        runs = stretches(order, max(2, min(math.isqrt(len(order)), len(np.unique(order)))))
        totals = np.bincount(runs, shares).astype(np.float64)
        samples.append((totals, np.bincount(runs, shares * effects) / totals))
    return max(
        (float(np.sqrt(np.sum((parts * values) ** 2 / (1 - parts)))), float(1 / (parts @ parts) - 1))
        for parts, values in samples
    )
