"""Events for evaluation, a store without Kafka, and the agent in the background."""

import asyncio
import json
from collections import Counter
from contextlib import asynccontextmanager

from prometheus_client import REGISTRY

from agents.evaluation import agent, reader
from agents.evaluation.batch import Batch
from agents.evaluation.copies import decided
from agents.evaluation.intake import open_intake
from agents.evaluation.review import outbox
from agents.evaluation.store import state_log
from schemas.base import from_epoch_ms
from streams.records import Record
from streams.topics import Topic


def score(id, level, version=1, text="Ein Text.", status=None, **fields):
    """A score whose only text is its description."""
    result = {"status": status or "scored", "level": level, "value": level}
    return {
        "id": id,
        "version": [version, 0],
        "title": f"Titel {id}",
        "rater": "model-a",
        "rule": "default@1",
        "texts": {"description": result | {"text": text}},
        **result,
        **fields,
    }


def rated(text, outcome, **fields):
    """A text of a score. `outcome` is a level, or the status of a text without one."""
    if isinstance(outcome, str):
        return {"text": text, "status": outcome, "chars_read": len(text), **fields}
    whole = {"status": "scored", "level": outcome, "value": outcome, "chars_read": len(text)}
    return {"text": text, **whole, **fields}


def scored(id, stamp, description=None, full_text=None, **fields):
    """A score as the stages make it, from `rated` texts. `stamp` may be just the arrival."""
    stamp = [stamp, 0, stamp, 0, 0] if isinstance(stamp, int) else list(stamp)
    texts = {k: v for k, v in {"description": description, "full_text": full_text}.items() if v}
    level = min((each["level"] for each in texts.values() if "level" in each), default=None)
    statuses = {each["status"] for each in texts.values()}
    status = next((s for s in ("scored", "refused", "failed") if s in statuses), "too_short")
    given = {"stamp": stamp, "entered_at": stamp[0], "texts": texts, "title": "Titel"}
    return score(id, level, status=status, **given | fields)


def editorial(id, score, rated_at=None, **fields):
    """`rated_at` is in epoch milliseconds."""
    time = rated_at and from_epoch_ms(rated_at).isoformat()
    return {"id": id, "score": score, "rated_at": time, **fields}


def deletion(id, version, **fields):
    return {"id": id, "deleted": True, "version": [version, 0], **fields}


class Log:
    """Makes records, as Kafka would."""

    def __init__(self):
        self._offsets = Counter()

    def record(self, event, at, topic=None, partition=0, key=None):
        topic = topic or (Topic.EDITORIAL_SCORES if "score" in event else Topic.SCORES)
        offset = self._offsets[topic, partition]
        self._offsets[topic, partition] += 1
        value = event if isinstance(event, bytes) else json.dumps(event).encode()
        return Record(topic, partition, offset, at, key, value)


def batch_of(records):
    batch = Batch()
    for record in records:
        batch.add(record)
    return batch


class Evaluation:
    """A store that raises its alerts as the agent does, and keeps what Kafka would hold."""

    def __init__(self, intake):
        self.intake, self.settings, self.store = intake, intake.settings, intake.store
        self.records, self.alerts, self.state_log, self._log = [], [], [], Log()

    async def take(self, *events):
        """Returns the ids of the objects that have alerted by that."""
        await self.intake.write(batch_of(self._record(event) for event in events))
        return await self.raise_alerts()

    async def raise_alerts(self):
        raised = []
        while await self.intake.write(Batch()):
            alerts = await self.store.run(lambda db: outbox.alerts(db, outbox.due(db)))
            events = [each.model_dump(mode="json") for each in alerts]
            await self.intake.write(batch_of(self._record(each, Topic.ALERTS) for each in events))
            raised += alerts
        while await self.store.run(decided.index_some):
            pass
        self.alerts += raised
        return sorted(each.id for each in raised)

    async def log_state(self):
        records, last, checkpoint = await self.store.run(state_log.unlogged, 10**6)
        for key, value in (records | {state_log.CHECKPOINT_KEY: checkpoint}).items():
            self.state_log.append(self._log.record(value, 0, Topic.STATE, key=key))
        await self.store.run(state_log.mark_logged, last, {})

    def ask(self, query, *arguments):
        with reader.reading(self.settings.data_dir) as db:
            return query(db, *arguments)

    def verdict(self, id):
        return self.ask(reader.verdict, id)

    def queue(self, name="low", discipline=""):
        return [entry.id for entry in self.ask(reader.queue.entries, name, discipline)]

    def rows(self, query):
        return self.ask(lambda db: db.execute(query).fetchall())

    def _record(self, event, topic=None):
        self.records.append(self._log.record(event, 1000 + len(self.records), topic))
        return self.records[-1]


@asynccontextmanager
async def open_evaluation(settings, data_dir=None, cluster="cluster"):
    settings = settings.model_copy(update={"data_dir": data_dir or settings.data_dir})
    async with open_intake(settings, cluster) as intake:
        yield Evaluation(intake)


def metric(name, **labels):
    return REGISTRY.get_sample_value(f"neutrality_{name}", labels)


@asynccontextmanager
async def evaluating(cluster):
    """Runs the agent. Its failure fails the test at once."""
    async with asyncio.TaskGroup() as group:
        task = group.create_task(agent.run(cluster.settings, cluster))
        yield
        task.cancel()
