import argparse

import pytest

from minrisk._cli.inputs import add_data_arguments, load
from minrisk._data.files import delimited


@pytest.fixture
def read(tmp_path, monkeypatch):
    """`read("data.csv", "-y", "tip", by=["day"])`, in a scratch folder."""
    monkeypatch.chdir(tmp_path)
    parser = argparse.ArgumentParser()
    add_data_arguments(parser)
    return lambda *words, **roles: load(parser.parse_args(words), **roles)


@pytest.fixture(params=["small", "large"])
def read_text(request, read, tmp_path, monkeypatch):
    """Saves text or bytes as data.csv and reads that, once as small files are read and once as large ones."""
    if request.param == "large":
        monkeypatch.setattr(delimited, "LARGE_BYTES", 0)

    def save_and_read(content, *words, **roles):
        (tmp_path / "data.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read("data.csv", *words, **roles)

    return save_and_read


@pytest.fixture(scope="session")
def spelled():
    """The label of each row of `Categories`, or None."""
    return lambda column: [None if code < 0 else column.labels.tolist()[code] for code in column.codes]
