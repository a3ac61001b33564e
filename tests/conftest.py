import os
import zlib
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data with known answers, which is not part of the project."""
    folder = os.environ.get("MINRISK_SHARED")
    if not folder:
        pytest.skip("set MINRISK_SHARED to the folder of outside data")
    return Path(folder).resolve()


@pytest.fixture
def random(request):
    """A generator seeded by the test's name."""
    return np.random.default_rng(zlib.crc32(request.node.name.encode()))


@pytest.fixture(scope="session")
def trials():
    """Scales a property test's number of problems by MINRISK_TRIALS, for long runs."""
    return lambda quick: quick * int(os.environ.get("MINRISK_TRIALS", 1))
