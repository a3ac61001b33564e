"""Results as strict JSON."""

import datetime
import json
import math
from typing import Any

import numpy as np

from minrisk._display import show


def print_json(result: dict[str, Any]) -> None:
    print(json.dumps(_plain(result), allow_nan=False))


def _plain(value: Any) -> Any:
    """JSON has no infinity, NaN or date: the first two become null, and times become text."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item) for item in value]
    if isinstance(value, np.datetime64 | datetime.datetime):
        return show(value).replace(" ", "T")
    if isinstance(value, np.generic) and not isinstance(value, np.timedelta64):
        return _plain(value.item())
    return show(value)
