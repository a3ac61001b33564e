"""The result of a comparison: a score for each loss and model, and what each best constant costs."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from minrisk._data.frames import FrameKind, to_frame
from minrisk._display import Report, count, rows_used, show
from minrisk.losses import Loss


class Score(NamedTuple):
    """One model under one loss. All but `training_risk` is measured on the held-out rows."""

    loss: Loss
    model: str
    training_risk: float = math.nan
    held_out_risk: float = math.nan
    skill: float = math.nan  # 1 - held_out_risk / the constant's.
    skill_standard_error: float = math.nan
    note: str = ""  # A verdict, or the reason for a NaN.
    mean_prediction: Any = None
    share_at_or_under: float = math.nan  # Of y, at or under the prediction.
    n_unseen: int = 0  # Rows whose key or category was new to their fold, and so got its constant.


class Cost(NamedTuple):
    """The best constant under `loss`, and its `risk` on all rows when it is `judged_by` a loss."""

    loss: Loss
    value: Any
    judged_by: Loss
    risk: float
    excess: float  # As a share of the least risk under `judged_by`.


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Comparison:
    """Models side by side, all scored on the same rows: `n_held_out` of the `n` usable ones."""

    scores: tuple[Score, ...]
    costs: tuple[Cost, ...]
    n: int
    n_held_out: int
    n_missing: int
    folds: int
    seed: int | None  # None where the folds go forward in time.
    given: tuple[str, ...]  # The models that are the user's own predictions.
    frame_kind: FrameKind = "pandas"

    def to_frame(self) -> Any:
        """A row for each `loss` and `model`, with the fields of `Score` and the counts of rows."""
        counts = {name: [getattr(self, name)] * len(self.scores) for name in ("n", "n_held_out", "n_missing")}
        return to_frame(_columns(self.scores) | counts, self.frame_kind)

    def costs_frame(self) -> Any:
        """A row for each pair of losses, with the fields of `Cost`."""
        return to_frame(_columns(self.costs), self.frame_kind)

    def __repr__(self) -> str:
        return self._text()

    def _repr_html_(self) -> str:
        return "".join(report.html() for report in self._reports())

    def _text(self, name: str = "") -> str:
        return "\n\n".join(report.text() for report in self._reports(name))

    def _reports(self, name: str = "") -> list[Report]:
        return [self._scores_report(name), *([self._costs_report()] if len(self.costs) > 1 else [])]

    def _scores_report(self, name: str) -> Report:
        folds = "forward in time" if self.seed is None else f"drawn with seed {self.seed}"
        return Report(
            f"Models for {name or 'y'}, {rows_used(self.n, self.n_missing)}; "
            f"{self.n_held_out:,} scored, in {self.folds} folds {folds}",
            ["loss", "model", "training", "held out", "skill", "+/-", "mean h", "y <= h", ""],
            [
                [
                    score.loss,
                    score.model,
                    *map(_risk, (score.training_risk, score.held_out_risk)),
                    *map(_percent, (score.skill, score.skill_standard_error)),
                    score.mean_prediction,
                    _percent(score.share_at_or_under),
                    score.note,
                ]
                for score in self.scores
            ],
            "<<>>>>>><",
            self._remarks(),
        )

    def _remarks(self) -> list[str]:
        remarks = [
            "Skill is the share of the constant's held-out risk that is removed, +/- one standard error.",
            "mean h is the mean held-out prediction, and y <= h the share of rows at or under theirs.",
        ]
        unseen = {score.model: score.n_unseen for score in self.scores if score.n_unseen}
        remarks += [
            f"{model}: {count(rows, 'row')} with a key or category new to the fold got the fold's constant."
            for model, rows in unseen.items()
        ]
        if self.given:
            remarks.append(
                f"{', '.join(self.given)}: scored as given, which flatters a model fitted on these rows."
            )
        return remarks

    def _costs_report(self) -> Report:
        size = math.isqrt(len(self.costs))
        lines = [self.costs[start : start + size] for start in range(0, len(self.costs), size)]
        return Report(
            "Each loss's best constant, judged by every loss (and how far above the least risk)",
            ["best for", "constant", *(str(cost.judged_by) for cost in lines[0])],
            [[line[0].loss, line[0].value, *map(_cost, line)] for line in lines],
            "<>" + "<" * size,
        )


def _columns(records: tuple[Score, ...] | tuple[Cost, ...]) -> dict[str, Any]:
    def column(cells: tuple[Any, ...]) -> Any:
        if isinstance(cells[0], np.datetime64 | np.timedelta64):
            return np.array(cells, dtype=cells[0].dtype)
        return [str(cell) if isinstance(cell, Loss) else cell for cell in cells]

    return dict(zip(records[0]._fields, map(column, zip(*records, strict=True)), strict=True))


def _risk(risk: float) -> str:
    return "" if math.isnan(risk) else show(risk)


def _percent(share: float) -> str:
    return "" if math.isnan(share) else f"{share:z.1%}" if abs(share) < 1e4 else f"{100 * share:.3g}%"


def _cost(cost: Cost) -> str:
    if math.isnan(cost.risk):
        return "undefined"
    return show(cost.risk) + (f" (+{_percent(cost.excess)})" if cost.excess > 0 else "")
