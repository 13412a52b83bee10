"""Runs a stage on Kafka: at least once, with many records in flight."""

import asyncio
from functools import partial

from streams.cluster import Cluster
from streams.consumer import GroupConsumer
from streams.faust_adapter import faust_agent
from streams.progress import tracked
from streams.publisher import open_publisher
from streams.stage import E, Stage
from streams.tasks import until_first
from streams.worker import Worker


async def run_stage(stage: Stage[E], cluster: Cluster) -> None:
    """Run until cancelled, then let the records in flight finish and commit them.

    Outages are waited out. It raises only what no retry or dead letter can answer, and the
    process should then end.
    """
    settings = cluster.settings
    with tracked(stage.name, settings.stall_seconds) as progress:
        async with open_publisher(cluster) as publisher:
            worker = Worker(stage, publisher, progress)
            async with faust_agent(cluster, stage.name, stage.topic, worker.submit) as agent:
                consumer = GroupConsumer(
                    cluster,
                    stage.topic,
                    progress,
                    most_in_hand=stage.concurrency + 200,  # so that a freed slot is filled at once
                    deliver=agent.deliver,
                    settle=partial(worker.settle, settings.drain_seconds),
                )
                await until_first(consumer.run(), agent.crashed(), asyncio.shield(worker.failure))
