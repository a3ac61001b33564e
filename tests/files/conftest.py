import argparse
import dataclasses
import os

import pytest

from minrisk._cli.inputs import add_data_arguments, load
from minrisk._data.files import chunks, delimited, grid, plain, room, sql
from minrisk._data.files.streamed import StreamedColumn


@pytest.fixture
def read(tmp_path, monkeypatch):
    """`read("data.csv", "-y", "tip", by=["day"])`, in a scratch folder."""
    monkeypatch.chdir(tmp_path)
    parser = argparse.ArgumentParser()
    add_data_arguments(parser)
    return lambda *words, **roles: load(parser.parse_args(words), **roles)


def loaded(value):
    if isinstance(value, dict):
        return {name: loaded(column) for name, column in value.items()}
    return value.load() if isinstance(value, StreamedColumn) else value


@pytest.fixture
def read_streamed(read, monkeypatch):
    """`read` as for a file larger than memory, in many small batches, with the columns then loaded."""

    def stream_and_load(*words, **roles):
        step = 1 + os.path.getsize(words[0]) // 200
        with monkeypatch.context() as patch:
            patch.setattr(room, "QUICKER_WHOLE", 0)
            patch.setattr(grid, "BATCH_ROWS", 2 * step)
            patch.setattr(sql, "BATCH_CELLS", step)
            patch.setattr(chunks, "CHUNK_BYTES", 7 * step)
            patch.setattr(plain, "_CHUNKS_A_BATCH", 1)
            data = read(*words, needs_memory=None, **roles)
        columns = {name: loaded(getattr(data, name)) for name in ("y", "weights", "by", "X", "numbers")}
        return dataclasses.replace(data, **columns)

    return stream_and_load


@pytest.fixture(params=["small", "large", "small, streamed", "large, streamed"])
def read_text(request, read, read_streamed, tmp_path, monkeypatch):
    """Saves text or bytes as data.csv and reads that: as a small and a large file, whole and streamed."""
    if "large" in request.param:
        monkeypatch.setattr(delimited, "LARGE_BYTES", 0)
    if "streamed" in request.param:
        read = read_streamed

    def save_and_read(content, *words, **roles):
        (tmp_path / "data.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read("data.csv", *words, **roles)

    return save_and_read


@pytest.fixture(scope="session")
def spelled():
    """The label of each row of `Categories`, or None."""
    return lambda column: [None if code < 0 else column.labels.tolist()[code] for code in column.codes]
