import pytest

from agents.evaluation.store.writer import open_writer
from neutrality.settings import Settings


@pytest.fixture
def settings(isolated):
    return Settings()


@pytest.fixture
async def store(settings):
    async with open_writer(settings, "cluster") as store:
        yield store
