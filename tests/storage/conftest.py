import pytest

import minrisk as mr


@pytest.fixture
def again(tmp_path):
    """Saves a fit and loads it, and checks that saving the copy gives the same file."""

    def save_and_load(fit):
        mr.save(fit, tmp_path / "first.json")
        mr.save(loaded := mr.load(tmp_path / "first.json"), tmp_path / "second.json")
        assert (tmp_path / "first.json").read_bytes() == (tmp_path / "second.json").read_bytes()
        return loaded

    return save_and_load
