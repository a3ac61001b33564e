"""Questions about scanned files and Dask collections, which solvers visit in passes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from minrisk._data.columns import is_lazy
from minrisk._data.files import Role
from minrisk._data.parts import Parts, PartSource, parts_of
from minrisk._data.parts.source import Convert
from minrisk._data.scan import opened
from minrisk._data.source import Source
from minrisk._errors import InputError
from minrisk._models.choose import needs_every_row
from minrisk._models.fit import losses_of, takes_labels
from minrisk._models.lazy_target import lazy_target
from minrisk._models.question import Question
from minrisk._models.target import Target
from minrisk._types import Data, NanPolicy
from minrisk.losses._parse import LossLike


@dataclass
class LazyQuestion(Question):
    parts: Parts = field(kw_only=True)

    def require_solvable(self) -> None:
        for loss in filter(needs_every_row, self.losses):
            raise InputError(
                f"{loss} needs every row in memory at once, and this data is streamed or spread over Dask;"
                " load the column or a sample of it, or use a convex built-in loss such as huber"
            )

    def _source(self, y: Any) -> Source:
        return PartSource(self.parts, y)

    def _new_target(self, labels: bool) -> Target:
        return lazy_target(self.parts, labels)


def open_arguments(y: Data, loss: LossLike | Sequence[LossLike], **others: Data) -> dict[str, Data]:
    """The arguments, with scanned columns read as y, keys or numbers. Those of a small file are in memory."""
    roles: dict[str, Role] = {"y": "label" if takes_labels(loss) else "measure", "by": "key"}
    roles["predictions"] = roles["y"]
    arguments = {"y": list(y) if isinstance(y, Iterator) else y} | others
    return opened(arguments, lambda argument, _: roles.get(argument, "measure"))


def source_of(arguments: Mapping[str, Data], convert: Convert) -> Source:
    return PartSource(parts_of(arguments), convert)


def question_of(
    arguments: Mapping[str, Data], loss: LossLike | Sequence[LossLike], nan_policy: NanPolicy
) -> Question:
    """The question that opened arguments ask: a `LazyQuestion`, unless they are all in memory."""
    if not is_lazy(arguments):
        return Question.of(arguments["y"], loss, arguments["weights"], nan_policy)
    question = LazyQuestion(arguments["y"], None, nan_policy, parts=parts_of(arguments))
    labels = takes_labels(loss)
    question.losses = losses_of(loss, question.rows(question._target(labels).column))
    return question
