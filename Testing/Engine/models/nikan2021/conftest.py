import pytest

from temporalbone.models.nikan2021.conversion import import_checkpoint


@pytest.fixture(scope="session")
def release(shared):
    return shared / "release"


@pytest.fixture(scope="session")
def stand_in(release):
    return import_checkpoint(release / "standin")
