"""Fits as versioned JSON, in the format that docs/saving.md defines. Loading runs no code."""

import os
from collections.abc import Sequence
from typing import Any

from minrisk._errors import InputError
from minrisk._models.fit import Fit
from minrisk._storage.document import read_document, write_document
from minrisk._storage.models import read_fit, write_fit
from minrisk._storage.record import DamageError, Record

__all__ = ["load", "save"]

VERSION = 1
MOST_FITS = 10_000


def save(fit: Fit | Sequence[Fit], path: str | os.PathLike[str]) -> None:
    """Write a fit, or a list of fits, as JSON. An old file stays until the new one is whole.

    A loss that is a Python function is saved by its name only.
    """
    if not isinstance(fit, list | tuple):
        content: dict[str, Any] = {"fit": write_fit(fit)}
    elif 0 < len(fit) <= MOST_FITS:
        content = {"fits": [write_fit(each) for each in fit]}
    else:
        raise InputError(f"a file holds from 1 to {MOST_FITS:,} fits, but the list has {len(fit):,}")
    write_document({"format": "minrisk", "version": VERSION} | content, _checked(path))


def load(path: str | os.PathLike[str]) -> Any:
    """The fit, or the list of fits, that `save` wrote. It predicts the same values, bit for bit."""
    try:
        return _read(read_document(_checked(path)), path)
    except DamageError as error:
        raise InputError(f"{path} is damaged: {error}. Restore it from a copy, or save it again.") from None
    except MemoryError:
        raise InputError(f"{path} is too large for the memory that is free.") from None


def _read(document: Record, path: str | os.PathLike[str]) -> Any:
    version = document.count("version", least=1)
    if version > VERSION:
        raise InputError(
            f"{path} is in format version {version}, which is newer than the version {VERSION} that this"
            " minrisk reads. Upgrade minrisk."
        )
    if "fits" in document:
        return [read_fit(each) for each in document.records("fits", most=MOST_FITS)]
    return read_fit(document.record("fit"))


def _checked(path: str | os.PathLike[str]) -> str | os.PathLike[str]:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise InputError(f'path must be the name of a file, such as "model.json", not {path!r:.80}')
    return path
