"""What a user can say about a file that is ambiguous. Each field has a command-line option of its name."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from minrisk._errors import InputError

CHOICES = {"decimal": (".", ","), "date_order": ("dmy", "mdy", "ymd"), "durations": ("h:mm", "m:ss")}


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

    def checked(self) -> "ReadOptions":
        """These options as a Python caller gave them. The command line checks its own as it parses them."""
        for name, value in vars(self).items():
            if value is not None and name != "missing" and (rule := _broken_rule(name, value)):
                raise InputError(f"{name} must be {rule}, not {value!r:.50}")
        words = self.missing if isinstance(self.missing, list | tuple | set) else [self.missing]
        return replace(self, missing=[str(word) for word in words if word is not None])

    def refuse_rows(self, source: str) -> None:
        """For a source with no numbered rows, which would otherwise be read whole without a word."""
        if self.first_row is not None or self.last_row is not None:
            raise InputError(
                f"--first-row and --last-row apply to the rows of a CSV file or a sheet, not to {source}."
                " Leave them out."
            )


def is_encoding(name: str) -> bool:
    try:
        " ".encode(name)
    except (LookupError, UnicodeError):
        return False
    return True


def is_separator(text: str) -> bool:
    return len(text) == 1 and text not in '"\r\n'


def _broken_rule(name: str, value: object) -> str:
    if name.endswith("_row"):
        return "" if isinstance(value, int) and 0 <= value < 10**15 else "a row number"
    if name in CHOICES:
        return "" if value in CHOICES[name] else " or ".join(map(repr, CHOICES[name]))
    if not isinstance(value, str):
        return "text"
    if name == "separator" and not is_separator(value):
        return "one character"
    return "an encoding such as cp1252" if name == "encoding" and not is_encoding(value) else ""
