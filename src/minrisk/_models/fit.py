"""What all fits share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from minrisk._data.rows import Rows
from minrisk._display import Printable, rows_used, show
from minrisk._errors import InputError
from minrisk._types import Guarantee
from minrisk.losses import Huber, Loss, as_loss
from minrisk.losses._parse import LossLike, MissingNumberError


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Fit(Printable):
    loss: Loss
    risk: float  # The least average loss.
    guarantee: Guarantee
    gap: float | None  # No prediction beats `risk` by more than this; None where nothing was proved.
    n: int  # Rows used, of positive weight.
    n_missing: int

    def _rows_used(self) -> str:
        return rows_used(self.n, self.n_missing)

    def _remarks(self) -> list[str]:
        """What a reader should know besides the numbers."""
        remarks = [f"{self.loss.lean}."] if self.loss.lean else []
        if self.guarantee == "global":
            remarks.append(f"global minimum: no prediction beats this risk by more than {show(self.gap, 2)}.")
        elif self.guarantee == "searched":
            remarks.append("searched: this is the best found, with no proof that nothing is better.")
        return remarks


def losses_of(loss: LossLike | Sequence[LossLike], rows: Rows) -> list[Loss]:
    """The losses that a `fit_*` call names, one or many."""
    if isinstance(loss, list | tuple):
        if not loss:
            raise InputError('the list of losses is empty; name at least one, such as "squared"')
        return [loss_for(each, rows) for each in loss]
    return [loss_for(loss, rows)]  # type: ignore[arg-type]


def takes_labels(loss: LossLike | Sequence[LossLike]) -> bool:
    """Whether y may be labels under this loss, or under all of these."""
    if isinstance(loss, list | tuple):
        return all([takes_labels(each) for each in loss])  # noqa: C419 (a list, so that every name is checked)
    try:
        return as_loss(loss).takes_labels  # type: ignore[arg-type]
    except MissingNumberError:
        return False  # `loss_for` reports it, with a number suggested by the data.


def loss_for(loss: LossLike, rows: Rows) -> Loss:
    """`as_loss`, with a scale suggested from the data when Huber's is left out."""
    try:
        return as_loss(loss)
    except MissingNumberError as error:
        if error.kind is not Huber or not len(y := rows.sample(10_000).block.y):
            raise
        deviations = np.abs(y - np.median(y))
        # 1.345 robust standard deviations keep 95% of the mean's precision on normal data.
        scale = 1.345 * 1.4826 * (np.median(deviations) or deviations.mean()) or 1
        raise InputError(
            "huber needs the error d, in y's units, beyond which it turns linear;"
            f" for this data try huber:{scale:.3g}"
        ) from None
