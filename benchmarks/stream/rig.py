"""Processes, objects and clocks for one measurement."""

import asyncio
import json
import os
import subprocess
import sys
import time
import uuid
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import httpx
from aiokafka import AIOKafkaConsumer, TopicPartition

from neutrality.demo.platform import SAMPLE
from neutrality.settings import Settings
from streams.cluster import Cluster
from streams.follower import read_all
from streams.publisher import open_publisher
from streams.set_up import set_up_topics
from streams.topics import Topic

STAGES = ("enrichment", "rating", "scoring")
ROOT = Path(__file__).parents[2]
_TEXTS = [each.full_text for each in SAMPLE if each.full_text]


def learning_object(id: object, level: int = 4) -> dict[str, str]:
    """One text of about 350 characters, and so one model call that no cache has seen."""
    text = _TEXTS[sum(str(id).encode()) % len(_TEXTS)]
    return {"id": str(id), "title": f"Material {id}", "description": f"{text} Nr. {id} #L{level}"}


@contextmanager
def process(module: str, *arguments: object, **options) -> Iterator[subprocess.Popen]:
    with subprocess.Popen([sys.executable, "-m", module, *map(str, arguments)], **options) as child:
        try:
            yield child
        finally:
            child.kill()


@dataclass
class Rig:
    """Fresh topics and a model server of its own. All that it starts ends with it."""

    cluster: Cluster
    model_url: str
    folder: Path
    stack: ExitStack = field(default_factory=ExitStack)

    def start(self, module: str, *arguments: object, stdout=None, **settings) -> subprocess.Popen:
        own = {
            "brokers": self.cluster.settings.brokers,
            "topic_prefix": self.cluster.settings.topic_prefix,
            "data_dir": self.folder / uuid.uuid4().hex,
            "port": 0,
            "fetch": False,
            "log_level": "error",
        }
        environment = {f"NEUTRALITY_{k.upper()}": str(v) for k, v in (own | settings).items()}
        environment |= {"OPENAI_BASE_URL": self.model_url, "PYTHONPATH": str(ROOT)}
        child = process(
            module, *arguments, env=os.environ | environment, cwd=self.folder, stdout=stdout
        )
        return self.stack.enter_context(child)

    async def publish(self, objects: Iterable[dict[str, str]], rate: float = 0) -> None:
        """At `rate` objects a second, or else all at once."""
        rest, sent, started = iter(objects), 0, time.monotonic()
        async with open_publisher(self.cluster) as publisher:
            while batch := list(islice(rest, max(1, round(rate / 50)) if rate else 2000)):
                messages = ((each["id"].encode(), json.dumps(each).encode()) for each in batch)
                await asyncio.gather(
                    *(publisher.send_bytes(Topic.LEARNING_OBJECTS, *each) for each in messages)
                )
                sent += len(batch)
                if rate:
                    await asyncio.sleep(started + sent / rate - time.monotonic())

    async def until_scored(self, count: int, timeout: float = 600) -> None:
        """Watches the offsets alone, to take no CPU from the contender."""
        name = self.cluster.topic_name(Topic.SCORES)
        partitions = [TopicPartition(name, n) for n in range(self.cluster.settings.partitions)]
        async with self.cluster.connect(AIOKafkaConsumer) as asker, asyncio.timeout(timeout):
            while sum((await asker.end_offsets(partitions)).values()) < count:  # noqa: ASYNC110
                await asyncio.sleep(0.25)

    async def times(self) -> dict[str, tuple[float, float]]:
        """For each object, when it was published and when its score was sent."""
        return {
            score["id"]: (score["entered_at"] / 1000, record.timestamp / 1000)
            async for record in read_all(self.cluster, Topic.SCORES)
            for score in [record.json()]
        }

    async def warm_up(self) -> int:
        """Texts too short to rate pass at once. The pause lets the groups settle."""
        await self.publish({"id": f"warm{n}", "description": "kurz"} for n in range(100))
        await self.until_scored(100)
        await asyncio.sleep(3)
        return 100

    def model_stats(self) -> dict[str, int]:
        return httpx.get(self.model_url.removesuffix("/v1") + "/stats").json()


@asynccontextmanager
async def open_rig(brokers: str, folder: Path, mean_delay: float) -> AsyncIterator[Rig]:
    cluster = Cluster(Settings(brokers=brokers, topic_prefix=f"{uuid.uuid4().hex[:8]}."))
    await set_up_topics(cluster)
    with process("benchmarks.stream.model", mean_delay, stdout=subprocess.PIPE, cwd=ROOT) as model:
        rig = Rig(cluster, model.stdout.readline().decode().strip(), folder)
        with rig.stack:
            yield rig
