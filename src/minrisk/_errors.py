"""The errors that minrisk raises, and the phrases they share."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType


class InputError(ValueError):
    """Bad input. The message gives the rule, the offending value, its position and the way out."""


class RowError(InputError):
    """Bad input in one row, kept in parts so that a front end can name the place in its own terms."""

    def __init__(self, argument: str, position: int, problem: str) -> None:
        super().__init__(argument, position, problem)
        self.argument, self.position, self.problem = argument, position, problem

    def after(self, rows: int) -> "RowError":
        """The same error, once it is known how many rows came before its block."""
        return RowError(self.argument, rows + self.position, self.problem)

    def __str__(self) -> str:
        return f"{self.argument} at position {self.position} {self.problem}"


class NoMinimumError(ValueError):
    """The risk has no minimum, or does not depend on the prediction."""


class SolverError(RuntimeError):
    """A solver could not finish. Its last iterate is never returned."""


class MissingExtraError(ImportError):
    """A feature needs a library that is not installed."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional library, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f'this needs {module.partition(".")[0]}: in minrisk\'s folder, run pip install ".[{extra}]"'
        ) from error


def suggest(wrong: str, known: Iterable[str], *, most: int = 20) -> str:
    """A sentence with the known names nearest to a wrong one or, if none is near, the first few."""
    names = {name.casefold(): name for name in known}
    near = difflib.get_close_matches(wrong[:100].casefold(), names)
    if near:
        return f"Did you mean {' or '.join(repr(names[name]) for name in near)}?"
    listed = ", ".join(repr(name) for name in list(names.values())[:most])
    return f"Choose from {listed}{', ...' if len(names) > most else '.'}"
