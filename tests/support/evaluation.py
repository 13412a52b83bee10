"""Events for evaluation, a store without Kafka, and the agent in the background."""

import asyncio
import json
from collections import Counter
from contextlib import asynccontextmanager

from agents.evaluation.facts import Batch
from prometheus_client import REGISTRY

from agents.evaluation import agent
from schemas.base import from_epoch_ms
from streams.records import Record
from streams.topics import Topic


def score(id, level, version=1, text="Ein Text.", status=None, **fields):
    """A score whose only text is its description."""
    verdict = {"status": status or "scored", "level": level, "value": level}
    return {
        "id": id,
        "version": [version, 0],
        "title": f"Titel {id}",
        "rater": "model-a",
        "rule": "default@1",
        "texts": {"description": verdict | {"text": text}},
        **verdict,
        **fields,
    }


def editorial(id, score, rated_at=None, **fields):
    """`rated_at` is in epoch milliseconds."""
    time = rated_at and from_epoch_ms(rated_at).isoformat()
    return {"id": id, "score": score, "rated_at": time, **fields}


def deletion(id, version):
    return {"id": id, "deleted": True, "version": [version, 0]}


class Log:
    """Makes records, as Kafka would."""

    def __init__(self):
        self._offsets = Counter()

    def record(self, event, at, topic=None, partition=0):
        topic = topic or (Topic.EDITORIAL_SCORES if "score" in event else Topic.SCORES)
        offset = self._offsets[topic, partition]
        self._offsets[topic, partition] += 1
        return Record(topic, partition, offset, at, None, json.dumps(event).encode())


def batch_of(records):
    batch = Batch()
    for record in records:
        batch.add(record)
    return batch


def metric(name, **labels):
    return REGISTRY.get_sample_value(f"neutrality_{name}", labels)


@asynccontextmanager
async def evaluating(cluster):
    """Runs the agent. Its failure fails the test at once."""
    async with asyncio.TaskGroup() as group:
        task = group.create_task(agent.run(cluster.settings, cluster))
        yield
        task.cancel()
