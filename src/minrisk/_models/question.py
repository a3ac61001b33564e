"""The arguments that every call on y takes, checked once and shared among its losses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from minrisk._data.columns import Column, as_column, is_lazy
from minrisk._data.memory import MemorySource
from minrisk._data.rows import Rows
from minrisk._data.screen import Screen
from minrisk._data.source import Source
from minrisk._models.fit import losses_of, takes_labels
from minrisk._models.target import Target, target_of
from minrisk._types import Data, NanPolicy
from minrisk.losses import Loss
from minrisk.losses._parse import LossLike


@dataclass
class Question:
    y: Data
    weights: Column | None
    nan_policy: NanPolicy
    size: int = 0
    losses: Sequence[Loss] = ()
    _targets: dict[bool, Target] = field(default_factory=dict)
    _rows: tuple[Column, Rows] | None = None

    @classmethod
    def of(
        cls, y: Data, loss: LossLike | Sequence[LossLike], weights: Data, nan_policy: NanPolicy
    ) -> "Question":
        y = list(y) if isinstance(y, Iterator) else y
        question = cls(y, None if weights is None else as_column(weights, "weights"), nan_policy)
        column = question._target(takes_labels(loss)).column
        question.size, question.losses = len(column), losses_of(loss, question.rows(column))
        return question

    def require_solvable(self) -> None:
        """Refuse, before any work, a loss whose best constant this kind of data cannot give."""

    def target(self, loss: Loss) -> Target:
        return self._target(loss.takes_labels)

    def rows(self, y: Column, loss: Loss | None = None) -> Rows:
        """The screened rows of a target's floats. Losses share them, and so their samples."""
        if self._rows is None or self._rows[0] is not y:
            self._rows = y, Rows(self._source(y), Screen(self.nan_policy))
        return self._rows[1].within(None if loss is None else loss.domain)

    def _target(self, labels: bool) -> Target:
        if labels not in self._targets:
            self._targets[labels] = self._new_target(labels)
        return self._targets[labels]

    def _source(self, y: Column) -> Source:
        return MemorySource(y, self.weights)

    def _new_target(self, labels: bool) -> Target:
        return target_of(self.y, labels)


def ask(y: Data, loss: LossLike | Sequence[LossLike], weights: Data, nan_policy: NanPolicy) -> Question:
    """`Question.of`, for the calls that also take scanned files and Dask collections."""
    if not (is_lazy(y) or is_lazy(weights)):
        return Question.of(y, loss, weights, nan_policy)
    from minrisk._models import lazy

    return lazy.question_of(lazy.open_arguments(y, loss, weights=weights), loss, nan_policy)
