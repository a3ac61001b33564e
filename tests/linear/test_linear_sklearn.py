import numpy as np
import pytest
from sklearn.metrics import make_scorer, mean_pinball_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import minrisk as mr
from minrisk.sklearn import ConstantRegressor, LinearRegressor


@parametrize_with_checks(
    [
        ConstantRegressor(),
        ConstantRegressor("poisson"),
        *map(LinearRegressor, ["squared", "absolute", "pinball:0.9", "gamma"]),
    ]
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_a_grid_search_picks_the_loss_that_it_is_scored_on():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 2))
    y = X @ [1, 2] + rng.exponential(size=300)
    search = GridSearchCV(
        make_pipeline(StandardScaler(), LinearRegressor()),
        {"linearregressor__loss": ["squared", "huber:1", mr.losses.Pinball(0.9)]},
        scoring=make_scorer(mean_pinball_loss, alpha=0.9, greater_is_better=False),
    ).fit(X, y)
    assert search.best_params_ == {"linearregressor__loss": mr.losses.Pinball(0.9)}
    assert search.predict(X) == pytest.approx(mr.fit_linear(X, y, "pinball:0.9").predict(X))


def test_weights_reach_the_fit():
    model = ConstantRegressor("absolute").fit([["a"], ["b"], ["c"]], [1, 2, 9], sample_weight=[1, 1, 5])
    assert model.constant_ == 9


def test_an_estimator_takes_one_loss():
    with pytest.raises(mr.InputError, match="loss must be"):
        LinearRegressor(["squared", "absolute"]).fit([[0], [1]], [0, 1])
