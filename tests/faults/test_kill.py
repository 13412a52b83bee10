"""A kill -9 while slow model calls are in flight and later ones are long done."""

import asyncio
import random

from schemas.incoming import LearningObject
from streams.publisher import open_publisher
from streams.records import Output
from streams.topics import Topic
from tests.support.kafka import events, eventually
from tests.support.model_server import ModelServer
from tests.support.service import Service

OBJECTS = 120
FILLER = "Das Arbeitsblatt übt das Rechnen mit Brüchen und enthält alle Lösungen."


def learning_object(n):
    return LearningObject(id=str(n), description=f"{n} {FILLER}", editorial_score=5)


async def scored_after_a_kill(cluster, tmp_path, module):
    """The ids that have a score in the end, the model's calls, and the metrics."""
    (tmp_path / "data").mkdir()
    draw = random.Random(1)
    delays = [60 if n % 12 == 0 else draw.uniform(0, 1.5) for n in range(OBJECTS)]
    slow = delays.count(60)
    with ModelServer(delay=lambda text: delays[int(text.split()[0])]) as model:
        rating = Service("rating", module=module, OPENAI_BASE_URL=model.url)
        async with Service("enrichment", "scoring", "evaluation") as rest:
            async with rating, open_publisher(cluster) as publisher:
                objects = map(learning_object, range(OBJECTS))
                await publisher.send_all(Output(Topic.LEARNING_OBJECTS, each) for each in objects)
                await events(cluster, Topic.SCORES, OBJECTS - slow)
                await asyncio.sleep(5)  # several commits
            model.delay = None
            async with rating:
                # These come last in every partition, so what has not come by then is lost.
                async with open_publisher(cluster) as publisher:
                    last = [LearningObject(id=f"last-{n}") for n in range(30)]
                    await publisher.send_all(Output(Topic.LEARNING_OBJECTS, each) for each in last)
                await events(cluster, Topic.SCORES, OBJECTS - slow + 30)
                await asyncio.sleep(3)
                ids = [each["id"] for each in await events(cluster, Topic.SCORES) if each["level"]]

                async def counted():
                    metric = await rest.metrics()
                    return metric("objects", window="all") >= len(set(ids)) + 30 and metric

                return ids, model.calls, await eventually(counted)


async def test_a_kill_loses_nothing_and_counts_nothing_twice(cluster, tmp_path):
    ids, calls, metric = await scored_after_a_kill(cluster, tmp_path, "neutrality")
    assert sorted(map(int, ids)) == list(range(OBJECTS))
    assert metric("agreement_pairs", window="all", text="verdict") == OBJECTS
    assert metric("agreement_mae", window="all", text="verdict") == 1
    repeated = {int(text.split()[0]) for text, count in calls.items() if count > 1}
    assert repeated == set(range(0, OBJECTS, 12))  # only the calls that were in flight


async def test_stock_faust_loses_records_in_the_same_kill(cluster, tmp_path):
    ids, _, _ = await scored_after_a_kill(cluster, tmp_path, "tests.support.stock_faust")
    lost = set(range(OBJECTS)) - set(map(int, ids))
    assert lost
    assert lost <= set(range(0, OBJECTS, 12))
