"""Type aliases that every layer uses."""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.signedinteger[Any]]
Flags: TypeAlias = NDArray[np.bool_]

# A list, or a column or frame of NumPy, pandas, Polars, Arrow or Dask; those libraries are optional.
Data: TypeAlias = Any

Guarantee: TypeAlias = Literal["exact", "global", "searched"]
NanPolicy: TypeAlias = Literal["raise", "omit"]
