"""Shares the local broker between commands: the first starts it, and the last stops it."""

import asyncio
import fcntl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import IO

from filelock import FileLock

from schemas.errors import UserError
from streams.broker.node import Node
from streams.cluster import Cluster
from streams.set_up import set_up_topics
from streams.settings import KafkaSettings


def local_node(settings: KafkaSettings) -> Node:
    return Node(settings.data_dir.resolve() / "kafka", settings.kafka_port, settings.maven_url)


@asynccontextmanager
async def open_cluster(settings: KafkaSettings) -> AsyncIterator[Cluster]:
    """The operator's cluster or else the local broker, with all topics in place."""
    cluster = Cluster(settings)
    if settings.brokers:
        await set_up_topics(cluster)
        yield cluster
        return
    node = local_node(settings)
    node.folder.mkdir(parents=True, exist_ok=True)
    # Each user holds a shared lock on this file, which the system frees even after a kill -9.
    with (node.folder / "users.lock").open("w") as users:
        try:
            await asyncio.to_thread(_join, node, users)
            await set_up_topics(cluster)
            yield cluster
        finally:
            await asyncio.to_thread(_leave, node, users)


async def watch_local_broker(settings: KafkaSettings) -> None:
    """Never returns. Raises UserError if the local broker dies, since nothing restarts it."""
    node = local_node(settings)
    while settings.brokers or node.process():  # noqa: ASYNC110
        await asyncio.sleep(1)
    raise UserError(f"The local Kafka has stopped: its log is {node.log_file}.")


def _join(node: Node, users: IO[str]) -> None:
    with FileLock(node.folder / "turn.lock"):
        if not node.is_serving():
            if node.process() and not _is_alone(users):
                raise UserError(
                    f"The local Kafka in {node.folder} is in use on another port: "
                    "give each command the same NEUTRALITY_KAFKA_PORT."
                )
            node.stop()
            node.launch()
            node.wait_until_serving()
        fcntl.flock(users, fcntl.LOCK_SH)


def _leave(node: Node, users: IO[str]) -> None:
    with FileLock(node.folder / "turn.lock"):
        if _is_alone(users):
            node.stop()
        fcntl.flock(users, fcntl.LOCK_UN)


def _is_alone(users: IO[str]) -> bool:
    try:
        fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
