"""Draw the pictures in docs/images: `python docs/figures.py`, with the plot and pandas extras."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

from minrisk import plot

DOCS = Path(__file__).parent
FIVE = [72, 90, 61, 85, 92]
SIX = [*FIVE, 75]


@contextmanager
def picture(name: str, *projections: str | None) -> Iterator[list[Any]]:
    """Axes side by side, saved with a small palette once they are drawn on."""
    count = len(projections)
    figure = Figure(figsize=(7.5 if count == 1 else 6.2 * count, 4.5), layout="constrained")
    yield [figure.add_subplot(1, count, i + 1, projection=kind) for i, kind in enumerate(projections)]
    buffer = io.BytesIO()
    figure.savefig(buffer, dpi=100)
    small = Image.open(buffer).convert("RGB").quantize(255, Image.Quantize.MAXCOVERAGE)
    small.save(DOCS / "images" / f"{name}.png", optimize=True)


def main() -> None:
    commutes, tips = (pd.read_csv(DOCS.parent / "examples" / f"{name}.csv") for name in ("commutes", "tips"))
    hour, minutes = commutes["departure_hour"], commutes["minutes"]
    with picture("risk", None, None) as (left, right):
        plot.risk_curve(SIX, "squared", name="minutes", ax=left)
        plot.risk_curve(SIX, "absolute", name="minutes", ax=right)
    with picture("rows", None) as (ax,):
        plot.row_losses(FIVE, "squared", at=85, ax=ax)
    with picture("tie", None, None) as (left, right):
        plot.risk_curve(SIX, "absolute", ax=left)
        plot.slope(SIX, "absolute", ax=right)
    with picture("tips", None, None) as (left, right):
        plot.histogram(tips["tip_percent"], ax=left)
        plot.outlier(tips["tip_percent"], ax=right)
    with picture("groups", None) as (ax,):
        plot.groups(minutes, commutes["day"], ax=ax)
    with picture("lines", None, None) as (left, right):
        plot.fitted_lines(hour, minutes, ["squared", "absolute", "pinball:0.9"], ax=left)
        plot.residuals(hour, minutes, ax=right)
    with picture("surface", "3d", None) as (left, right):
        plot.loss_surface(hour, minutes, ax=left)
        plot.loss_contours(hour, minutes, ax=right)
    with picture("quantiles", None) as (ax,):
        plot.quantile_path(tips["total_bill"], tips["tip"], [q / 20 for q in range(4, 17)], ax=ax)
    with picture("losses", None) as (ax,):
        plot.loss_shapes(["squared", "absolute", "pinball:0.9", "huber:1"], ax=ax)


if __name__ == "__main__":
    main()
