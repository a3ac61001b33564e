import pytest

from minrisk._data import memory
from minrisk._solvers.piecewise import search, step


@pytest.fixture(params=["direct", "reduced", "narrowed"])
def path(request, monkeypatch):
    """Sends even a few rows down each path that the solver has."""
    if request.param != "direct":
        monkeypatch.setattr(step, "_SMALL", 0)
        monkeypatch.setattr(memory, "_FEWEST_CELLS", 3)
    if request.param == "narrowed":
        monkeypatch.setattr(search, "_CAP", 4)
    return request.param
