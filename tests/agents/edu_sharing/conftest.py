import pytest

from tests.support.edu_sharing import Repository


@pytest.fixture
def repository():
    with Repository() as repository:
        yield repository
