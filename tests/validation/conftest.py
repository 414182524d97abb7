import pytest
from platforms import cohort

import markersift

QUICK = {"size": 6, "folds": 2, "repeats": 1, "jobs": 1}


@pytest.fixture(scope="package")
def training():
    return cohort(20, 80, seed=1, counts=True)


@pytest.fixture(scope="package")
def signature(training):
    return markersift.discover(training, **QUICK).signature


@pytest.fixture(scope="package")
def portable(training):
    return markersift.discover(training, portable=True, **QUICK | {"size": 12}).signature
