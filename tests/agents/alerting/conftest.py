import pytest

from tests.support.channels import webhook


@pytest.fixture
def hook():
    with webhook() as server:
        yield server


@pytest.fixture
def other():
    with webhook() as server:
        yield server
