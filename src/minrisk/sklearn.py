"""scikit-learn estimators for the constant and linear models. They need `pip install ".[sklearn]"`."""

import contextlib
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from minrisk._errors import InputError, require
from minrisk._models.constant import fit_constant
from minrisk._models.linear import fit_linear
from minrisk._types import Data, Floats
from minrisk.losses import Loss, as_loss
from minrisk.losses._parse import LossLike

if not TYPE_CHECKING:
    require("sklearn", "sklearn")

from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

__all__ = ["ConstantRegressor", "LinearRegressor"]


class _Regressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    loss: LossLike

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        with contextlib.suppress(InputError):  # A bad loss is for `fit` to report.
            loss = as_loss(self.loss)
            # The score is R², which a lopsided loss gives up on purpose.
            tags.regressor_tags.poor_score = loss.lean is not None
            tags.target_tags.positive_only = not (loss.domain is None or loss.domain.allows(-np.ones(1)))
        return tags


class ConstantRegressor(_Regressor):
    """Predicts the constant with the least average loss, whatever X holds: a baseline to beat.

    After `fit`, `constant_` is that constant and `result_` the whole `ConstantFit`.

    >>> ConstantRegressor("absolute").fit([[0], [1], [2]], [72, 90, 61]).predict([[5]])
    array([72.])
    """

    def __init__(self, loss: LossLike = "squared") -> None:
        self.loss = loss

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        _, y = validate_data(self, X, y, y_numeric=True, **_ANY_X)
        self.result_ = fit_constant(y, _one(self.loss), weights=_weights(sample_weight, y))
        self.constant_ = self.result_.value
        return self

    def predict(self, X: Data) -> Floats:
        check_is_fitted(self)
        return self.result_.predict(validate_data(self, X, reset=False, **_ANY_X).shape[0])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags


class LinearRegressor(_Regressor):
    """Predicts with the linear function of numeric X that has the least average loss, with no penalty.

    After `fit`, it has `intercept_` and `coef_`, and `result_` is the whole `LinearFit`.

    >>> LinearRegressor("absolute").fit([[0], [1], [2], [3], [4]], [1, 3, 50, 7, 9]).coef_
    array([2.])
    """

    def __init__(
        self, loss: LossLike = "squared", *, fit_intercept: bool = True, link: str | None = None
    ) -> None:
        self.loss = loss
        self.fit_intercept = fit_intercept
        self.link = link

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True)
        weights = _weights(sample_weight, y)
        self.result_ = fit_linear(
            X, y, _one(self.loss), intercept=self.fit_intercept, link=self.link, weights=weights
        )
        self.intercept_, self.coef_ = self.result_.intercept, self.result_.coef
        return self

    def predict(self, X: Data) -> Floats:
        check_is_fitted(self)
        return self.result_.predict(validate_data(self, X, reset=False))


_ANY_X = {"dtype": None, "accept_sparse": ["csr", "csc", "coo"], "ensure_all_finite": False}


def _one(loss: LossLike) -> LossLike | Loss:
    return (
        as_loss(loss) if isinstance(loss, list | tuple) else loss
    )  # An estimator has one loss, so this raises.


def _weights(sample_weight: Data, y: Floats) -> Data:
    """scikit-learn lets one number stand for every weight, and expects its own words when all are zero."""
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight)
    if weights.size and not weights.any():
        raise InputError("sample_weight is zero for every row; at least one weight must be above zero")
    return weights if weights.ndim else np.full(len(y), weights)
