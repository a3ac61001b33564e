"""Result tables in the caller's kind of frame."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

from minrisk._data.columns import library_of
from minrisk._errors import require
from minrisk._types import Data

FrameKind: TypeAlias = Literal["pandas", "polars", "pyarrow"]


def frame_kind(*inputs: Data) -> FrameKind:
    """The library of the first input that has frames, or else pandas."""
    kinds: tuple[FrameKind, ...] = ("pandas", "polars", "pyarrow")
    return next((kind for values in inputs for kind in kinds if library_of(values) == kind), "pandas")


def to_frame(columns: Mapping[str, Any], kind: FrameKind) -> Any:
    """A new frame that holds copies of lists or NumPy arrays."""
    library = require(kind, "pandas")
    return library.table(dict(columns)) if kind == "pyarrow" else library.DataFrame(dict(columns))
