import json

import numpy as np
import pandas as pd
import pytest

from minrisk._cli import main
from minrisk._data.files import room
from minrisk._data.parts import base, local


@pytest.fixture(scope="session")
def sales():
    """Skewed, sorted and with gaps: what defeats an approximate quantile."""
    rng, size = np.random.default_rng(0), 120_000
    x, shop = rng.normal(size=size), rng.choice(["north", "east", "south"], size)
    frame = pd.DataFrame({"x": x, "shop": shop, "till": rng.integers(1, 12, size)})
    frame["y"] = np.exp(1 + x / 2 + rng.normal(size=size)) + 2 * (shop == "east")
    frame["w"] = rng.integers(0, 4, size) / 2
    frame["gappy"] = frame.y.where(rng.random(size) < 0.9)
    frame["when"] = pd.Timestamp("2020-01-01").as_unit("ns") + pd.to_timedelta(
        rng.integers(10**17, size=size)
    )
    frame = frame.sort_values("y", ignore_index=True)
    frame.loc[size - 40 :, "shop"] = "airport"  # First in order, and only in the last part.
    return frame


@pytest.fixture
def streamed(monkeypatch):
    """Treats every file as too large for memory."""
    monkeypatch.setattr(room, "QUICKER_WHOLE", 0)
    monkeypatch.setattr(local, "PART_ROWS", 10_000)


@pytest.fixture
def passes(monkeypatch):
    """A list that grows by one for each pass over parts."""
    made, fold = [], base.Parts.fold_numbered
    monkeypatch.setattr(base.Parts, "fold_numbered", lambda *args: made.append(1) or fold(*args))
    return made


@pytest.fixture
def command(capsys):
    """Runs a command with --json, and gives its result or else its error."""

    def run(*words):
        status = main([*map(str, words), "--json"])
        out, err = capsys.readouterr()
        return (status, err) if status else json.loads(out)

    return run
