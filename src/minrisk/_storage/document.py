"""The JSON text of a model file, and the limits that keep a bad one from costing much."""

import json
import os
import re
from typing import Any, NoReturn

import numpy as np

from minrisk._data.files.atomic import replacing
from minrisk._errors import InputError
from minrisk._storage.record import DamageError, Record

MOST_BYTES = 1 << 30  # A million groups take about 50 MB.
MOST_CONTAINERS = 1_000_000  # Groups share their lists, so real files have few.
MOST_LEVELS = 32

_START = re.compile(rb"(\xef\xbb\xbf)?\s*\{")
_UNSTRUCTURAL = bytes(set(range(256)) - set(b'"[]{}'))


def write_document(document: dict[str, Any], path: str | os.PathLike[str]) -> None:
    # Half a surrogate pair has no UTF-8, and its Python escape is its JSON escape too.
    data = (_layout(document) + "\n").encode(errors="backslashreplace")
    if excess := _excess(data):
        raise InputError(f"cannot save {path}: it would have {excess}. Save fewer fits or groups in a file.")
    with replacing(path) as draft:
        draft.write_bytes(data)


def read_document(path: str | os.PathLike[str]) -> Record:
    stranger = InputError(f"{path} is not a minrisk model. Make one with minrisk fit --save, or with save().")
    try:
        with open(path, "rb") as file:
            if os.fstat(file.fileno()).st_size > MOST_BYTES:
                raise InputError(f"{path} has over {MOST_BYTES:,} bytes, which no model file may have.")
            data = bytearray(file.read(4096))
            if not _START.match(data):
                raise stranger
            while len(data) <= MOST_BYTES and (block := file.read(1 << 20)):  # A pipe tells no size.
                data += block
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}.") from error
    if b'"minrisk"' not in data:  # A large file of other JSON is not worth parsing.
        raise stranger
    if excess := _excess(data):
        raise InputError(f"{path} has {excess}, which no model file may have.")
    try:
        fields = json.loads(data.decode("utf-8-sig"), object_pairs_hook=_distinct, parse_constant=_refuse)
    except ValueError as error:
        raise DamageError(f"it is not whole, valid JSON ({error})") from None
    if fields.get("format") != "minrisk":
        raise stranger
    return Record(fields)


def _layout(value: Any, indent: str = "") -> str:
    """A field to a line, so that a file can be read and compared, but each list of values on one."""
    inner = indent + "  "
    if isinstance(value, dict):
        lines, ends = [f'{inner}"{name}": {_layout(item, inner)}' for name, item in value.items()], "{}"
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        lines, ends = [inner + _layout(item, inner) for item in value], "[]"
    else:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    return f"{ends[0]}\n" + ",\n".join(lines) + f"\n{indent}{ends[1]}"


def _excess(data: bytes | bytearray) -> str | None:
    """The limit that this text passes, found before the parser builds anything."""
    if len(data) > MOST_BYTES:
        return f"over {MOST_BYTES:,} bytes"
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"") if b"\\" in data else data
    marks = np.frombuffer(unescaped.translate(None, _UNSTRUCTURAL), dtype=np.uint8)
    quotes = marks == ord('"')
    brackets = marks[~(np.logical_xor.accumulate(quotes) | quotes)]
    if len(brackets) > 2 * MOST_CONTAINERS:
        return f"over {MOST_CONTAINERS:,} lists and objects"
    if np.cumsum(np.where(np.isin(brackets, list(b"[{")), 1, -1)).max(initial=0) > MOST_LEVELS:
        return f"over {MOST_LEVELS} levels of nesting"
    return None


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("an object has two fields of one name")
    return fields


def _refuse(word: str) -> NoReturn:
    raise ValueError(f"JSON has no {word}")
