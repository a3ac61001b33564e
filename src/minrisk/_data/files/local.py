"""Bring any source to one form: an uncompressed file on this machine and, if it is text, UTF-8."""

import importlib
import io
import math
import os
import shutil
import sys
import tempfile
import weakref
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from minrisk._errors import InputError, suggest

_BLOCK = 1 << 18
_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
_PACKERS = {b"\x1f\x8b": "gzip", b"1AY&SY": "bz2", b"\xfd7zXZ": "lzma", b"\x28\xb5\x2f\xfd": _ZSTD}
# A file may unpack to this size, or to this many times its own if that is more.
UNPACKED_BYTES, UNPACKED_RATIO = 1 << 30, 200
# What spreadsheets save, likeliest first. Tables hold too little prose to be ranked by their language.
_ENCODINGS = ["ascii", "utf_8", "cp1252", "utf_16", "utf_32", "utf_16_le", "utf_16_be"]


class Stamp(NamedTuple):
    """What shows that a file is still as it was."""

    source: str
    path: str
    state: tuple[int, ...]

    @classmethod
    def of(cls, source: str, path: str) -> "Stamp":
        status = os.stat(path)
        return cls(source, os.path.abspath(path), (status.st_size, status.st_mtime_ns, status.st_ctime_ns))

    def check(self) -> None:
        try:
            now = self.of(self.source, self.path)
        except OSError as error:
            raise InputError(
                f"{self.source} changed while it was being read, or is out of a worker's reach:"
                f" {error.strerror}. Keep it at {self.path} until the fit is done."
            ) from error
        if now != self:
            raise InputError(f"{self.source} changed while it was being read. Start again once it is whole.")

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Check before and after. A change is also the real cause of any error in between."""
        self.check()
        try:
            yield
        except Exception:
            self.check()
            raise
        self.check()


class LocalFile:
    """A file that can be read many times. Copies made on the way last as long as this object."""

    def __init__(self, source: str) -> None:
        self.source = "standard input" if source == "-" else source
        self.path = Path(source)
        self.notes: list[str] = []
        if source == "-":
            self._copy(sys.stdin.buffer)
        elif not self.path.is_file():  # A pipe can be read only once.
            with self.path.open("rb") as pipe:
                self._copy(pipe)
        self.stamp = Stamp.of(self.source, str(self.path))  # Of the file as it came, not of later copies.
        self._unpack()

    def estimated_count(self, *marks: bytes) -> int:
        """About how often the commonest of these marks occurs, from windows all through the file."""
        size, windows = self.path.stat().st_size, []
        with self.path.open("rb") as file:
            for start in range(0, size, max(size // 16, 1 << 16)):
                file.seek(start)
                windows.append(file.read(1 << 16))
        seen = b"".join(windows)
        return max(map(seen.count, marks)) * size // max(len(seen), 1)

    def start(self, size: int) -> bytes:
        with self.path.open("rb") as file:
            return file.read(size)

    def check_unpacked_size(self, size: int) -> None:
        if size > max(UNPACKED_BYTES, UNPACKED_RATIO * self.path.stat().st_size):
            raise InputError(
                f"{self.source} unpacks to over {UNPACKED_BYTES >> 30} GiB and {UNPACKED_RATIO} times its"
                " size. If you trust it, unpack it yourself or save it as CSV."
            )

    def recode(self, encoding: str | None) -> None:
        """Make the file UTF-8, without a byte-order mark."""
        named, encoding = encoding, encoding or self._encoding()
        if encoding in ("ascii", "utf_8") and not self.start(3).startswith(b"\xef\xbb\xbf"):
            return
        if not named and encoding not in ("utf_8", "utf_16", "utf_32"):
            self.notes.append(f"Read {self.source} as {encoding}; if names look wrong, add --encoding NAME.")
        with self.decoding(encoding), self.path.open(encoding=encoding, newline="") as old:
            new = self._scratch()
            with new.open("w", encoding="utf-8", newline="") as file:
                file.write(old.read(1).lstrip("\ufeff"))
                shutil.copyfileobj(old, file)
        self.path = new

    @contextmanager
    def decoding(self, encoding: str) -> Iterator[None]:
        try:
            yield
        except UnicodeError as error:
            raise InputError(
                f"{self.source} is not all {encoding} text. Name its encoding, such as --encoding cp1252."
            ) from error

    def _encoding(self) -> str:
        import charset_normalizer

        with self.path.open("rb") as file:
            # Plain ASCII says nothing of the encoding, however much of it comes first.
            blocks = iter(partial(file.read, _BLOCK), b"")
            sample = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
            if file.tell() > _BLOCK and b"\0" not in sample:
                sample = sample.partition(b"\n")[2] + file.readline(_BLOCK)
        matches = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=math.inf)
        if not matches:
            raise InputError(
                f"{self.source} is not a table in a format or an encoding that minrisk knows. Save it as CSV,"
                " Parquet, JSON Lines or Excel, or name its encoding with --encoding."
            )
        return min(matches, key=lambda m: ("\0" in str(m)[:2], _ENCODINGS.index(m.encoding))).encoding

    def _unpack(self) -> None:
        start = self.start(10)
        start = start[4:] if start.startswith(b"BZh") else start
        packer = next((module for magic, module in _PACKERS.items() if start.startswith(magic)), None)
        try:
            if packer:
                with importlib.import_module(packer).open(self.path, "rb") as packed:
                    self._copy(packed, limited=True)
            elif start.startswith(b"PK\x03\x04"):
                self._unzip()
        except (InputError, ImportError):
            raise
        except Exception as error:  # Each library has errors of its own.
            raise InputError(f"{self.source} is damaged and cannot be unpacked: {error}.") from error

    def _unzip(self) -> None:
        with zipfile.ZipFile(self.path) as archive:
            self.check_unpacked_size(sum(member.file_size for member in archive.infolist()))
            names = [name for name in archive.namelist() if not name.endswith(("/", ".DS_Store"))]
            names = [name for name in names if not name.startswith("__MACOSX/")]
            if "[Content_Types].xml" in names or "content.xml" in names:
                return  # A workbook.
            if len(names) != 1:
                raise InputError(f"{self.source} holds {len(names)} files. Unpack it. {suggest('', names)}")
            with archive.open(names[0]) as member:
                self._copy(member)

    def _copy(self, stream: IO[bytes] | io.BufferedIOBase, *, limited: bool = False) -> None:
        new = self._scratch()
        with new.open("wb") as file:
            while block := stream.read(_BLOCK):
                file.write(block)
                if limited:
                    self.check_unpacked_size(file.tell())
        self.path = new

    def _scratch(self) -> Path:
        folder = tempfile.mkdtemp(prefix="minrisk-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder, "table")
