import pytest

from neutrality.settings import Settings
from tests.support.evaluation import open_evaluation


@pytest.fixture
async def evaluation(isolated):
    async with open_evaluation(Settings()) as evaluation:
        yield evaluation
