import pytest

from temporalbone.release.conversion import import_checkpoint


@pytest.fixture(scope="session")
def release(shared):
    return shared / "release"


@pytest.fixture(scope="session")
def stand_in(release):
    return import_checkpoint(release / "standin")
