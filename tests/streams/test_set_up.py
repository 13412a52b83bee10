import pytest
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from neutrality.settings import Settings
from streams.cluster import Cluster
from streams.set_up import set_up_topics
from streams.topics import Topic
from tests.support.kafka import eventually

OF_RELEASE_0_1 = {"max.message.bytes": "4100000", "retention.ms": "-1"}
STAMPED = {"message.timestamp.type": "LogAppendTime"}
SET_ON_THE_TOPIC = 1


@pytest.fixture
def empty(kafka_env):
    return Cluster(Settings())


async def create(cluster, topic, config):
    async with cluster.connect(AIOKafkaAdminClient) as admin:
        await admin.create_topics([NewTopic(cluster.topic_name(topic), 1, 1, topic_configs=config)])
    await has_config(cluster, topic, config)


async def config_of(cluster, topic):
    resource = ConfigResource(ConfigResourceType.TOPIC, cluster.topic_name(topic))
    async with cluster.connect(AIOKafkaAdminClient) as admin:
        [reply] = await admin.describe_configs([resource])
    [(*_, entries)] = reply.resources
    return {key: value for key, value, _, source, *_ in entries if source == SET_ON_THE_TOPIC}


async def has_config(cluster, topic, expected):
    """A broker learns of a change a moment after it is confirmed."""

    async def matches():
        return await config_of(cluster, topic) == expected

    await eventually(matches, timeout=10)


async def test_an_input_topic_of_release_0_1_gets_broker_time_and_keeps_its_settings(empty):
    own = OF_RELEASE_0_1 | {"segment.ms": "86400000"}
    await create(empty, Topic.LEARNING_OBJECTS, own)
    await set_up_topics(empty)
    await has_config(empty, Topic.LEARNING_OBJECTS, own | STAMPED)


@pytest.mark.parametrize(
    "own",
    [{"retention.ms": "604800000"}, OF_RELEASE_0_1 | {"message.timestamp.type": "CreateTime"}],
    ids=["made by the platform", "a timestamp type was chosen"],
)
async def test_a_platform_s_own_topic_is_left_alone(empty, own):
    await create(empty, Topic.LEARNING_OBJECTS, own)
    await set_up_topics(empty)
    assert await config_of(empty, Topic.LEARNING_OBJECTS) == own


async def test_only_verdicts_and_state_are_compacted_and_only_inputs_get_broker_time(cluster):
    configs = {topic: await config_of(cluster, topic) for topic in Topic}
    compacted = {topic for topic in Topic if configs[topic]["cleanup.policy"] == "compact"}
    stamped = {topic for topic in Topic if STAMPED.items() <= configs[topic].items()}
    assert compacted == {Topic.VERDICTS, Topic.STATE}
    assert stamped == {Topic.LEARNING_OBJECTS, Topic.EDITORIAL_SCORES}
    assert int(configs[Topic.VERDICTS]["delete.retention.ms"]) > 50 * 365 * 86_400_000
