"""Long work shows itself on a terminal only, and stops cleanly."""

import io
import time

import pandas as pd
import pytest

from minrisk._cli import main
from minrisk._data import progress
from minrisk._data.files import parquet


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_is_shown_and_wiped_and_an_interrupt_writes_nothing(
    tmp_path, streamed, monkeypatch, capsys, is_terminal
):
    def interrupted(*_):
        deadline = time.monotonic() + (5 if is_terminal else 0.2)
        while "pass 1" not in screen.getvalue() and time.monotonic() < deadline:
            time.sleep(0.01)
        raise KeyboardInterrupt

    pd.DataFrame({"y": range(50_000)}).to_parquet(path := tmp_path / "y.parquet")
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr("sys.stderr", screen)
    monkeypatch.setattr(progress, "PATIENCE", 0)
    monkeypatch.setattr(parquet.RowGroup, "load", interrupted)
    assert main(["fit", str(path), "-o", str(tmp_path / "out.csv")]) == 130
    assert (capsys.readouterr().out, list(tmp_path.iterdir())) == ("", [path])
    if is_terminal:
        assert "pass 1: 0% of 50,000 rows" in screen.getvalue()
        assert screen.getvalue().split("\r")[-2].isspace()
    else:
        assert not screen.getvalue()
