"""Many versions of one object, against as many objects: `python -m benchmarks.versions`.

It measures the processor time of the whole service, with the built-in rater, from the first
object to the last score in the store.
"""

import argparse
import asyncio
import json
import random
import tempfile
import uuid
from pathlib import Path

import psutil

from neutrality.settings import Settings
from streams.broker.node import free_port
from streams.broker.shared import open_cluster
from streams.publisher import open_publisher
from streams.topics import Topic
from tests.support.kafka import eventually
from tests.support.service import Service

WORDS = "Das Arbeitsblatt übt die Rechnung mit Brüchen und hat eine Lösung für jede Aufgabe".split()  # noqa: SIM905


async def processor_seconds(settings: Settings, ids: list[str]) -> float:
    rng = random.Random(0)
    settings = settings.model_copy(update={"topic_prefix": f"bench-{uuid.uuid4().hex[:8]}."})
    async with open_cluster(settings) as cluster, open_publisher(cluster) as publisher:
        service = Service(
            NEUTRALITY_BROKERS=",".join(cluster.servers),
            NEUTRALITY_TOPIC_PREFIX=settings.topic_prefix,
            NEUTRALITY_DATA_DIR=settings.data_dir / settings.topic_prefix,
        )

        async def is_done() -> bool:
            await asyncio.sleep(1)
            return (await service.metrics())("end_to_end_seconds_count") == len(ids)

        async with service:
            await asyncio.sleep(3)
            process = psutil.Process(service.process.pid)
            before = sum(process.cpu_times()[:2])
            events = (
                {"id": id, "description": " ".join(rng.choices(WORDS, k=60)), "editorial_score": 4}
                for id in ids
            )
            await asyncio.gather(
                *(
                    publisher.send_bytes(
                        Topic.LEARNING_OBJECTS, each["id"].encode(), json.dumps(each).encode()
                    )
                    for each in events
                )
            )
            await eventually(is_done, timeout=600)
            return float(sum(process.cpu_times()[:2]) - before)


async def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(data_dir=Path(folder), kafka_port=free_port())
        async with open_cluster(settings):
            many = await processor_seconds(settings, [str(n) for n in range(count)])
            one = await processor_seconds(settings, ["one"] * count)
    print(f"{count:,} objects: {many:.1f} s. {count:,} versions of one: {one:.1f} s.")
    print(f"Ratio: {one / many:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=3000)
    asyncio.run(main(parser.parse_args().count))
