"""One stage on FastStream: `python -m benchmarks.stream.on_faststream STAGE CONSUMERS BATCH`.

Freely concurrent, FastStream is at most once. This is the set-up that loses nothing: batches that
run concurrently, each result sent as soon as it is ready, and a commit after the batch.
"""

import asyncio
import sys
from importlib import import_module

from faststream import AckPolicy
from faststream.kafka import KafkaBroker, KafkaMessage, TopicPartition

from neutrality.cli.start import start
from streams.cluster import Cluster
from streams.records import Record


async def main(name: str, consumers: int, batch: int) -> None:
    settings = start()
    cluster = Cluster(settings)
    broker = KafkaBroker(
        cluster.servers,
        logger=None,
        enable_idempotence=True,
        compression_type="lz4",
        max_batch_size=256_000,
    )
    async with import_module(f"agents.{name}.agent").open_stage(settings, cluster) as stage:

        async def work(message: object) -> None:
            for topic, event in await stage.handle(stage.decode(Record.of(stage.topic, message))):
                value = event.model_dump_json().encode()
                await broker.publish(value, cluster.topic_name(topic), key=event.id.encode())

        async def undecoded(message: object) -> None:
            pass

        # Fixed partitions, so that it pays for no rebalance while its consumers join.
        source = cluster.topic_name(stage.topic)
        partitions = [TopicPartition(source, n) for n in range(settings.partitions)]
        for n in range(consumers):

            @broker.subscriber(
                partitions=partitions[n::consumers],
                group_id=cluster.group_name(name),
                auto_offset_reset="earliest",
                ack_policy=AckPolicy.NACK_ON_ERROR,
                batch=True,
                max_records=batch,
                decoder=undecoded,
                fetch_max_wait_ms=100,
            )
            async def handle(_: object, message: KafkaMessage) -> None:
                await asyncio.gather(*map(work, message.raw_message))

        await broker.start()
        await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3])))
