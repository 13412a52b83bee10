import pytest

from streams.publisher import open_publisher
from tests.support.web import open_site


@pytest.fixture
async def site(isolated):
    """For reading."""
    async with open_site() as site:
        yield site


@pytest.fixture
async def kafka_site(cluster):
    async with open_publisher(cluster) as publisher, open_site(publisher) as site:
        yield site
