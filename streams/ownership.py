"""Keeps an agent that must run once from running twice."""

import asyncio
import socket
import time
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from aiokafka import AIOKafkaConsumer
from aiokafka.admin import AIOKafkaAdminClient
from filelock import FileLock, Timeout

from schemas.errors import UserError
from streams.cluster import Cluster, through_outages
from streams.topics import Topic


@asynccontextmanager
async def sole_owner(cluster: Cluster, agent: str) -> AsyncIterator[None]:
    """Raise UserError if `agent` already runs, on this data folder or anywhere on the cluster.

    The owner shows itself as a member of a consumer group. A member with our own client id has
    died, since we hold its lock. Any other is given one session to expire.
    """
    settings = cluster.settings
    refusal = UserError(f"The {agent} agent is already running, and there can be only one.")
    lock_file = settings.data_dir.resolve() / f"{agent}.lock"
    client_id = f"{socket.gethostname()}-{zlib.crc32(bytes(lock_file)):08x}"
    try:
        lock = FileLock(lock_file).acquire(timeout=0)
    except Timeout:
        raise refusal from None
    with lock:
        async with cluster.connect(
            AIOKafkaConsumer,
            client_id=client_id,
            enable_auto_commit=False,
            **cluster.membership(agent),
        ) as member:
            member.subscribe([cluster.topic_name(Topic.SPENDING)])  # a member needs some topic
            members = partial(_members, cluster, agent)
            deadline = time.monotonic() + settings.session_seconds * 1.5
            while (found := await through_outages(members)) != {client_id}:
                if found - {client_id} and time.monotonic() > deadline:
                    raise refusal
                await asyncio.sleep(0.1)
            yield


async def _members(cluster: Cluster, agent: str) -> set[str]:
    async with cluster.connect(AIOKafkaAdminClient) as admin:
        replies = await admin.describe_consumer_groups([cluster.group_name(agent)])
    return {
        member["client_id"]
        for reply in replies
        for group in reply.to_object()["groups"]
        for member in group["members"]
    }
