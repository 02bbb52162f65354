import pytest


@pytest.fixture(scope="session")
def ear(plain_ear):
    return plain_ear
