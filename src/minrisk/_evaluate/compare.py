"""Does a model beat a constant, on rows that it has not seen, under the loss that matters?"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from minrisk._data.frames import frame_kind
from minrisk._errors import NoMinimumError
from minrisk._evaluate.arguments import require_models, require_seed, rereadable
from minrisk._evaluate.cases import Cases
from minrisk._evaluate.comparison import Comparison, Cost, Score
from minrisk._evaluate.contenders import Constant, Groups, Linear, Model, cross_validate
from minrisk._evaluate.folds import Folds, make_folds
from minrisk._evaluate.skill import risk_of, skill_of
from minrisk._models.constant import fit_constant
from minrisk._models.groups import grouping_of
from minrisk._models.question import Question
from minrisk._models.target import Labels
from minrisk._types import Data, Floats, NanPolicy
from minrisk.losses import Loss
from minrisk.losses._parse import LossLike

__all__ = ["Comparison", "compare"]


def compare(
    y: Data,
    loss: LossLike | Sequence[LossLike] = "squared",
    *,
    X: Data = None,
    by: Data = None,
    predictions: Data = None,
    folds: int = 5,
    order: Data = None,
    seed: int = 0,
    intercept: bool = True,
    link: str | None = None,
    categorical: Any = (),
    min_rows: int = 1,
    weights: Data = None,
    nan_policy: NanPolicy = "raise",
) -> Comparison:
    """Cross-validate the best constant against a constant for each group of `by` and a linear model of `X`.

    `predictions` is a column of your own, or a dict or frame of them. Folds are drawn with `seed`, unless
    `order` gives each row's time: then each fold is predicted from earlier rows only.

    >>> result = compare([1, 2, 3, 11, 12, 13], "absolute", by=list("aaabbb"), folds=6)
    >>> [(score.model, score.held_out_risk, round(score.skill, 2)) for score in result.scores]
    [('constant', 9.0, 0.0), ('groups', 1.0, 0.89)]
    """
    X, by, order = map(rereadable, (X, by, order))
    require_seed(seed)
    require_models(X, by, intercept, link, categorical, min_rows)
    question = Question.of(y, loss, weights, nan_policy)
    with np.errstate(all="ignore"):
        cases = Cases.of(question, X, categorical, predictions, order)
        n = len(cases.positions)
        split = make_folds(n, folds, cases.order, seed)
        models: dict[str, Model] = {"constant": Constant(cases)}
        if by is not None:
            places = grouping_of(by, question.size)[1].places  # Keys are coded once, for all folds.
            models["groups"] = Groups(cases, places[cases.positions], min_rows)
        if X is not None:
            models["linear"] = Linear(cases, intercept, link)
        given = {f"{name} (given)" if name in models else name: h for name, h in cases.predictions.items()}
        return Comparison(
            scores=tuple(
                score for each in question.losses for score in _scores(each, cases, split, models, given)
            ),
            costs=tuple(_costs(question.losses, cases)),
            n=n,
            n_held_out=int(split.scored.sum()),
            n_missing=cases.n_missing,
            folds=int(folds),
            seed=None if split.forward else int(seed),
            given=tuple(given),
            frame_kind=frame_kind(X, by, predictions, y),
        )


def _scores(
    loss: Loss, cases: Cases, folds: Folds, models: dict[str, Model], given: dict[str, Floats]
) -> Iterator[Score]:
    rows = cases.rows.select(folds.scored)
    order = None if cases.order is None else cases.order[folds.scored]
    constant = cross_validate(models["constant"], loss, folds).values

    def score(model: str, training_risk: float, h: Floats, n_unseen: int = 0) -> Score:
        measured = Score(
            loss, model, training_risk, *skill_of(loss, rows, order, h, constant), n_unseen=n_unseen
        )
        if isinstance(cases.target, Labels) or not np.isfinite(h).all():
            return measured
        mean, share = (fit_constant(each, weights=rows.weights).value for each in (h, rows.y <= h))
        return measured._replace(mean_prediction=cases.in_own_type(mean), share_at_or_under=share)

    everything = np.ones(len(cases.positions), dtype=bool)
    for name, model in models.items():
        if isinstance(model, Constant):
            yield score(name, model(loss, everything).risk, constant)
        elif isinstance(model, Linear) and loss.takes_labels:
            yield Score(loss, name, note="this loss cannot fit a linear model")
        else:
            try:
                training_risk = model(loss, everything).risk
                h, unseen = cross_validate(model, loss, folds)
            except NoMinimumError:
                yield Score(loss, name, note="the risk has no minimum on some training rows")
            else:
                yield score(name, training_risk, np.where(unseen, constant, h), int(np.sum(unseen)))
    for name, h in given.items():
        yield score(name, risk_of(loss, cases.rows, h), h[folds.scored])


def _costs(losses: Sequence[Loss], cases: Cases) -> Iterator[Cost]:
    y, weights, _ = cases.rows
    fits = fit_constant(y, list(losses), weights=weights)
    for fit in fits:
        for best in fits:
            risk = best.risk if best is fit else risk_of(best.loss, cases.rows, fit.predict(len(y)))
            excess = 0.0 if risk <= best.risk else float(np.divide(risk - best.risk, abs(best.risk)))
            yield Cost(fit.loss, cases.in_own_type(fit.value), best.loss, risk, excess)
