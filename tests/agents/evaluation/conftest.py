import pytest

from neutrality.settings import Settings
from tests.support.evaluation import open_evaluation


@pytest.fixture
def settings(isolated):
    return Settings()


@pytest.fixture
async def evaluation(settings):
    async with open_evaluation(settings) as evaluation:
        yield evaluation


@pytest.fixture
def intake(evaluation):
    return evaluation.intake
