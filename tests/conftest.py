import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data with known answers, which is not part of the project."""
    folder = os.environ.get("MINRISK_SHARED")
    if not folder:
        pytest.skip("set MINRISK_SHARED to the folder of outside data")
    return Path(folder).resolve()
