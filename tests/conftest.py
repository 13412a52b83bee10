import os
import re
import uuid
from pathlib import Path

import pytest

from neutrality.settings import Settings
from streams.broker.node import Node, free_port
from streams.cluster import Cluster
from streams.set_up import set_up_topics

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"
MAVEN_URL = os.environ.get("NEUTRALITY_MAVEN_URL", "")
TEST_BROKERS = os.environ.get("TEST_BROKERS")


def foreign_settings():
    return [name for name in os.environ if re.match(r"(?i)NEUTRALITY_|OPENAI_|.*_PROXY$", name)]


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """No test sees a real key, the developer's settings, a proxy or the user's data folder."""
    for name in foreign_settings():
        monkeypatch.delenv(name)
    monkeypatch.setenv("NEUTRALITY_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("NEUTRALITY_FETCH", "false")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the data sets in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def brokers(tmp_path_factory):
    """The address of a real Kafka. TEST_BROKERS names a running one, which saves its start."""
    if TEST_BROKERS:
        yield TEST_BROKERS
        return
    node = Node(tmp_path_factory.mktemp("kafka"), free_port(), MAVEN_URL)
    node.launch()
    node.wait_until_serving()
    yield f"127.0.0.1:{node.port}"
    node.process().kill()


@pytest.fixture
def kafka_env(isolated, brokers, monkeypatch):
    """Points `Settings()` and child processes at the test broker, with topics of their own."""
    monkeypatch.setenv("NEUTRALITY_BROKERS", brokers)
    monkeypatch.setenv("NEUTRALITY_TOPIC_PREFIX", f"{uuid.uuid4().hex[:8]}.")
    monkeypatch.setenv("NEUTRALITY_PARTITIONS", "3")
    monkeypatch.setenv("NEUTRALITY_SESSION_SECONDS", "4")
    monkeypatch.setenv("NEUTRALITY_PORT", str(free_port()))


@pytest.fixture
async def cluster(kafka_env):
    cluster = Cluster(Settings())
    await set_up_topics(cluster)
    return cluster
