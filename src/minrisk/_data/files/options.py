"""What a user can say about a file that is ambiguous. Each field has a command-line option of its name."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """None leaves a choice to the evidence in the file. Rows count from 1, as in a spreadsheet."""

    missing: Sequence[str] = ()
    decimal: str | None = None
    date_order: str | None = None
    durations: str | None = None
    header_row: int | None = None  # 0 says that there is no header.
    first_row: int | None = None
    last_row: int | None = None
    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None
