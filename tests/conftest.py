import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets; tests that ask for it skip where there is none."""
    folder = os.environ.get("MARKERSIFT_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("MARKERSIFT_DATA is not set")
    return Path(folder).resolve()
