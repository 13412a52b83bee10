import pytest
from agents.evaluation.alerts import alert_for
from agents.evaluation.facts import Batch, unpack

from agents.evaluation.store import queries
from agents.evaluation.store.connection import reading
from streams.topics import Topic
from tests.support.evaluation import Log, batch_of


class Desk:
    """A store that raises its alerts as the agent does, and keeps what Kafka would hold."""

    def __init__(self, settings, store):
        self.settings, self.store = settings, store
        self.records, self._log = [], Log()

    async def take(self, *events):
        """Returns the ids of the objects that have alerted by that."""
        await self.store.write(batch_of(self._record(event) for event in events))
        return await self.raise_alerts()

    async def raise_alerts(self):
        raised = []
        while await self.store.write(Batch()):
            due = await self.store.still_due(await self.store.due(1000))
            alerts = [alert_for(unpack(each)).model_dump(mode="json") for each in due]
            await self.store.write(batch_of(self._record(each, Topic.ALERTS) for each in alerts))
            raised += [each["id"] for each in alerts]
        while await self.store.index_decided():
            pass
        return sorted(raised)

    def ask(self, query, *arguments):
        with reading(self.settings.data_dir) as db:
            return query(db, *arguments)

    def queue(self, name="low", discipline=""):
        return [entry.id for entry in self.ask(queries.queue, name, discipline)]

    def _record(self, event, topic=None):
        self.records.append(self._log.record(event, 1000 + len(self.records), topic))
        return self.records[-1]


@pytest.fixture
def desk(settings, store):
    return Desk(settings, store)
