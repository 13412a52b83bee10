"""Creates the product's topics, and brings those of an earlier release up to date."""

import asyncio
from typing import Any

import structlog
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import NoError, TopicAlreadyExistsError, for_code

from schemas.errors import UserError
from streams.cluster import Cluster
from streams.topics import BROKER_TIME, INPUTS, ONE_PARTITION, Topic

_SET_ON_THE_TOPIC = 1  # a config's source, in Kafka's protocol

log = structlog.get_logger()


async def set_up_topics(cluster: Cluster) -> None:
    """Returns once every partition has a leader. Raises UserError."""
    async with cluster.connect(AIOKafkaAdminClient) as admin:
        existing = set(await admin.list_topics())
        missing = [topic for topic in Topic if cluster.topic_name(topic) not in existing]
        if not missing:
            return
        for topic in INPUTS:
            if topic not in missing:
                await _use_broker_time(admin, cluster.topic_name(topic), topic)
        await _create(admin, cluster, missing)


async def _create(admin: AIOKafkaAdminClient, cluster: Cluster, topics: list[Topic]) -> None:
    replicas = min(3, len((await admin.describe_cluster())["brokers"]))
    wanted = [
        NewTopic(
            cluster.topic_name(topic),
            num_partitions=1 if topic in ONE_PARTITION else cluster.settings.partitions,
            replication_factor=replicas,
            topic_configs=topic.config(replicas),
        )
        for topic in topics
    ]
    for name, code, *_ in (await admin.create_topics(wanted)).topic_errors:
        if for_code(code) not in (NoError, TopicAlreadyExistsError):
            raise UserError(f"Cannot create the topic {name}: {for_code(code).__name__}.")
    names = [each.name for each in wanted]
    async with asyncio.timeout(60):
        while not all(map(_is_led, await admin.describe_topics(names))):  # noqa: ASYNC110
            await asyncio.sleep(0.05)


def _is_led(topic: dict[str, Any]) -> bool:
    return bool(topic["partitions"]) and all(each["leader"] >= 0 for each in topic["partitions"])


async def _use_broker_time(admin: AIOKafkaAdminClient, name: str, topic: Topic) -> None:
    """Only on an input topic that release 0.1 has made. A platform's own is not ours to change."""
    [reply] = await admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, name)])
    [(*_, entries)] = reply.resources
    own = {key: value for key, value, _, source, *_ in entries if source == _SET_ON_THE_TOPIC}
    is_ours = own.get("max.message.bytes") == topic.config(1)["max.message.bytes"]
    if is_ours and own.keys().isdisjoint(BROKER_TIME):
        # This call replaces all of a topic's settings.
        changed = ConfigResource(ConfigResourceType.TOPIC, name, own | BROKER_TIME)
        [reply] = await admin.alter_configs([changed])
        [(code, *_)] = reply.resources
        if code:
            log.warning("cannot set LogAppendTime", topic=name, reason=for_code(code).__name__)
